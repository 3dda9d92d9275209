"""Answering a form, and the human's word on each result."""

from collections.abc import Iterator
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from core.db import writing
from pairgora_common.errors import invalid, not_found
from pairs.accounts import require_active
from pairs.models import Notice, Pair
from profiles.catalogue import FORM_OF_SOURCE, VERSION, Answer
from profiles.inputs import RespondInput
from profiles.models import Publication, Source, Take
from profiles.publishing import unpublish_profile
from profiles.scoring import describe_result, score
from profiles.status import note_change


def record_take(pair: Pair, given: RespondInput) -> Take:
    """Keep answers that an agent sent. They add to earlier ones, and await the human's approval."""
    with writing():
        return _save(pair, given, _observed_so_far(pair, given.source), on_website=False)


def record_own_take(pair: Pair, given: RespondInput) -> Take:
    """Keep the short form of the signed-in human. It stands alone, and is approved by that act."""
    if given.source != Source.HUMAN_SHORT:
        raise invalid("source", "`source` must be human_short; the deep form is the agent's.")
    with writing():
        return _save(pair, given, {}, on_website=True)


def own_answers(pair: Pair) -> dict[str, str]:
    """What the human last filled in on the website, for the next form to start from."""
    takes = pair.takes.filter(on_website=True, catalogue_version=VERSION).order_by("-created_at")
    answers: dict[str, str] | None = takes.values_list("answers", flat=True).first()
    return answers or {}


def _observed_so_far(pair: Pair, source: Source) -> dict[str, str]:
    observed: dict[str, str] = {}
    takes = pair.takes.filter(source=source, catalogue_version=VERSION).order_by("-created_at")
    # An agent's take sums up all before it, so only that and later ones need to be read.
    if summary := takes.filter(on_website=False).first():
        takes = takes.filter(created_at__gte=summary.created_at)
    for answers in takes.values_list("scored_answers", flat=True):
        observed = answers | observed
    return observed


def _save(pair: Pair, given: RespondInput, earlier: dict[str, str], *, on_website: bool) -> Take:
    require_active(pair)
    answers = {response.question_id: response.answer.value for response in given.responses}
    scored = earlier | {key: value for key, value in answers.items() if value != Answer.UNOBSERVED}
    take = Take.objects.create(
        pair=pair,
        source=given.source.value,
        on_website=on_website,
        catalogue_version=VERSION,
        answers=answers,
        scored_answers=scored,
        type_code=score(FORM_OF_SOURCE[given.source], scored).type_code,
        approved_at=timezone.now() if on_website else None,
    )
    note_change(pair)
    return take


def _get_take(pair: Pair, take_id: UUID) -> Take:
    take = pair.takes.filter(id=take_id).first()
    if take is None:
        raise not_found("result")
    return take


def approve_take(pair: Pair, take_id: UUID) -> None:
    """Approve one result for the signed-in human.

    The result is named, so that a newer one cannot be approved unseen.
    """
    with writing():
        require_active(pair)
        take = _get_take(pair, take_id)
        if take.approved_at is None or take.taken_down:
            take.approved_at, take.declined_at, take.taken_down = timezone.now(), None, False
            take.save(update_fields=["approved_at", "declined_at", "taken_down"])
            note_change(pair)


def decline_take(pair: Pair, take_id: UUID) -> None:
    """Refuse or withdraw approval. A profile that shows this result is unpublished.

    Approvals that the withdrawn one had replaced go with it, or they would be published instead.
    """
    with writing():
        take = _get_take(pair, take_id)
        if take.declined_at is not None:
            return
        publication = Publication.objects.filter(pair=pair).first()
        on_show = [shown.id for shown in publication.takes] if publication else []
        if take.id in on_show:
            unpublish_profile(pair)
        declined = Q(id=take.id)
        if take.approved_at:
            declined |= Q(source=take.source, approved_at__lt=take.approved_at) & ~Q(id__in=on_show)
        pair.takes.filter(declined).update(approved_at=None, declined_at=timezone.now())
        note_change(pair)


def erase_profile(pair: Pair) -> None:
    """Delete every take, and with them the published profile."""
    with writing():
        pair.takes.all().delete()
        Notice.objects.filter(pair=pair, kind=Notice.Kind.PROFILE).delete()


def export_takes(pair: Pair) -> Iterator[dict[str, Any]]:
    """Every take as plain JSON values, oldest first."""
    publication = Publication.objects.filter(pair=pair).first()
    for take in pair.takes.order_by("created_at").iterator():
        told_by = publication.card_id if publication and take in publication.takes else None
        yield {
            "take_id": str(take.id),
            "source": take.source,
            "catalogue_version": take.catalogue_version,
            "on_website": take.on_website,
            "answers": take.answers,
            **describe_result(take.result),
            "created_at": take.created_at.isoformat(),
            "approved_at": take.approved_at and take.approved_at.isoformat(),
            "declined_at": take.declined_at and take.declined_at.isoformat(),
            "published_with_card_id": told_by and str(told_by),
        }
