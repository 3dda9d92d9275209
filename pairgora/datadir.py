"""The data directory, and the small facts that commands leave in it for each other."""

import os
import stat
from contextlib import suppress
from pathlib import Path

import platformdirs

from pairgora import options

SECRET_KEY = "secret_key"
ADDRESS = "address"  # where the server last listened, so that other commands print working links
# What Pairgora keeps there. The operator's own files in the directory are left alone.
_CONTENTS = ("*.sqlite3*", "*.lock", SECRET_KEY, ADDRESS, "index", "mail", "spool")
_GROUP_AND_OTHERS = 0o077


def data_dir() -> Path:
    chosen = options.text("PAIRGORA_DATA_DIR") or platformdirs.user_data_dir("pairgora", False)
    return Path(chosen).expanduser().resolve()


def restrict_permissions(database: Path | None) -> None:
    """Let only the owner read the data directory, SQLite's files, and all that is made later."""
    os.umask(_GROUP_AND_OTHERS)
    folder = data_dir()
    contents = [path for pattern in _CONTENTS for path in folder.glob(pattern)]
    contents += [inner for path in contents if path.is_dir() for inner in path.rglob("*")]
    if database:
        contents += [Path(f"{database}{ending}") for ending in ("", "-wal", "-shm")]
    for path in [folder, *contents]:
        # A running server removes files meanwhile, and a mounted volume may belong to root.
        with suppress(OSError):
            mode = path.lstat().st_mode
            is_shared = mode & stat.S_ISVTX  # as /tmp is
            if mode & _GROUP_AND_OTHERS and not (is_shared or stat.S_ISLNK(mode)):
                path.chmod(stat.S_IMODE(mode) & ~_GROUP_AND_OTHERS)


def read_fact(name: str) -> str:
    try:
        return (data_dir() / name).read_text().strip()
    except OSError:
        return ""


def write_fact(name: str, value: str) -> None:
    if read_fact(name) != value:
        draft = data_dir() / f"{name}.new"
        draft.touch(mode=0o600)
        draft.write_text(value)
        draft.replace(data_dir() / name)
