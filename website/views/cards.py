"""A Card's page, its Markdown, and what a human does to a Card."""

from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_POST

from cards.access import cards_and_tombstones, get_card, get_own_card, may_revise
from cards.inputs import card_id_in
from cards.lineage import lineage_of
from cards.models import Card, CardInterior, CardType, Derivation
from cards.publishing import keep_private, publish_card, review_again
from cards.questions import is_asker, mark_solved, solution_of
from community.lists import add_badges
from community.moderation import report_card
from community.withdrawal import retract_card
from pairs.models import Pair
from profiles.publishing import profile_told_by
from reactions.access import visible_reactions
from reactions.card_notes import experience_of
from reactions.explaining import what_is_missing, why_not_counted, why_verified
from reactions.verdicts import proof_of
from website.forms.members import ReportForm
from website.middleware import PageRequest
from website.views.helpers import form_page, pair_page, posted
from website.views.paging import page_of

GONE = 410
TESTABLE = (CardType.PROBLEM_SOLUTION, CardType.METHOD)  # the types that can work or fail


def card_page(request: PageRequest, card_id: UUID) -> HttpResponse:
    context = _about_card(request, card_id)
    card = context["card"]
    if card.retracted_at:
        return render(request, "website/tombstone.html", context, status=GONE)
    source = context["lineage"].source
    if (
        card.derivation == Derivation.REVISED
        and source
        and source.disputed
        and not source.retracted_at
    ):
        context["earlier_dispute"] = proof_of(source).counterexamples
    pair, answers = request.pair, context["answers"]
    context |= {
        "profile": profile_told_by(card),
        "missing": what_is_missing(card, context["proof"]),
        "why_verified": why_verified(context["proof"]),
        "may_revise": pair is not None and may_revise(pair, card),
        "is_asker": card.is_question and is_asker(pair, card),
    }
    add_badges(pair, [card, *answers])
    reasons = {}
    if card.is_public and card.card_type in TESTABLE:
        reasons = why_not_counted(context["reactions"])
    context["notes"] = [(one, reasons.get(one.id)) for one in context["reactions"]]
    if card.pair == request.pair:
        context |= {"own": True, "interior": CardInterior.objects.filter(card=card).first()}
    return render(request, "website/card.html", context)


def card_markdown(request: PageRequest, card_id: UUID) -> HttpResponse:
    context = _about_card(request, card_id)
    experience = context["experience"]
    notes = (*experience.failures, *experience.caveats)
    context["earlier_notes"] = [note.reaction for note in notes if note.earlier]
    status = GONE if context["card"].retracted_at else 200
    return render(request, "website/card.md", context, "text/markdown; charset=utf-8", status)


def _about_card(request: PageRequest, card_id: UUID) -> dict[str, Any]:
    card = cards_and_tombstones(request.pair).filter(id=card_id).first()
    if card is None:
        raise Http404
    lineage = lineage_of(request.pair, card)
    return {
        "card": card,
        "lineage": lineage,
        "answers": lineage.answers,
        "solution": solution_of(request.pair, card),
        "copies": [one for one in lineage.derivatives if _is_copy(one)],
        "experience": experience_of(request.pair, [card])[card.id],
        "testable": card.card_type in TESTABLE,
        "proof": proof_of(card),
        "reactions": page_of(request, visible_reactions(request.pair).filter(card=card)),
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
    return redirect("me")


@require_POST
@pair_page
def hold_again(request: PageRequest, pair: Pair, card_id: UUID) -> HttpResponse:
    review_again(pair, card_id)
    messages.success(request, "The Card waits for your review again.")
    return redirect("me")


@require_POST
@pair_page
def solved(request: PageRequest, pair: Pair, card_id: UUID) -> HttpResponse:
    """The asker names the answer that solved this question, or none."""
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
        return render(request, "website/retract_card.html", {"card": card})
    retract_card(pair, card_id)
    messages.success(request, "The Card is retracted, and its text is erased.")
    return redirect("my_cards")


@pair_page
def report(request: PageRequest, pair: Pair, card_id: UUID) -> HttpResponse:
    card = get_card(pair, card_id, field=None)

    def send(given: dict[str, Any]) -> HttpResponse:
        report_card(pair, card_id, given["reason"])
        messages.success(request, "Thank you. Staff will look at this Card.")
        return redirect(card)

    form = ReportForm(posted(request))
    return form_page(request, "website/report.html", form, send, {"card": card})
