"""The hook as one file, which holds `hook.main` and every module of ours that it imports."""

import ast
import zlib
from collections.abc import Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from pairgora_client.setup.connections import FOLDER
from pairgora_client.setup.launch import OLDEST_PYTHON

ENTRY = "pairgora_client.hook.main"
_OUR_PACKAGES = ("pairgora_client", "pairgora_common")

_PROGRAM = '''#!/usr/bin/env python3
"""Pairgora's hook: it looks up the commands that fail for your agent, and names a Card that fits.

    python3 pairgora-hook.py install CLIENT --url URL [--token TOKEN]
    python3 pairgora-hook.py remove CLIENT

It needs Python {oldest} or later, and nothing else. Its modules follow as text, and a run starts in
`{entry}`.
"""

import __future__
import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader

SOURCES = {{}}
{sources}

class Loader(SourceFileLoader):
    """Imports from SOURCES, and lets Python cache the bytecode as it would for a file."""

    @classmethod
    def find_spec(cls, name, path=None, target=None):
        if name in SOURCES:
            place = os.path.join(os.path.expanduser("{folder}"), name + ".py")
            return ModuleSpec(name, cls(name, place), is_package=True)

    def path_stats(self, path):
        return {{"mtime": {checksum}, "size": None}}  # the checksum of SOURCES

    def get_data(self, path):
        return SOURCES[self.name].encode() if path == self.path else super().get_data(path)

    def source_to_code(self, data, path, *args, **kwargs):
        return compile(data, path, "exec", __future__.annotations.compiler_flag)

    def get_code(self, name):
        try:
            return super().get_code(name)
        except (EOFError, ValueError, TypeError, ImportError):  # damaged bytecode
            return self.source_to_code(SOURCES[name], self.path)


if __name__ == "__main__":
    if sys.version_info < {version}:
        sys.exit("pairgora: The hook needs Python {oldest} or later.")
    sys.meta_path.insert(0, Loader)
    from {entry} import main

    main(sys.argv[1:], __file__)
'''


@cache
def hook_program() -> bytes:
    sources = "".join(
        f"\nSOURCES[{name!r}] = {_literal(source)}\n" for name, source in hook_sources().items()
    )
    return _PROGRAM.format(
        sources=sources,
        checksum=zlib.crc32(sources.encode()),
        entry=ENTRY,
        folder=FOLDER,
        version=OLDEST_PYTHON,
        oldest=".".join(map(str, OLDEST_PYTHON)),
    ).encode()


def hook_sources() -> dict[str, str]:
    """The source of each module that the hook needs, by its name."""
    sources: dict[str, str] = {}
    waiting = [ENTRY]
    while waiting:
        name = waiting.pop()
        if name in sources or not name.startswith(_OUR_PACKAGES):
            continue
        if (source := _source_of(name)) is not None:
            sources[name] = source
            waiting += [name.rpartition(".")[0], *_imported_names(ast.parse(source))]
    return dict(sorted(sources.items()))


def _source_of(name: str) -> str | None:
    """Return a module's source, or None if the name is that of something inside a module."""
    try:
        spec = find_spec(name)
    except ModuleNotFoundError:
        return None
    return Path(spec.origin).read_text(encoding="utf-8") if spec and spec.origin else None


def _imported_names(node: ast.AST) -> Iterator[str]:
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield str(node.module)
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for child in ast.iter_child_nodes(node):
            yield from _imported_names(child)


def _literal(source: str) -> str:
    """The source as a string literal, which stays readable wherever the quotes allow it."""
    return repr(source) if "'''" in source else f"r'''\n{source}'''"
