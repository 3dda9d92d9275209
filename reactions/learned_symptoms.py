"""The symptoms that `worked` outcomes add to a Card, which change with those outcomes."""

from collections import Counter
from uuid import UUID

from django.db.models import BooleanField, Exists, ExpressionWrapper, Q, QuerySet

from cards.access import family_column, versions_in
from cards.models import Card, CardSymptom, SymptomSource, Visibility
from cards.symptoms import PHRASE_COLUMNS, columns_of, usable_symptoms
from core.prepared import prepared
from pairgora_common.card_schema import MAX_SYMPTOMS
from pairgora_common.symptoms import Symptom
from reactions.access import live_outcomes
from reactions.circles import has_standing
from reactions.models import Reaction

# A Card's version, the pair that taught the symptom, and the symptom's text.
_Lesson = tuple[UUID, UUID | None, str]


def learn_symptoms(card_ids: list[UUID]) -> set[UUID]:
    """Write and delete these Cards' learned symptoms, and return the Cards that changed.

    Call it under the write lock, whenever an outcome or its pair's standing has changed.
    """
    wanted = _lessons(card_ids)
    rows = {(row.card_id, row.taught_by_id, row.text): row for row in _learned(card_ids)}
    gone = [row for lesson, row in rows.items() if lesson not in wanted]
    reshared = [row for lesson, row in rows.items() if wanted.get(lesson, row.shared) != row.shared]
    new = _unless_removed([lesson for lesson in wanted if lesson not in rows])
    if gone:
        CardSymptom.objects.filter(id__in=[row.id for row in gone]).delete()
    for row in reshared:
        CardSymptom.objects.filter(id=row.id).update(shared=not row.shared)
    CardSymptom.objects.bulk_create(
        CardSymptom(
            card_id=card_id,
            source=SymptomSource.OUTCOME,
            taught_by_id=pair_id,
            shared=wanted[card_id, pair_id, text],
            **columns_of(Symptom(text)),
        )
        for card_id, pair_id, text in new
    )
    return {row.card_id for row in gone + reshared} | {card_id for card_id, _, _ in new}


def _lessons(card_ids: list[UUID]) -> dict[_Lesson, bool]:
    """Return each pair's latest symptoms for each Card, with whether everyone gets them."""
    lessons: dict[_Lesson, bool] = {}
    taught: Counter[tuple[UUID, UUID]] = Counter()
    for card_id, pair_id, excerpts, is_shared in _teaching_outcomes(card_ids):
        for symptom in usable_symptoms(excerpts):
            lesson = card_id, pair_id, symptom.text
            if lesson in lessons or taught[card_id, pair_id] < MAX_SYMPTOMS:
                taught[card_id, pair_id] += lesson not in lessons
                lessons[lesson] = lessons.get(lesson, False) or bool(is_shared)
    return lessons


@prepared
def _teaching_outcomes(
    card_ids: list[UUID],
) -> QuerySet[Reaction, tuple[UUID, UUID, list[str], bool]]:
    for_everyone = has_standing() & Q(visibility=Visibility.PUBLIC, flagged=False)
    family = family_column("card__", outer=True)
    standing = Card.objects.filter(Q(id=family) | Q(first_version=family), retracted_at=None)
    outcomes = live_outcomes().filter(Exists(standing), card__in=card_ids)
    return (
        outcomes.filter(symptoms__0__isnull=False)
        .annotate(is_shared=ExpressionWrapper(for_everyone, BooleanField()))
        .order_by("-created_at")
        .values_list("card", "pair", "symptoms", "is_shared")
    )


@prepared
def _learned(card_ids: list[UUID]) -> QuerySet[CardSymptom]:
    return CardSymptom.objects.filter(
        card__in=card_ids, source=SymptomSource.OUTCOME, removed=False
    )


def _unless_removed(lessons: list[_Lesson]) -> list[_Lesson]:
    """Leave out the symptoms that an author has removed from any version of the Card."""
    if not lessons:
        return []
    cards = Card.objects.filter(id__in={card_id for card_id, _, _ in lessons})
    family_of = dict(cards.values_list("id", family_column()))
    rows = CardSymptom.objects.filter(versions_in(set(family_of.values()), "card__"), removed=True)
    removed = set(rows.values_list(family_column("card__"), *PHRASE_COLUMNS))
    return [
        (card_id, pair_id, text)
        for card_id, pair_id, text in lessons
        if (family_of[card_id], *Symptom(text).fingerprint) not in removed
    ]
