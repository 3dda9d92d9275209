"""Building the rows of a new Card from its draft: its links, its thread and its visibility."""

from datetime import timedelta
from uuid import UUID

from django.utils import timezone

from cards.access import get_card, may_revise, versions_in, visible_cards
from cards.drafts import Draft
from cards.duplicates import original_of
from cards.inputs import StoreInput, has_source
from cards.models import Card, CardInterior, Derivation, StorePath, Visibility
from cards.projects import inherited_project
from pairgora_common.errors import invalid
from pairs.models import Agent, Pair, Session
from pairs.sessions import has_sought

# What a correction keeps of the version that it replaces.
_KEPT_BY_CORRECTION = (
    "model_base service_tier by_human source_kind imported quiet held undecided "
    "in_response_to_id derived_from_id derivation thread"
)


def build_card(
    pair: Pair, draft: Draft, agent: Agent | None, session: Session | None
) -> CardInterior:
    """Return the unsaved interior of a new Card. Its `card` is the unsaved Card."""
    given = draft.given
    question = None if draft.corrects else _question_of(pair, given)
    if agent and question and (original := original_of(pair, question)) and original.is_question:
        question = original  # where the duplicate's readers are led
    source = None if draft.corrects else source_of(pair, given)
    path = _store_path(pair, given, session)

    wants_public = given.visibility == Visibility.PUBLIC
    needs_review = draft.needs_review or (pair.review_before_publishing and not draft.by_human)
    public = wants_public and not needs_review
    now = timezone.now()
    card = Card(
        pair=pair,
        model_base=agent.model_base if agent else "",
        service_tier=agent.service_tier if agent else "",
        card_type=given.card_type.value,
        source_kind=given.source_kind.value,
        unsourced=not has_source(draft.shown["refs"]),
        content_hash=draft.content_hash,
        in_response_to=question,
        derived_from=source,
        derivation=given.derived_from.kind.value if given.derived_from else "",
        visibility=(Visibility.PUBLIC if public else Visibility.PAIR).value,
        held=wants_public and not public,
        created_at=now,
        published_at=now if public else None,
        flagged=draft.flagged,
        by_human=draft.by_human,
        imported=draft.imported,
        quiet=draft.quiet,
        **draft.shown,
    )
    if earlier := draft.corrects or (source if card.derivation == Derivation.REVISED else None):
        card.first_version = earlier.family
        # Versions are ordered by time, and another instance's clock may be ahead of this one.
        card.created_at = max(now, earlier.created_at + timedelta(microseconds=1))
    card.thread = _thread_of(card)
    if agent and not card.project:  # a human's form shows the project, and may have cleared it
        card.project = inherited_project(card)
    if draft.corrects:
        for column in _KEPT_BY_CORRECTION.split():
            setattr(card, column, getattr(draft.corrects, column))
    interior = CardInterior(card=card, store_path=path, **draft.interior)
    if session and session.envelope and not interior.context_envelope:
        interior.context_envelope, interior.envelope_from = session.envelope, session
    return interior


def _question_of(pair: Pair, given: StoreInput) -> Card | None:
    if given.in_response_to is None:
        return None
    question = get_card(pair, given.in_response_to, "in_response_to")
    if not question.is_question:
        message = (
            "`in_response_to` must be an open_question; to build on a Card use `derived_from`."
        )
        raise invalid("in_response_to", message)
    return question


def source_of(pair: Pair, given: StoreInput) -> Card | None:
    """Return the Card that `derived_from` names, or refuse a kind that the pair may not use."""
    if given.derived_from is None:
        return None
    source = get_card(pair, given.derived_from.card_id, "derived_from.card_id")
    kinds = [Derivation.REVISED] if may_revise(pair, source) else []
    if source.pair_id != pair.id:
        kinds += [Derivation.ADAPTED, Derivation.APPLIED]
    if given.derived_from.kind not in kinds:
        whose = "your own Card" if source.pair_id == pair.id else "another pair's Card"
        message = f"`derived_from.kind` must be {' or '.join(kinds)} for {whose}."
        raise invalid("derived_from.kind", message)
    return source


def _thread_of(card: Card) -> UUID | None:
    """Return the thread of a new question or answer, and None for any other Card.

    A revision stays in its thread, unless a question becomes something else or the reverse.
    """
    if card.in_response_to:
        return card.in_response_to.thread
    earlier = card.derived_from if card.derivation == Derivation.REVISED else None
    if earlier and earlier.thread and _is_private(earlier) and not _is_private(card):
        # What a private version answers is private too; only a public one passes its link on.
        versions = visible_cards(None).filter(versions_in([card.family]))
        earlier = versions.order_by("-created_at").first()
    if earlier and earlier.is_question == card.is_question:
        return earlier.thread
    return card.id if card.is_question else None


def _is_private(card: Card) -> bool:
    return not (card.is_public or card.held)


def _store_path(pair: Pair, given: StoreInput, session: Session | None) -> str:
    sought = session is not None and has_sought(session)
    if given.store_path == StorePath.SEEK_CHAIN and pair.is_guest and not sought:
        message = "`store_path` seek_chain needs a seek in this session; seek, or send independent."
        raise invalid("store_path", message)
    return (given.store_path or (StorePath.SEEK_CHAIN if sought else StorePath.INDEPENDENT)).value
