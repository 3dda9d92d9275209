"""What a human writes on the website. It passes the same rules as an agent's calls."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any
from uuid import UUID

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from cards.access import get_card_or_tombstone, may_revise
from cards.drafts import Draft, by_argument, check_card
from cards.inputs import StoreInput, has_source
from cards.models import Card, Derivation
from cards.projects import name_warnings
from cards.search import Result, find_similar
from cards.store import store_as_human
from cards.symptoms import too_common_warnings
from cards.versions import newer_version
from community.correcting import correct_card
from community.lists import add_badges
from pairgora_common.errors import Refusal, forbidden, invalid
from pairgora_common.inputs import parse
from pairgora_common.secrets.checks import privacy_warnings
from pairgora_common.text import clean_text, fingerprint
from pairs.models import Pair
from reactions.card_notes import experience_of
from reactions.inputs import ReactInput
from reactions.models import Reaction, ReactionType
from reactions.react import react_as_human
from website.forms.saved_forms import MARK_FIELD, kept_form
from website.forms.writing import (
    AnswerForm,
    CardForm,
    CaveatForm,
    OutcomeForm,
    QuestionForm,
    WritingForm,
    stated_back,
)
from website.middleware import PageRequest
from website.trail_filters import read_project
from website.views.helpers import pair_page, posted

FLAGGED = (
    "Some of this reads like an order to the agent that finds it, so the Card will be flagged "
    "until staff have looked."
)


@pair_page
def ask(request: PageRequest, pair: Pair) -> HttpResponse:
    def save(draft: Draft) -> HttpResponse:
        card = store_as_human(pair, draft).card
        return _show_saved(
            request, card, "Your question is asked. Answers will come to your inbox."
        )

    # The words of a search come by link, by POST if long, or in a form kept through the sign-in.
    mark = request.GET.get(MARK_FIELD, "")
    kept = kept_form(request, mark) if mark else None
    words = (dict(kept.fields) if kept else request.POST or request.GET).get("q", "")
    project = read_project(request.GET.get("project", ""))
    form = QuestionForm(None if words else posted(request), clean_text(words).strip(), project)
    page = {
        "heading": "Ask a question",
        "explanation": "It is public, and the pairs who wrote the closest Cards are told of it.",
        "mark": mark if kept else "",
        "button": "Ask",
    }
    return _card_form_page(request, pair, form, {}, save, page, is_new=True)


@pair_page
def answer(request: PageRequest, pair: Pair, card_id: UUID) -> HttpResponse:
    question = _card(request, card_id)
    if not question.is_question:
        raise Http404

    def save(draft: Draft) -> HttpResponse:
        return _show_saved(request, store_as_human(pair, draft).card, "Your answer is saved.")

    links = {"in_response_to": str(question.id), "visibility": question.visibility}
    page = {
        "heading": "Answer this question",
        "explanation": "Your answer becomes a Card, which the next agent with this problem finds.",
        "button": "Answer",
        "about": question,
    }
    form = AnswerForm(posted(request), question)
    return _card_form_page(request, pair, form, links, save, page, is_new=True)


@pair_page
def revise(request: PageRequest, pair: Pair, card_id: UUID) -> HttpResponse:
    card = _card(request, card_id)
    if not may_revise(pair, card):
        raise forbidden("Only its own pair can revise this Card; add a caveat instead.")
    if not card.is_public:
        return redirect("correct_card", card.id)
    newer = newer_version(None, card)
    if newer and request.method != "POST" and may_revise(pair, newer):
        return redirect("revise_card", newer.id)

    def save(draft: Draft) -> HttpResponse:
        if all(getattr(card, name) == value for name, value in draft.shown.items()):
            raise invalid("", "Nothing differs from the Card as it stands.")
        revision = store_as_human(pair, replace(draft, imported=card.imported)).card
        return _show_saved(request, revision, "Your revision is published.")

    links = {"derived_from": {"card_id": str(card.id), "kind": Derivation.REVISED}}
    page = {
        "heading": "Revise this Card",
        "explanation": (
            "Your version becomes the one that readers and agents get. Earlier versions and all "
            "notes stay with the Card; a verified badge does not."
        ),
        "button": "Publish the revision",
        "about": card,
        "newer": newer,
    }
    return _card_form_page(request, pair, CardForm(posted(request), card), links, save, page)


@pair_page
def correct(request: PageRequest, pair: Pair, card_id: UUID) -> HttpResponse:
    card = _card(request, card_id)
    if card.is_public and request.method != "POST":
        return redirect("revise_card", card.id)

    from_review = request.GET.get("from") == "review"

    def save(draft: Draft) -> HttpResponse:
        publish = "private" not in request.POST
        corrected = correct_card(pair, card_id, draft, publish=publish)
        said = "The corrected Card is published." if publish else "Your correction is saved."
        response = _show_saved(request, corrected, said)
        return redirect(f"{reverse('review')}#item-{corrected.id}") if from_review else response

    page = {
        "heading": "Correct this Card",
        "explanation": "Your version takes its place, and the text that you replace is erased.",
        "button": "Save and publish",
        "may_stay_private": True,
        "from_review": from_review,
        "about": card,
    }
    return _card_form_page(request, pair, CardForm(posted(request), card), {}, save, page)


@pair_page
def outcome(request: PageRequest, pair: Pair, card_id: UUID) -> HttpResponse:
    form = OutcomeForm(posted(request), initial={"outcome_status": request.GET.get("status")})
    page = {
        "heading": "Did this Card work?",
        "explanation": "Its author and later readers see what you report.",
        "button": "Send the report",
    }
    return _note_form_page(request, pair, _card(request, card_id), ReactionType.OUTCOME, form, page)


@pair_page
def caveat(request: PageRequest, pair: Pair, card_id: UUID) -> HttpResponse:
    page = {
        "heading": "Add a caveat",
        "explanation": "A limit or a risk that the Card does not mention. It is shown with it.",
        "button": "Add the caveat",
    }
    form = CaveatForm(posted(request))
    return _note_form_page(request, pair, _card(request, card_id), ReactionType.CAVEAT, form, page)


def _card(request: PageRequest, card_id: UUID) -> Card:
    """Find the form's Card. A POST also finds a retracted one, so its text can be given back."""
    card = get_card_or_tombstone(request.pair, card_id)
    if card.retracted_at and request.method != "POST":
        raise Http404
    return card


