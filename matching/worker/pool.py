"""The vectors of all active needs, held in memory and compared with each arrival.

A need is three unit vectors (whole text, seek, offer), stored as 8-bit integers. The similarity of
two needs is the mean of their whole-text cosine and their two-way seek-offer cosine, which is one
dot product. Its terms are integers that float32 holds exactly, so every machine ranks alike.
"""

import time
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from core.embeddings import DIMENSIONS, embed
from matching.models import Entry

SCALE = 384  # components of this model's unit vectors stay below 127 / 384
BLOCK_ROWS = 256  # as float32, a block still fits a core's cache
SWEEP_SECONDS = 3600

Vectors = NDArray[np.int8]
Ids = NDArray[np.int64]


def vectors_of(i_seek: str, i_offer: str) -> bytes:
    """Embed a need's texts. Raises `ModelUnavailable`."""
    return pack(embed([f"{i_seek} {i_offer}", i_seek, i_offer]))


def pack(rows: NDArray[np.float32]) -> bytes:
    return bytes(np.rint(rows * SCALE).clip(-127, 127).astype(np.int8).tobytes())


def similarity(one: bytes, other: bytes) -> float:
    return float(_similarities(_unpack(other), _probe(one))[0])


def _unpack(packed: bytes) -> Vectors:
    return np.frombuffer(packed, np.int8).reshape(-1, 3 * DIMENSIONS)


def _probe(packed: bytes) -> NDArray[np.float32]:
    whole, seek, offer = _unpack(packed).astype(np.float32).reshape(3, DIMENSIONS)
    return np.concatenate([2 * whole, offer, seek])


def _similarities(block: Vectors, probe: NDArray[np.float32]) -> NDArray[np.float32]:
    # einsum stays on this thread, where matmul would wake a pool of them for each block.
    products: NDArray[np.float32] = np.einsum("ij,j->i", block.astype(np.float32), probe)
    return products / np.float32(4 * SCALE**2)


class Pool:
    """A cache of the entries that have vectors. It may still hold some that have left since."""

    def __init__(self) -> None:
        self._blocks: list[tuple[Ids, Vectors]] = []
        self._last_id = 0
        self._swept_at = time.monotonic()

    def ranked(self, vectors: bytes, before: int, above: float) -> Iterator[tuple[int, float]]:
        """The entries before an id that are similar enough: best first, and then oldest first."""
        self._catch_up(before)
        if not self._blocks:
            return iter(())
        probe = _probe(vectors)
        ids = np.concatenate([ids for ids, _ in self._blocks])
        scores = np.concatenate([_similarities(block, probe) for _, block in self._blocks])
        (close,) = np.nonzero((scores > above) & (ids < before))
        order = close[np.argsort(-scores[close], kind="stable")]
        return ((int(ids[row]), float(scores[row])) for row in order)

    def _catch_up(self, before: int) -> None:
        if time.monotonic() - self._swept_at > SWEEP_SECONDS:
            self._sweep()
        # Entries get their vectors in the order of their ids, so none can appear behind the last.
        earlier = Entry.objects.filter(pk__lt=before).order_by("pk").values_list("pk", "vectors")
        while rows := list(earlier.filter(pk__gt=self._last_id)[:BLOCK_ROWS]):
            ids = np.array([pk for pk, _ in rows], np.int64)
            self._append(ids, _unpack(b"".join(packed or b"" for _, packed in rows)))
            self._last_id = rows[-1][0]

    def _append(self, ids: Ids, block: Vectors) -> None:
        if self._blocks and len(self._blocks[-1][0]) + len(ids) <= BLOCK_ROWS:
            last_ids, last_block = self._blocks.pop()
            ids, block = np.concatenate([last_ids, ids]), np.concatenate([last_block, block])
        self._blocks.append((ids, block))

    def _sweep(self) -> None:
        live = set(Entry.objects.values_list("pk", flat=True))
        blocks, self._blocks = self._blocks[::-1], []
        while blocks:
            ids, block = blocks.pop()
            kept = np.array([pk in live for pk in ids.tolist()], np.bool_)
            self._append(ids[kept], block[kept])
        self._swept_at = time.monotonic()
