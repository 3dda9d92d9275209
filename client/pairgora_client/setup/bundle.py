"""The hook as one file, built from the modules that the server runs itself."""

from functools import cache
from importlib import import_module
from inspect import getsource
from pprint import pformat

from pairgora_common import tokens
from pairgora_common.secrets.formats import LIBRARY_DETECTORS
from pairgora_common.secrets.library import patterns_of

_MODULES = (
    *(
        f"pairgora_client.hook.{name}"
        for name in ("run", "events", "commands", "redact", "site", "state")
    ),
    *(f"pairgora_client.setup.{name}" for name in ("hooks", "jsonedit", "userfiles")),
    *(f"pairgora_common.secrets.{name}" for name in ("masking", "formats", "values")),
    *(f"pairgora_common.{name}" for name in ("addresses", "error_lines")),
)
_HEAD = '''#!/usr/bin/env python3
"""Pairgora's hook: it looks up the commands that fail for your agent, and names a Card that fits.

    python3 pairgora-hook.py install CLIENT --url URL [--token TOKEN]
    python3 pairgora-hook.py remove CLIENT

It needs Python 3.11 or later, and nothing else. Its modules follow as text, so that a run compiles
only those that it needs. What leaves your machine is in `pairgora_client.hook.redact`.
"""

import sys
from importlib.machinery import ModuleSpec

SOURCES = {"pairgora_client": "", "pairgora_client.hook": "", "pairgora_client.setup": ""}
SOURCES |= {"pairgora_common": "", "pairgora_common.secrets": ""}
'''
_TAIL = """

class Importer:
    def find_spec(self, name, path=None, target=None):
        return ModuleSpec(name, self, is_package=True) if name in SOURCES else None

    def create_module(self, spec):
        return None

    def exec_module(self, module):
        exec(SOURCES[module.__name__], vars(module))


if __name__ == "__main__":
    if sys.version_info < (3, 11):
        # Run by a client, which gives one argument, it stays silent even so.
        sys.exit(len(sys.argv) != 2 and "pairgora: The hook needs Python 3.11 or later.")
    sys.meta_path.insert(0, Importer())
    from pairgora_client.hook.run import main

    main(sys.argv[1:], __file__)
"""


@cache
def hook_program() -> bytes:
    sources = {name: getsource(import_module(name)) for name in _MODULES}
    # These two import libraries, so only their values go along.
    constants = [f"{name} = {value!r}\n" for name, value in vars(tokens).items() if name.isupper()]
    sources["pairgora_common.tokens"] = "".join(constants)
    patterns = pformat({name: patterns_of(name) for name in LIBRARY_DETECTORS}, width=200)
    sources["pairgora_common.secrets.library"] = (
        "# From detect-secrets, by Yelp, under the Apache License 2.0.\n"
        f"patterns_of = {patterns}.get\n"
    )
    assert not any("'''" in source for source in sources.values())
    parts = [f"\nSOURCES[{name!r}] = r'''\n{source}'''\n" for name, source in sources.items()]
    return "".join([_HEAD, *parts, _TAIL]).encode()