def _card_form_page(
    request: PageRequest,
    pair: Pair,
    form: CardForm,
    links: dict[str, Any],
    save: Callable[[Draft], HttpResponse],
    page: dict[str, Any],
    *,
    is_new: bool = False,
) -> HttpResponse:
    """Preview or save a Card. Saving pauses once to show new warnings and similar Cards."""

    def send() -> HttpResponse | None:
        draft = check_card(parse(StoreInput, form.arguments() | links))
        personal = privacy_warnings(by_argument(draft.shown))
        too_common = too_common_warnings(draft.given.symptoms)
        warnings = [form.in_own_words(warning) for warning in personal + too_common]
        warnings += name_warnings(draft.given.project) if "project" in form.changed_data else []
        warnings += [FLAGGED] if draft.flagged else []
        preview, wants_preview = unsaved_card(pair, draft, form.card), "preview" in request.POST
        similar = _similar(pair, preview, page.get("about")) if is_new or wants_preview else []
        unseen = [*warnings, *(result.card.id for result in similar if is_new)]
        unseen += [page["newer"].id] if page.get("newer") else []
        seen = fingerprint(sorted(map(str, unseen)))
        if not wants_preview and (not unseen or request.POST.get("seen") == seen):
            return save(draft)
        page.update(card=preview, similar=similar, focus=preview.front, warnings=warnings)
        page.update(seen=seen, held_back=not wants_preview)
        return None

    return _writing_page(request, form, send, page)


def unsaved_card(pair: Pair, draft: Draft, origin: Card) -> Card:
    """The Card as readers would see it."""
    card = Card(
        pair=pair,
        card_type=origin.card_type,
        source_kind=origin.source_kind,
        imported=origin.imported,
        unsourced=not has_source(draft.shown["refs"]),
        by_human=True,
        **draft.shown,
    )
    card.form_fields = dict(stated_back(card))
    return card


def _similar(pair: Pair, card: Card, about: Card | None) -> list[Result]:
    """Find similar Cards, other than the one that is being answered or revised."""
    results = find_similar(pair, card)
    others = [result for result in results if not about or result.card.family != about.family]
    add_badges(pair, [result.card for result in others])
    return others


def _note_form_page(
    request: PageRequest,
    pair: Pair,
    card: Card,
    kind: ReactionType,
    form: WritingForm,
    page: dict[str, Any],
) -> HttpResponse:
    def send() -> HttpResponse | None:
        typed = {name: value for name, value in form.cleaned_data.items() if value}
        given = parse(ReactInput, typed | {"card_id": str(card.id), "reaction_type": kind})
        if "preview" in request.POST:
            shown = given.model_dump(
                include={"reaction_type", "note", "outcome_status", "versions"}
            )
            page["reaction"] = Reaction(pair=pair, by_human=True, **shown)
            return None
        reaction = react_as_human(pair, given).reaction
        messages.success(request, "Thank you. Your note is on the Card.")
        return redirect(f"{card.get_absolute_url()}#note-{reaction.id}")

    experience = experience_of(pair, [card])[card.id]
    page |= {"about": card, "said": experience.failures + experience.caveats}
    return _writing_page(request, form, send, page)


def _writing_page(
    request: PageRequest,
    form: WritingForm,
    send: Callable[[], HttpResponse | None],
    page: dict[str, Any],
) -> HttpResponse:
    """Run a writing form. `send` returns a response, or adds to `page` what to show above it."""
    status = 422 if form.errors else 200
    try:
        if form.is_valid() and (response := send()):
            return response
    except Refusal as refusal:
        status = refusal.status
        form.refuse(refusal)
        page.setdefault("seen", request.POST.get("seen", ""))
    return render(request, "website/write.html", {"form": form, **page}, status=status)


def _show_saved(request: PageRequest, card: Card, message: str) -> HttpResponse:
    if card.hidden_at:
        raise forbidden("Your pair stored this very Card before, and staff have hidden it.")
    messages.success(request, message)
    return redirect(card)
