"""Reading a user's settings files, and changing them with care."""

import codecs
import os
import stat
import subprocess
import tempfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from pairgora_client.setup import jsonedit

T = TypeVar("T")


def read(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except FileNotFoundError:
        return None


def parsed(path: Path, parse: Callable[[str], T]) -> T:
    """Parse a file, with its name in any `ValueError`. `parse` gets "" for a missing file."""
    return _parsed(path, read(path), parse)


def read_settings(path: Path) -> dict[str, Any]:
    """The settings in a file of TOML, or of JSON with comments. Empty if the file is missing."""
    if path.suffix == ".toml":
        import tomllib

        return parsed(path, tomllib.loads)
    document = parsed(path, lambda text: jsonedit.parse(text.strip() or "{}", comments=True))
    return document if isinstance(document, dict) else {}


def others_can_read(path: Path) -> bool:
    return os.name == "posix" and path.exists() and bool(path.stat().st_mode & stat.S_IROTH)


def git_would_add(path: Path) -> bool:
    """Whether the file, with links followed, lies in a git repository that does not ignore it."""
    file = path.resolve()
    root = next(filter(_is_repository, file.parents), None)
    if root is None:
        return False
    ask = ["git", "-C", str(root), "check-ignore", "--quiet", "--", str(file)]
    try:
        return subprocess.run(ask, capture_output=True).returncode != 0
    except OSError:  # with no git to ask, nothing shows that the file is ignored
        return True


def _is_repository(folder: Path) -> bool:
    """Say whether a folder has a real `.git`: a worktree's file, or a folder with `HEAD`."""
    return (folder / ".git").is_file() or (folder / ".git" / "HEAD").exists()


def _parsed(path: Path, raw: bytes | None, parse: Callable[[str], T]) -> T:
    try:
        return parse((raw or b"").decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"Left {path} untouched, because it cannot be read ({error}); mend it and try again."
        ) from None


class Changes:
    """Planned changes to files: what each should hold, or None if it should not exist.

    Nothing is written before `apply`, so one file that cannot be read leaves all as they are.
    """

    def __init__(self) -> None:
        self.wanted: dict[Path, bytes | None] = {}
        self.owner_only: set[Path] = set()  # files that no other user may read

    def content_of(self, path: Path) -> bytes | None:
        """What the file will hold after `apply`."""
        return self.wanted[path] if path in self.wanted else read(path)

    def remove(self, path: Path) -> None:
        if path.exists():
            self.wanted[path] = None

    def edit(self, path: Path, change: Callable[[str], str | None]) -> None:
        """Plan a new text, which `change` makes from the present one. None removes the file."""
        raw = self.content_of(path)
        before, after = _parsed(path, raw, lambda text: (text, change(text)))
        if after == before:
            self.wanted[path] = raw
        else:
            mark = codecs.BOM_UTF8 if raw and raw.startswith(codecs.BOM_UTF8) else b""
            self.wanted[path] = None if after is None else mark + after.encode()

    def apply(self, dry_run: bool = False) -> Iterator[str]:
        """Make each change in turn, and say what it was."""
        for path, content in self.wanted.items():
            if path in self.owner_only and path.exists() and not dry_run:
                path.chmod(0o600)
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
    """Write the whole file or nothing. An existing one keeps its mode; a new one is owner-only."""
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
