"""What the hook remembers between runs: names of files, and no text of any command.

A client runs hooks side by side. Creating a file succeeds for only one of them.
"""

# Importing pathlib would be a fifth of a run.
# ruff: noqa: PTH103, PTH107, PTH111, PTH112, PTH118, PTH123, PTH208
import os
import time
import zlib

KEPT_SECONDS = 14 * 24 * 3600


def folder() -> str:
    base = os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state")
    return os.path.join(base, "pairgora-hook")


def checksum(text: str) -> str:
    data = text.encode(errors="replace")
    return f"{zlib.crc32(data):08x}{zlib.adler32(data):08x}"


class Memory:
    """Flags that the hook keeps between runs under one key, such as a client session's id."""

    def __init__(self, key: str) -> None:
        self.folder = os.path.join(folder(), checksum(key))

    def marks(self, prefix: str = "") -> list[str]:
        """Return the marks that start with `prefix`, without it."""
        names = os.listdir(self.folder) if os.path.isdir(self.folder) else []
        return sorted(name.removeprefix(prefix) for name in names if name.startswith(prefix))

    def make_folder(self) -> None:
        if not os.path.isdir(self.folder):
            os.makedirs(folder(), mode=0o700, exist_ok=True)
            _forget_old()
            os.makedirs(self.folder, exist_ok=True)

    def mark(self, name: str) -> bool:
        """Set a mark, and say whether it is new."""
        self.make_folder()
        try:
            open(os.path.join(self.folder, name), "x").close()
        except FileExistsError:
            return False
        return True

    def forget(self, prefix: str = "") -> None:
        for rest in self.marks(prefix):
            os.remove(os.path.join(self.folder, prefix + rest))


def _forget_old() -> None:
    for entry in os.scandir(folder()):
        if entry.stat().st_mtime < time.time() - KEPT_SECONDS:
            import shutil

            shutil.rmtree(entry.path, ignore_errors=True)
