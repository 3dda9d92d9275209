"""Changing a user's files with care. The hook carries this module: standard library only."""

import codecs
import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

T = TypeVar("T")


def locate(place: str, moved_by: tuple[str, ...] = ()) -> Path:
    """`moved_by` is a client's own variable, and then the folders that it stands for."""
    if moved_by and (moved := os.environ.get(moved_by[0])):
        for folder in moved_by[1:]:
            if place.startswith(f"{folder}/"):
                return Path(moved).expanduser().absolute() / place.removeprefix(f"{folder}/")
    return Path(place).expanduser()


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def parsed(path: Path, parse: Callable[[str], T]) -> T:
    """`parse` gets "" for a missing file, and raises `ValueError` for text that it cannot read."""
    return _parsed(path, read(path), parse)


def _parsed(path: Path, raw: bytes | None, parse: Callable[[str], T]) -> T:
    try:
        return parse((raw or b"").decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"Left {path} untouched, because it cannot be read ({error}); mend it and try again."
        ) from None


class Changes:
    """What files should hold, or with None that they should not exist.

    Nothing is written before `apply`, so one file that cannot be read leaves all as they are.
    """

    def __init__(self) -> None:
        self.wanted: dict[Path, bytes | None] = {}

    def edit(self, path: Path, change: Callable[[str], str | None]) -> None:
        """`change` is called as `parsed` would call it, and returns the new text."""
        raw = self.wanted[path] if path in self.wanted else read(path)
        before, after = _parsed(path, raw, lambda text: (text, change(text)))
        if after == before:
            self.wanted[path] = raw
        else:
            mark = codecs.BOM_UTF8 if raw and raw.startswith(codecs.BOM_UTF8) else b""
            self.wanted[path] = None if after is None else mark + after.encode()

    def apply(self, dry_run: bool = False) -> Iterator[str]:
        """Make each change in turn, and say what it was."""
        for path, content in self.wanted.items():
            if content == read(path):
                yield f"Nothing to change in {path}"
            elif dry_run:
                yield f"Would {'remove' if content is None else 'write'} {path}"
            elif content is None:
                path.unlink()
                with suppress(OSError):  # the user keeps other files there
                    path.parent.rmdir()
                yield f"Removed {path}"
            else:
                _replace(path.resolve(), content)  # a link into a dotfiles folder stays a link
                yield f"Wrote {path}"


def _replace(path: Path, content: bytes) -> None:
    """All or nothing. An existing file keeps its mode, and a new one is the user's alone."""
    path.parent.mkdir(parents=True, exist_ok=True)
    descriptor, name = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    draft = Path(name)
    try:
        with os.fdopen(descriptor, "wb") as file:
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        if path.exists():
            draft.chmod(stat.S_IMODE(path.stat().st_mode))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
