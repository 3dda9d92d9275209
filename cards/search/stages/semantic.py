"""Scoring by the similarity of embeddings as well as by words, when PAIRGORA_SEMANTIC is on."""

from collections.abc import Sequence
from functools import lru_cache
from uuid import UUID

import numpy as np
from django.conf import settings
from numpy.typing import NDArray

from cards.models import Card
from cards.search.engines import vectors
from cards.search.engines.corpus import Corpus
from cards.search.engines.entries import Filter, Floats, IndexEntry
from cards.search.stages.parse_query import ParsedQuery
from core.embeddings import ModelUnavailable

COSINE_SHARE = 0.7  # of the fused score
# A cosine that is on topic by itself. Long texts are more alike than short ones, whatever they say.
SHORT_COSINE, LONG_COSINE, LONG_TERMS = 0.4, 0.52, 20
# This share of the text score is on topic whatever the cosine, as the model knows no rare names.
SURE_SHARE, SURE_SHARE_OF_OUTPUT = 0.25, 0.1
OUTPUT_WORDS = 60
NEIGHBOURS = 50
_NEIGHBOURS_READ = 300  # at first; some are for other readers, or fail the filters
# A seek embeds the Cards of this many latest changes itself, where the background has not yet.
INLINE_CHANGES = 16

Cosines = Sequence[float | None]  # None where a Card has no vector yet


class FocusVector:
    """A focus's vector, and its cosine with each Card's."""

    def __init__(self, parsed: ParsedQuery) -> None:
        # The model reads only the start of a text, and output tells at its end what went wrong.
        text = parsed.text if parsed.summary else " ".join(parsed.text.split()[-OUTPUT_WORDS:])
        self._vector = vectors.vector_of(text)
        length = min(len(parsed.focus) / LONG_TERMS, 1)
        self._enough = SHORT_COSINE + (LONG_COSINE - SHORT_COSINE) * length**2
        self._sure = SURE_SHARE if parsed.is_written else SURE_SHARE_OF_OUTPUT
        new = vectors.latest_without_vector(INLINE_CHANGES)
        self._new = self._cosines({card.id: _packed_once(card) for card in new})

    def neighbours(self, corpus: Corpus, wanted: Filter) -> list[IndexEntry]:
        """The nearest entries that the reader may see and that pass the filters."""
        found = corpus.by_key(self._new, wanted)
        if settings.PAIRGORA_SEARCH_URL:  # no instance holds all vectors there
            return found
        keys, cosines = vectors.table.cosines(self._vector)
        rows = np.flatnonzero(cosines >= SHORT_COSINE)
        rows, size = rows[np.argsort(-cosines[rows])], _NEIGHBOURS_READ
        near: list[IndexEntry] = []
        while len(rows) and len(near) < NEIGHBOURS:
            batch, rows, size = [keys[row] for row in rows[:size]], rows[size:], size * 4
            entries = {entry.key: entry for entry in corpus.by_key(set(batch), wanted)}
            near += (entries[key] for key in batch if key in entries)
        return found + near[:NEIGHBOURS]

    def cosines(self, entries: Sequence[IndexEntry]) -> Cosines:
        known = self._cosines(vectors.stored_vectors([UUID(entry.key) for entry in entries]))
        return [known.get(entry.key, self._new.get(entry.key)) for entry in entries]

    def on_topic(
        self, by_words: NDArray[np.bool_], shares: Floats, cosines: Cosines
    ) -> NDArray[np.bool_]:
        values = np.array([np.nan if cosine is None else cosine for cosine in cosines])
        near = values >= self._enough
        if near.any() or (by_words & (np.isnan(values) | (shares >= self._sure))).any():
            return near | by_words
        return near

    def _cosines(self, packed: dict[UUID, bytes]) -> dict[str, float]:
        values = vectors.cosines_of(list(packed.values()), self._vector).tolist()
        return {card_id.hex: value for card_id, value in zip(packed, values, strict=True)}


def embed_focus(parsed: ParsedQuery) -> FocusVector | None:
    """Embed the focus. Return None if embeddings are off or the model is unavailable."""
    if not settings.PAIRGORA_SEMANTIC or not parsed.focus:
        return None
    try:
        vector = FocusVector(parsed)
    except ModelUnavailable as error:
        vectors.model_outage.log(error)
        return None
    vectors.model_outage.is_logged = False
    return vector


def fuse(relevance: Floats, cosines: Cosines, *, by_words: bool) -> Floats:
    """Combine text scores and cosines into one relevance, of which the best Card has 1.

    A Card with no vector yet borrows the cosine of its rank by text. `by_words` is false where no
    Card is on topic by its words, and the text scores are then ignored as chance.
    """
    known = sorted((cosine for cosine in cosines if cosine is not None), reverse=True)
    if not known:
        return relevance
    ranks = np.argsort(np.argsort(-relevance)) * len(known) // len(cosines)
    filled = [known[at] if one is None else one for at, one in zip(ranks, cosines, strict=True)]
    fused = COSINE_SHARE * np.clip(filled, 0, 1) + (1 - COSINE_SHARE) * by_words * relevance
    # Squared, the scores spread as widely as text scores, so trust and the tail cut act alike.
    return np.asarray((fused / (fused.max() or 1.0)) ** 2)


@lru_cache(maxsize=4 * INLINE_CHANGES)
def _packed_once(card: Card) -> bytes:
    return vectors.packed_vector(card)
