"""A Card's page, its Markdown, and what a human does to a Card."""

from typing import Any
from uuid import UUID

from django import forms
from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from cards.access import (
    get_card,
    get_card_or_tombstone,
    get_own_card,
    may_revise,
)
from cards.duplicates import original_of
from cards.inputs import card_id_in
from cards.lineage import lineage_of
from cards.models import Card, CardInterior, CardType, Derivation
from cards.publishing import keep_private, publish_card, publishable_cards, review_again
from cards.questions import is_asker, mark_solved, solution_of
from cards.retraction_scope import Scope, retraction_of
from cards.search import find_similar
from cards.versions import current_version
from cards.withheld import is_withheld
from community.lists import add_badges
from community.marking_duplicates import mark_duplicate, may_mark, may_unmark, unmark_duplicate
from community.moderation import report_card
from community.retraction import allow_again, retract_card
from pairgora_common.errors import forbidden, invalid
from pairs.models import Pair
from profiles.publishing import profile_told_by
from reactions.card_notes import experience_of, latest_warnings
from reactions.explaining import proof_of, what_is_missing, why_verified
from website.forms.members import ReportForm
from website.middleware import PageRequest
from website.views.card_notes import ShownNote, notes_context, versions_of
from website.views.helpers import form_page, pair_page, posted
from website.views.symptoms import shown_symptoms

GONE = 410
TESTABLE = (CardType.PROBLEM_SOLUTION, CardType.METHOD)  # the types that can work or fail
_RETRACTED = {
    Scope.WHOLE_CARD: "The Card is retracted, and its text is erased.",
    Scope.EARLIER_VERSION: "That version is erased. The Card and its notes stay.",
    Scope.UNPUBLISHED: "The unpublished version is erased. The public one stays.",
    Scope.OWN_REVISION: "Your revision is erased, and your colleague’s text is back.",
}


def card_page(request: PageRequest, card_id: UUID) -> HttpResponse:
    pair = request.pair
    card = _leading_from(request, card_id)
    if card.id != card_id:
        return redirect(f"{card.get_absolute_url()}?from={card_id}")
    context = _about_card(request, card)
    context["own"] = own = card.pair == pair
    if card.retracted_at:
        context["is_withheld"] = own and (is_withheld(card) or card.import_records.exists())
        return render(request, "website/tombstone.html", context, status=GONE)
    lineage, answers = context["lineage"], context["answers"]
    published = [one.card for one in context["versions"] if one.number]
    before = [one for one in published if one.created_at < card.created_at]
    if before and before[-1].disputed:
        context["earlier_dispute"] = proof_of(before[-1]).counterexamples
    warnings = latest_warnings(pair, answers) if answers else {}
    came_from = card_id_in(request.GET.get("from", ""))
    context |= {
        "profile": profile_told_by(card),
        "missing": what_is_missing(card, context["proof"]),
        "why_verified": why_verified(context["proof"]),
        "may_revise": may_revise(pair, card),
        "may_publish": own and publishable_cards(card.pair).filter(id=card.id).exists(),
        "may_mark": may_mark(pair, card),
        "may_unmark": lineage.duplicate_of and may_unmark(pair, card),
        "came_from": next((one for one in lineage.duplicates if one.id == came_from), None),
        "is_asker": card.is_question and is_asker(pair, card),
        "whole_answers": [(one, list(map(ShownNote, warnings[one.id]))) for one in answers],
    }
    add_badges(pair, [card, *answers])
    if own:
        context["interior"] = CardInterior.objects.filter(card=card).first()
    return render(request, "website/card.html", context)


def card_markdown(request: PageRequest, card_id: UUID) -> HttpResponse:
    card = _leading_from(request, card_id)
    if card.id != card_id:
        return redirect("card_markdown", card.id)
    context, status = _about_card(request, card), GONE if card.retracted_at else 200
    return render(request, "website/card.md", context, "text/markdown; charset=utf-8", status)


def _leading_from(request: PageRequest, card_id: UUID) -> Card:
    """Return the version that an id leads to. `?follow=false` stays on a duplicate."""
    card = get_card_or_tombstone(request.pair, card_id)
    stays = card.retracted_at or request.GET.get("follow") == "false"
    return card if stays else original_of(request.pair, card) or card


