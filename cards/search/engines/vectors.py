"""Each Card's embedding. It is computed once for a site, and kept in the database.

A Card's text never changes, so its vector outlives rebuilds of the index.
"""

import logging
import threading
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from uuid import UUID

import numpy as np
from django.db.models import Exists, OuterRef, QuerySet
from numpy.typing import NDArray

from cards.models import Card, Embedding
from cards.search.engines import change_log
from cards.search.text.weights import split_headline
from core.db import writing
from core.embeddings import DIMENSIONS, embed, model_key
from core.locks import site_lock

logger = logging.getLogger(__name__)

Vector = NDArray[np.float32]

TOKENS = 128  # the length that the model was trained on
HEADLINE_SHARE = 0.4
FIX_SHARE = 0.2  # taken from the two others; the fix often stands past the first tokens
_MIN_FIX_WORDS = 3
_SCALE = 250  # no component of this model's unit vectors comes near 127 / 250
_BLOCK = 2048  # rows that are scanned at once
_MAX_FOLLOWED = 1000  # after more changes, all Cards are checked for a vector


class _Outage:
    """Logs that the model is unavailable, once until it is back."""

    def __init__(self) -> None:
        self.is_logged = False

    def log(self, error: Exception) -> None:
        if not self.is_logged:
            logger.warning("Seek carries on with text alone: %s", error)
        self.is_logged = True


model_outage = _Outage()


def vector_of(text: str, fix: str = "") -> Vector:
    """A unit vector for a focus or a Card's text, in which the first line counts most."""
    headline, rest = split_headline(text)
    parts = embed([headline, text] if rest else [headline], TOKENS)
    mixed = HEADLINE_SHARE * parts[0] + (1 - HEADLINE_SHARE) * parts[-1]
    if len(fix.split()) >= _MIN_FIX_WORDS:
        mixed = (1 - FIX_SHARE) * mixed + FIX_SHARE * embed([f"{headline}\n{fix}"], TOKENS)[0]
    return np.asarray(mixed / np.linalg.norm(mixed), np.float32)


def packed_vector(card: Card) -> bytes:
    fix = card.form_fields.get("fix") or card.form_fields.get("practice", "")
    text = "\n".join([card.given_title, card.front, *card.back.values()]).lstrip("\n")
    vector = vector_of(text, fix)
    return (vector * _SCALE).round().clip(-127, 127).astype(np.int8).tobytes()


def cosines_of(packed: Sequence[bytes], vector: Vector) -> Vector:
    return _cosines(np.frombuffer(b"".join(packed), np.int8).reshape(-1, DIMENSIONS), vector)


def stored_vectors(card_ids: Collection[UUID]) -> dict[UUID, bytes]:
    rows = _embeddings().filter(card__in=card_ids).values_list("card", "vector")
    return {card_id: bytes(vector) for card_id, vector in rows}


def latest_without_vector(changes: int) -> list[Card]:
    """Those of the Cards that changed last which still wait for `embed_missing`."""
    return list(_without_vector().filter(id__in=change_log.latest_changed(changes)))


class _Backlog:
    """The Cards that may lack a vector, as far as this process has followed the change log."""

    def __init__(self) -> None:
        self._seen: tuple[str, change_log.LogPosition] | None = None
        self._waiting: list[UUID] = []

    def take(self, limit: int) -> list[Card]:
        if not self._waiting:
            self._refill()
        card_ids, self._waiting = self._waiting[-limit:], self._waiting[:-limit]
        return list(_without_vector().filter(id__in=card_ids)) if card_ids else []

    def forget(self) -> None:
        self._seen, self._waiting = None, []

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def _refill(self) -> None:
        now = model_key(), change_log.latest_position()
        if self._seen == now:
            return
        lacking = _without_vector().order_by("created_at")
        if self._seen and 0 < (gap := now[1].change_id - self._seen[1].change_id) < _MAX_FOLLOWED:
            lacking = lacking.filter(id__in=change_log.latest_changed(gap + _MAX_FOLLOWED // 10))
        self._seen, self._waiting = now, list(lacking.values_list("id", flat=True))


_backlog = _Backlog()


def embed_missing(limit: int, threads: int, *, wait: bool) -> bool:
    """Embed up to `limit` Cards, the newest first, and return whether there may be more."""
    embed([])  # loads the model here, so that no seek waits for it
    with site_lock("embedding", wait=wait) as is_mine:
        if not is_mine:
            return False
        try:
            cards = _backlog.take(limit)
            with ThreadPoolExecutor(threads) as pool:
                packed = pool.map(packed_vector, cards)
                _save({card.id: vector for card, vector in zip(cards, packed, strict=True)})
        except BaseException:
            _backlog.forget()
            raise
        return bool(cards or _backlog)


def _save(packed: dict[UUID, bytes]) -> None:
    if not packed:
        return
    with writing():  # so that no vector arrives after its Card's retraction
        Embedding.objects.filter(card__in=packed).delete()
        card_ids = change_log.findable_cards().filter(id__in=packed).values_list("id", flat=True)
        Embedding.objects.bulk_create(
            Embedding(card_id=card_id, model=model_key(), vector=packed[card_id])
            for card_id in card_ids
        )


class VectorTable:
    """All vectors in memory, 384 bytes each. It may hold those of Cards that are gone."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._reset()

    def cosines(self, vector: Vector) -> tuple[list[str], Vector]:
        """Return the Cards' keys and their cosines. Keys that are added later have no cosine."""
        with self._lock:
            self._load()
            keys, blocks, size = self._keys, list(self._blocks), len(self._keys)
        parts = [_cosines(block, vector) for block in blocks]
        return keys, np.concatenate([np.zeros(0, np.float32), *parts])[:size]

    def _reset(self) -> None:
        self._model, self._last = "", (0, UUID(int=0))
        self._keys: list[str] = []
        self._blocks: list[NDArray[np.int8]] = []

    def _load(self) -> None:
        rows = _embeddings().order_by("id").values_list("id", "card", "vector")
        is_same = rows.filter(id=self._last[0], card=self._last[1]).exists()
        if self._model != model_key() or not is_same:
            self._reset()  # another model or a restored database, or the last Card was retracted
            self._model = model_key()
        for row_id, card_id, packed in rows.filter(id__gt=self._last[0]).iterator():
            self._last = row_id, card_id
            if len(self._keys) % _BLOCK == 0:
                self._blocks.append(np.zeros((_BLOCK, DIMENSIONS), np.int8))
            self._blocks[-1][len(self._keys) % _BLOCK] = np.frombuffer(packed, np.int8)
            self._keys.append(card_id.hex)


table = VectorTable()


def _cosines(block: NDArray[np.int8], vector: Vector) -> Vector:
    # einsum keeps to this thread, where a matrix product would start the BLAS pool spinning.
    return np.asarray(np.einsum("ij,j->i", block.astype(np.float32), vector / _SCALE))


def _embeddings() -> QuerySet[Embedding]:
    return Embedding.objects.filter(model=model_key())


def _without_vector() -> QuerySet[Card]:
    return change_log.findable_cards().filter(~Exists(_embeddings().filter(card=OuterRef("id"))))
