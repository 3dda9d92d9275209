"""How a Card's symptoms are shown, and how its author removes one that an outcome added."""

from dataclasses import dataclass
from uuid import UUID

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.views.decorators.http import require_POST

from cards.models import Card, CardSymptom, SymptomSource
from cards.symptoms import may_remove, remove_symptom, symptoms_of, work_out_symptoms
from pairgora_common.symptoms import Symptom
from pairs.models import Pair
from website.middleware import PageRequest
from website.views.helpers import pair_page

_QUOTED = "Taken from the Card’s text."


@dataclass(frozen=True)
class ShownSymptom:
    text: str
    remark: str = ""
    removable_id: int | None = None


def shown_symptoms(reader: Pair | None, card: Card) -> list[ShownSymptom]:
    """Return all that a stored Card is recognised by, each with where it came from."""
    shown = [
        ShownSymptom(row.text, _origin(row, card), row.id if may_remove(reader, row) else None)
        for row in symptoms_of(reader, card)
    ]
    return shown + _too_common(card)


def previewed_symptoms(card: Card) -> list[ShownSymptom]:
    """Return a Card's own symptoms from its text alone, as it may be unsaved."""
    symptoms = work_out_symptoms(card.given_symptoms, card.front, card.form_fields)
    remark = "" if card.given_symptoms else _QUOTED
    return [ShownSymptom(symptom.text, remark) for symptom in symptoms] + _too_common(card)


def _too_common(card: Card) -> list[ShownSymptom]:
    remark = "Not used, because many unrelated failures print this."
    return [ShownSymptom(text, remark) for text in card.given_symptoms if Symptom(text).is_common]


def _origin(row: CardSymptom, card: Card) -> str:
    if row.source == SymptomSource.OUTCOME:
        if row.shared:
            return "Added by a pair for whom the Card worked."
        return "Added by your pair, and used for your pair only."
    if row.card_id == card.id:
        return _QUOTED if row.source == SymptomSource.QUOTED else ""
    is_its_question = row.card.is_question and row.card.thread == card.thread
    return "From the question." if is_its_question else "From a duplicate of this Card."


@require_POST
@pair_page
def remove(request: PageRequest, pair: Pair, card_id: UUID, symptom_id: int) -> HttpResponse:
    remove_symptom(pair, symptom_id)
    messages.success(request, "The Card is no longer recognised by that output.")
    return redirect(reverse("card", args=[card_id], fragment="symptoms"))
