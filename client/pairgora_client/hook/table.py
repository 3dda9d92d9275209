"""The hook's copy of the table of hashed phrases: one file for each site and token.

The file is a checksum, the site's cursor on a line of its own, and the entries. It is replaced
whole, so hooks that run side by side each read a sound one.
"""

import os
import sys
import zlib
from array import array
from collections.abc import Sequence
from itertools import compress, count
from pathlib import Path

from pairgora_client.hook.state import Memory
from pairgora_common.phrase_table import CARD_KEY_SIZE, ENTRY, in_project

_CHECKSUM_SIZE = 4


class Table:
    """The hook's table of hashed phrases.

    One that is missing or damaged starts empty, so that the site sends all of it again.
    """

    def __init__(self, url: str, token: str) -> None:
        self._memory = Memory(f"table {url} {token}")
        self.path = Path(self._memory.folder, "phrases")
        self.cursor, self.is_damaged = "", False
        self._entries = b""
        self._is_saved = True
        try:
            stored = self.path.read_bytes()
        except OSError as error:
            self.is_damaged = not isinstance(error, (FileNotFoundError, NotADirectoryError))
            return
        end = stored.find(b"\n", _CHECKSUM_SIZE)
        checksum = _checksum(memoryview(stored)[_CHECKSUM_SIZE:])
        self.is_damaged = end < 0 or not stored.startswith(checksum)
        if not self.is_damaged:
            self.cursor, self._entries = stored[_CHECKSUM_SIZE:end].decode(), stored[end + 1 :]

    def __len__(self) -> int:
        return len(self._entries) // ENTRY.size

    def suspects(self, phrases: "set[int]", projects: "Sequence[str]" = ()) -> "list[int]":
        """Return the ids of the symptoms whose whole fingerprint is among these phrases.

        They are those of general Cards, and of Cards of these projects.
        """
        numbers = array("I", self._entries)
        if sys.byteorder == "big":
            numbers.byteswap()
        first_hashes = numbers[:: ENTRY.size // numbers.itemsize]
        hits = compress(count(0, ENTRY.size), map(phrases.__contains__, first_hashes))
        entries = (ENTRY.unpack_from(self._entries, offset) for offset in hits)
        return [
            symptom_id
            for _, second, third, symptom_id, _ in entries
            if second in phrases
            and any(in_project(third, one) in phrases for one in ("", *projects))
        ]

    def update(self, cursor: str, *, restart: bool, removed: bytes, added: bytes) -> None:
        """Apply a reply of the site. `removed` holds the keys of the Cards whose entries go."""
        if len(added) % ENTRY.size or len(removed) % CARD_KEY_SIZE or "\n" in cursor:
            raise ValueError("The site sent a table that this hook cannot read.")
        if restart:
            self._entries = b""
        if removed:
            self._remove(set(array("Q", removed)))
        self._entries += added
        self._is_saved = self._is_saved and cursor == self.cursor
        self.cursor = cursor

    def _remove(self, card_keys: "set[int]") -> None:
        step = ENTRY.size // CARD_KEY_SIZE
        keys = array("Q", self._entries)[step - 1 :: step]
        gone = list(compress(count(0, ENTRY.size), map(card_keys.__contains__, keys)))
        starts = [0, *(offset + ENTRY.size for offset in gone)]
        kept = map(slice, starts, [*gone, len(self._entries)])
        self._entries = b"".join(self._entries[part] for part in kept)

    def check_writable(self) -> None:
        """Raise `OSError` unless it can be saved. If it cannot, every run would fetch all of it."""
        try:
            self._memory.make_folder()
            is_writable = os.access(self.path.parent, os.W_OK) and not self.path.is_dir()
        except OSError:
            is_writable = False
        if not is_writable:
            raise OSError(f"its table of phrases, {self.path}, cannot be written")

    def save(self) -> None:
        """Write the table if it has changed. Raises `OSError` if that fails."""
        if self._is_saved:
            return
        content = self.cursor.encode() + b"\n" + self._entries
        draft = self.path.with_suffix(f".{os.getpid()}")
        try:
            draft.touch(0o600)
            draft.write_bytes(_checksum(content) + content)
            draft.replace(self.path)
        finally:
            draft.unlink(missing_ok=True)
        self._is_saved = True


def _checksum(content: "bytes | memoryview") -> bytes:
    return zlib.crc32(content).to_bytes(_CHECKSUM_SIZE, "little")
