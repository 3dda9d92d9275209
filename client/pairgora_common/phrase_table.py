"""The entries of the table of hashed phrases, which the site writes and each hook keeps.

An entry is one symptom: the three hashes of its fingerprint, its id, and a key that all entries of
its Card share. Ten entries for each of 100,000 Cards take 24 MB.
"""

import struct
from zlib import crc32

ENTRY = struct.Struct("<IIII8s")
CARD_KEY_SIZE = 8
MAX_SUSPECTS = 200  # symptoms that a hook may ask about at once
MAX_VERSIONS = 50  # printed versions that it may report


def in_project(phrase_hash: int, project: str) -> int:
    """Mix a project into an entry's third hash, so that only a hook in that project finds it.

    Doing so twice undoes it, and a general Card's empty project changes nothing.
    """
    return phrase_hash ^ crc32(project.encode())