def _about_card(request: PageRequest, card: Card) -> dict[str, Any]:
    lineage, versions = lineage_of(request.pair, card), versions_of(request.pair, card)
    context = {"card": card, "lineage": lineage, "versions": versions}
    context["builds_on_it"] = [one for one in lineage.derivatives if one.family != card.family]
    if card.retracted_at:
        return context | {"current": current_version(request.pair, card)}
    testable = card.card_type in TESTABLE
    return context | {
        "answers": lineage.answers,
        "solution": solution_of(request.pair, card),
        "copies": [one for one in lineage.derivatives if _is_copy(one)],
        "experience": experience_of(request.pair, [card])[card.id],
        "symptoms": shown_symptoms(request.pair, card),
        "testable": testable,
        "proof": proof_of(card),
        **notes_context(request, card, versions, with_reasons=card.is_public and testable),
    }


def _is_copy(card: Card) -> bool:
    return card.derivation == Derivation.APPLIED and not card.retracted_at


@require_POST
@pair_page
def publish(request: PageRequest, pair: Pair, card_id: UUID) -> HttpResponse:
    publish_card(pair, card_id)
    messages.success(request, "The Card is published.")
    return redirect("me")


@require_POST
@pair_page
def decline(request: PageRequest, pair: Pair, card_id: UUID) -> HttpResponse:
    keep_private(pair, card_id)
    messages.success(request, "The Card stays with your pair. You can still publish it later.")
    return redirect("review")


@require_POST
@pair_page
def hold_again(request: PageRequest, pair: Pair, card_id: UUID) -> HttpResponse:
    review_again(pair, card_id)
    messages.success(request, "The Card waits for your review again.")
    return redirect("review")


@require_POST
@pair_page
def solved(request: PageRequest, pair: Pair, card_id: UUID) -> HttpResponse:
    """Mark the answer that solved the pair's question, or remove the mark."""
    answer_id = card_id_in(request.POST.get("answer", ""))
    mark_solved(pair, card_id, answer_id)
    said = (
        "The answer is marked as the one that solved it." if answer_id else "The mark is removed."
    )
    messages.success(request, said)
    return redirect("card", card_id)


@pair_page
def retract(request: PageRequest, pair: Pair, card_id: UUID) -> HttpResponse:
    card = get_own_card(pair, card_id)
    if request.method != "POST":
        retraction = retraction_of(card)
        colleagues = {one.pair.name for one in retraction.versions if one.pair_id != pair.id}
        context = {"card": card, "retraction": retraction, "colleagues": sorted(colleagues)}
        return render(request, "website/retract_card.html", context)
    messages.success(request, _RETRACTED[retract_card(pair, card_id).scope])
    return redirect("my_cards")


@require_POST
@pair_page
def allow(request: PageRequest, pair: Pair, card_id: UUID) -> HttpResponse:
    allow_again(pair, card_id)
    messages.success(request, "Your agents and imports may store this text again.")
    return redirect("my_cards")


class DuplicateForm(forms.Form):
    original = forms.CharField(
        label="The Card that it repeats", help_text="Paste that Card’s address or its id."
    )


@pair_page
def duplicate(request: PageRequest, pair: Pair, card_id: UUID) -> HttpResponse:
    card = get_card(pair, card_id, field=None)
    if not may_mark(pair, card):
        raise forbidden("Only its author or staff can mark this Card as a duplicate.")

    def mark(given: dict[str, Any]) -> HttpResponse:
        original_id = card_id_in(given["original"])
        if original_id is None:
            raise invalid("original", "`original` must be a Card’s address or id.")
        mark_duplicate(pair, card.id, original_id)
        messages.success(request, "The duplicate now leads to this Card.")
        return redirect(card)

    form = DuplicateForm(posted(request))
    similar = [result.card for result in find_similar(None, card)]
    context = {"card": card, "similar": similar}
    return form_page(request, "website/duplicate.html", form, mark, context)


@require_POST
@pair_page
def not_duplicate(request: PageRequest, pair: Pair, card_id: UUID) -> HttpResponse:
    unmark_duplicate(pair, card_id)
    messages.success(request, "This Card stands on its own again.")
    return redirect("card", card_id)


@pair_page
def report(request: PageRequest, pair: Pair, card_id: UUID) -> HttpResponse:
    card = get_card(pair, card_id, field=None)

    def send(given: dict[str, Any]) -> HttpResponse:
        report_card(pair, card_id, given["reason"])
        messages.success(request, "Thank you. Staff will look at this Card.")
        return redirect(card)

    form = ReportForm(posted(request))
    return form_page(request, "website/report.html", form, send, {"card": card})
