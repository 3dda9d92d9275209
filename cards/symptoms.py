"""A Card's symptoms: the excerpts of output by which it is recognised.

They are rows of `CardSymptom`, written with the Card. `cards.recognition` searches them, and
`reactions.learned_symptoms` adds those that outcomes bring.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from cards.access import (
    Reader,
    on_visible_card,
    versions_in,
    visible_to,
)
from cards.changes import log_changes
from cards.duplicates import duplicates_of
from cards.models import Card, CardSymptom, SymptomSource
from cards.questions import question_of
from cards.versions import current_cards, current_version
from core.db import writing
from core.prepared import prepared
from pairgora_common.errors import forbidden, not_found
from pairgora_common.symptoms import Symptom, quoted_symptoms
from pairs.accounts import require_active
from pairs.models import Pair

PHRASE_COLUMNS = ("phrase_1", "phrase_2", "phrase_3")
_LEARNED = Q(source=SymptomSource.OUTCOME)


def work_out_symptoms(
    given: Sequence[str], front: str, form_fields: Mapping[str, str]
) -> list[Symptom]:
    """Return the symptoms of a new Card: those that its author gave, or else what it quotes."""
    return usable_symptoms(given or quoted_symptoms(front, form_fields))


def usable_symptoms(excerpts: Sequence[str]) -> list[Symptom]:
    """Return the excerpts that are specific enough to hint, each once."""
    symptoms: dict[str, Symptom] = {}
    for symptom in map(Symptom, excerpts):
        if not symptom.is_common:
            symptoms.setdefault(symptom.key, symptom)
    return list(symptoms.values())


def too_common_warnings(excerpts: Sequence[str]) -> list[str]:
    """Return a sentence for each given excerpt that `usable_symptoms` leaves out as too common."""
    return [
        f"`symptoms[{at}]` is too common to hint, as many unrelated failures print it; add the "
        "line or the name that sets this failure apart."
        for at, excerpt in enumerate(excerpts)
        if Symptom(excerpt).is_common
    ]


def columns_of(symptom: Symptom) -> dict[str, object]:
    """Return the columns of `CardSymptom` that depend on the excerpt alone."""
    return {"text": symptom.text, **dict(zip(PHRASE_COLUMNS, symptom.fingerprint, strict=True))}


def own_rows(card: Card, symptoms: Sequence[Symptom]) -> list[CardSymptom]:
    """Return unsaved rows for what `work_out_symptoms` found."""
    source = SymptomSource.GIVEN if card.given_symptoms else SymptomSource.QUOTED
    return [CardSymptom(card=card, source=source, **columns_of(one)) for one in symptoms]


def _readable(reader: Reader) -> QuerySet[CardSymptom]:
    """The symptoms of every version that the reader may read, and those learned for the others."""
    for_reader = Q(shared=True) | Q(taught_by=reader) if reader else Q(shared=True)
    learned = _LEARNED & on_visible_card(reader)
    return CardSymptom.objects.filter(
        visible_to(reader, "card__") | learned, for_reader, removed=False
    )


def visible_symptoms(reader: Reader) -> QuerySet[CardSymptom]:
    """The symptoms by which this reader's failures are recognised.

    A revision replaces a Card's own symptoms, so that its author can narrow them. Those that
    outcomes brought outlast it.
    """
    is_current = Exists(current_cards(reader).filter(id=OuterRef("card")))
    return _readable(reader).filter(_LEARNED | is_current)


def symptoms_of(reader: Pair | None, card: Card) -> list[CardSymptom]:
    """Return all that a Card is recognised by, with its question's and its duplicates' symptoms.

    Those of another Card that is flagged are left out, as they would be read without its flag.
    """
    others = [question_of(reader, card), *duplicates_of(reader, card)]
    cards = [card, *(other for other in others if other and not other.flagged)]
    ids, families = [one.id for one in cards], [one.family for one in cards]
    distinct: dict[str, CardSymptom] = {}
    rows = _rows_of(reader.id if reader else None, ids, families)
    for row in sorted(rows, key=lambda row: row.card_id != card.id):
        distinct.setdefault(row.text, row)
    return list(distinct.values())


@prepared
def _rows_of(
    reader_id: UUID | None, card_ids: list[UUID], families: list[UUID]
) -> QuerySet[CardSymptom]:
    versions = Card.objects.filter(versions_in(families)).values("id")
    rows = _readable(reader_id).filter(_LEARNED | Q(card__in=card_ids), card__in=versions)
    return rows.select_related("card").order_by("id")


def own_symptoms(card_ids: list[UUID]) -> dict[UUID, list[str]]:
    """Return the excerpts that each of these versions gave or quotes. It checks no access."""
    excerpts = defaultdict(list)
    for card_id, text in _own_texts(card_ids):
        excerpts[card_id].append(text)
    return excerpts


@prepared
def _own_texts(card_ids: list[UUID]) -> QuerySet[CardSymptom, tuple[UUID, str]]:
    own = CardSymptom.objects.filter(~_LEARNED, card__in=card_ids)
    return own.order_by("id").values_list("card", "text")


def may_remove(pair: Pair | None, row: CardSymptom) -> bool:
    """Say whether an outcome added the symptom to a Card that the pair wrote or last revised."""
    if pair is None or row.source != SymptomSource.OUTCOME:
        return False
    if row.card.pair_id == pair.id:
        return True
    current = current_version(pair, row.card)
    return current is not None and current.pair_id == pair.id


def remove_symptom(pair: Pair, symptom_id: int) -> None:
    """Remove a symptom that an outcome added. No later outcome brings it back."""
    require_active(pair)
    with writing():
        row = _readable(pair).filter(id=symptom_id).select_related("card").first()
        if row is None:
            raise not_found("symptom")
        if not may_remove(pair, row):
            raise forbidden("A Card's author can remove a symptom that an outcome added, no other.")
        phrases = {name: getattr(row, name) for name in PHRASE_COLUMNS}
        in_family = versions_in([row.card.family], "card__")
        same = CardSymptom.objects.filter(_LEARNED, in_family, **phrases)
        log_changes(set(same.values_list("card", flat=True)))
        # The hashes stay to keep it out, whatever becomes of the outcome that gave it.
        same.update(removed=True, text="", taught_by=None)
