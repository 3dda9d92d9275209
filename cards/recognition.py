"""Finding the Cards whose symptoms an output holds. Seek and hints share this one judgement.

The index is the table of symptoms itself, so a Card is recognised as soon as it is stored,
whichever engine serves the search by words.
"""

import json
from collections.abc import Sequence
from datetime import datetime
from functools import lru_cache
from itertools import islice
from uuid import UUID

from django.db import connection
from django.db.models import QuerySet

from cards.duplicates import cards_to_show
from cards.models import Card, CardSymptom
from cards.ranking import trust_in
from cards.symptoms import visible_symptoms
from core.batches import slices
from core.db import rows_of
from core.prepared import prepared
from pairgora_common.symptoms import Output, Symptom
from pairgora_common.versions import package_names
from pairs.models import Pair

MAX_TRIED = 2000  # excerpts that one output is compared with, so that a flood costs little
MAX_RECOGNISED = 200  # symptoms of one output that lead to Cards; the best are kept
_BATCH = 512

# The phrases go as one parameter, since a long log has more of them than a statement may have.
_BY_FIRST_PHRASE = "SELECT id, card_id, phrase_2, phrase_3 FROM cards_cardsymptom WHERE phrase_1 "
_BY_ID = "SELECT id, card_id FROM cards_cardsymptom WHERE id "
_IN_LIST = {
    "sqlite": "IN (SELECT value FROM json_each(%s))",
    "postgresql": "= ANY(ARRAY(SELECT json_array_elements_text(%s::json)::bigint))",
}

_parsed = lru_cache(maxsize=2000)(Symptom)


def recognise(reader: Pair | None, output: Output) -> list[CardSymptom]:
    """Return the symptoms that the output holds, of those for this reader, the best first."""
    phrases = output.phrases
    rows = rows_of(_BY_FIRST_PHRASE + _IN_LIST[connection.vendor], [json.dumps(list(phrases))])
    likely = {
        row_id: UUID(str(card_id))
        for row_id, card_id, second, third in rows
        if second in phrases and third in phrases
    }
    candidates = _load_visible(reader, likely)
    oldest_first = dict.fromkeys(row.text for row in sorted(candidates, key=lambda row: row.id))
    symptoms = map(_parsed, islice(oldest_first, MAX_TRIED))
    fits = {symptom.text: output.fit(symptom) for symptom in symptoms if output.holds(symptom)}
    held = [row for row in candidates if row.text in fits]
    return sorted(held, key=lambda row: (fits[row.text], row.id), reverse=True)


def symptoms_by_id(reader: Pair | None, ids: Sequence[int]) -> list[CardSymptom]:
    """Return those of these symptoms that are for this reader, in the order given."""
    if not ids:
        return []
    rows = rows_of(_BY_ID + _IN_LIST[connection.vendor], [json.dumps(list(ids))])
    found = _load_visible(reader, {row_id: UUID(str(card_id)) for row_id, card_id in rows})
    return sorted(found, key=lambda row: ids.index(row.id))


def _load_visible(reader: Pair | None, card_of: dict[int, UUID]) -> list[CardSymptom]:
    """Load those of these symptoms that the reader may see.

    They are looked up by their Cards, because a prepared query takes no list of numbers.
    """
    return [
        row
        for card_ids in slices(list(set(card_of.values())), _BATCH)
        for row in _symptoms_on(reader.id if reader else None, card_ids)
        if row.id in card_of
    ]


@prepared
def _symptoms_on(reader_id: UUID | None, card_ids: list[UUID]) -> QuerySet[CardSymptom]:
    return visible_symptoms(reader_id).filter(card__in=card_ids)


def recognised_cards(reader: Pair | None, rows: Sequence[CardSymptom]) -> list[Card]:
    """Return the Cards that these symptoms lead to, each once and the best first.

    The Card with the most specific symptom leads, then the most trusted. After that the order of
    `rows` decides, or the newer Card where two quote the very same text.
    """
    rows = rows[:MAX_RECOGNISED]
    if not rows:
        return []
    cards = cards_to_show(reader, {row.card_id for row in rows})
    texts = list(dict.fromkeys(row.text for row in rows))

    def rank(row: CardSymptom) -> tuple[float, float, int, datetime]:
        card = cards[row.card_id]
        return _parsed(row.text).weight, trust_in(card), -texts.index(row.text), card.created_at

    ranked = sorted((row for row in rows if row.card_id in cards), key=rank, reverse=True)
    return list(dict.fromkeys(cards[row.card_id] for row in ranked))


def printed_versions(card: Card, output: Output) -> list[str]:
    """Return the versions that the output prints of the packages in the Card's `applies_to`."""
    return output.versions_of(package_names(card.applies_to)) if card.applies_to else []
