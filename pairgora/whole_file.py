"""Writing a large, private file so that it appears whole or not at all."""

import os
import secrets
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """Give a file to write, which replaces `path` once the block has ended well.

    On Linux it has no name until then, so not even SIGKILL leaves a part behind. Elsewhere, and on
    NFS, it has a hidden name, which an error, Ctrl-C and SIGTERM remove.
    """
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}")
    nameless = _open_nameless(path.parent)
    handler = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        if nameless is None:
            draft.touch(mode=0o600)
        with nameless or draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file)
            if nameless:
                # Given a descriptor, Python calls linkat, which follows the link in /proc.
                os.link(f"/proc/self/fd/{file.fileno()}", draft, src_dir_fd=file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
        signal.signal(signal.SIGTERM, handler)


def _open_nameless(folder: Path) -> BinaryIO | None:
    try:
        return os.fdopen(os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600), "wb")
    except (AttributeError, OSError):
        return None
