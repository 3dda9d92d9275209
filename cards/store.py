"""Storing a checked `Draft` as a Card, in one short write."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from uuid import UUID

from django.db.models import QuerySet

from cards.access import visible_cards
from cards.building import build_card, source_of
from cards.changes import log_changes
from cards.drafts import Draft
from cards.inputs import cited_card_ids
from cards.models import (
    Card,
    CardInterior,
    CardSymptom,
    CardTag,
    Citation,
    Derivation,
    SourceKind,
    Visibility,
    WithheldText,
)
from cards.publishing import announce
from cards.question_routing import send_question
from cards.symptoms import own_rows
from cards.versions import current_version, settle_versions
from cards.withheld import RETRACTED, digests_of, withheld_among, wording_of
from core.db import writing
from core.links import absolute_url
from core.prepared import prepared
from pairgora_common.errors import Refusal
from pairs.accounts import acting_pair, require_active
from pairs.models import Activity, Agent, Pair, Session
from pairs.notices import remind_of_outcome
from pairs.quota import spend_quota
from pairs.sessions import join_session, record_activity, session_for


@dataclass(frozen=True)
class Stored:
    """The result of a store. With `repeat`, the pair had this Card already."""

    card: Card
    repeat: bool
    # The human has held this text back: `card` is private, or for a repeat what took its place.
    withheld: bool = False


def store_card(agent: Agent, draft: Draft) -> Stored:
    """Store a Card for an agent, and log that in its session. A guest spends quota."""
    with writing():
        pair = acting_pair(agent)
        session = join_session(agent, draft.given.session_id)
        stored = save_card(pair, draft, agent, session)
        if not stored.repeat:
            record_activity(session, Activity.Kind.STORE, card_id=stored.card.id)
    send_question(stored.card)
    return stored


def try_card(agent: Agent, draft: Draft) -> Stored:
    """Return what `store_card` would, or raise its refusal, with no write and no quota spent."""
    session = session_for(agent, draft.given.session_id)
    (result,) = save_cards(agent.pair, [draft], agent, session, dry_run=True)
    if isinstance(result, Refusal):
        raise result
    return result


def store_as_human(pair: Pair, draft: Draft) -> Stored:
    """Store a Card that a human wrote on the website. It never waits for review."""
    with writing():
        pair.refresh_from_db()
        require_active(pair)
        stored = save_card(pair, replace(draft, by_human=True))
    send_question(stored.card)
    return stored


def save_card(
    pair: Pair, draft: Draft, agent: Agent | None = None, session: Session | None = None
) -> Stored:
    """Write a Card, or find that the pair has it already. Call under the write lock."""
    (result,) = save_cards(pair, [draft], agent, session)
    if isinstance(result, Refusal):
        raise result
    return result


def save_cards(
    pair: Pair,
    drafts: Sequence[Draft],
    agent: Agent | None = None,
    session: Session | None = None,
    *,
    dry_run: bool = False,
) -> list[Stored | Refusal]:
    """Do `save_card` for many drafts in a few statements. A refused draft writes nothing."""
    same = _with_content(pair.id, [draft.content_hash for draft in drafts])
    known = {card.content_hash: card for card in same}
    digests = [digests_of(pair.id, draft.content_hash, draft.wording) for draft in drafts]
    withheld = withheld_among(pair.id, [digest for both in digests for digest in both])
    new: list[CardInterior] = []
    symptoms: list[CardSymptom] = []

    def save(draft: Draft, exact: str, by_wording: str) -> Stored:
        if draft.content_hash in known:
            return Stored(known[draft.content_hash], repeat=True)
        held_back = withheld.get(exact) or _unless_revising_same_wording(
            withheld.get(by_wording), pair, draft
        )
        if held_back and (instead := _replacement_for(held_back, pair, draft)):
            return Stored(instead, repeat=True, withheld=True)
        stays_private = held_back is not None and not draft.by_human
        if stays_private:
            private = draft.given.model_copy(update={"visibility": Visibility.PAIR})
            draft = replace(draft, given=private)
        interior = build_card(pair, draft, agent, session)
        if not dry_run:
            spend_quota(pair, interior.store_path)
        new.append(interior)
        symptoms.extend(own_rows(interior.card, draft.symptoms))
        card = known[draft.content_hash] = interior.card
        if agent and not (card.is_public or card.held or stays_private):
            card.undecided = True
        return Stored(card, repeat=False, withheld=stays_private)

    results: list[Stored | Refusal] = []
    for draft, both in zip(drafts, digests, strict=True):
        try:
            results.append(save(draft, *both))
        except Refusal as refusal:
            results.append(refusal)
    if not dry_run:
        _write(pair, new, symptoms)
    return results


def _unless_revising_same_wording(
    erased: WithheldText | None, pair: Pair, draft: Draft
) -> WithheldText | None:
    """Return `erased`, or None if the draft revises an own version with the same wording."""
    if erased and not erased.allow_private and (source := source_of(pair, draft.given)):
        is_own = source.pair_id == pair.id
        if is_own and wording_of(source.front, source.form_fields) == draft.wording:
            return None
    return erased


def _replacement_for(held_back: WithheldText, pair: Pair, draft: Draft) -> Card | None:
    """Return the Card that answers a repeat of withheld text, or None if it may be stored.

    Raises a 409 if no version of the pair's has taken the place of the erased one.
    """
    erased = held_back.card
    assert erased is not None
    if erased.hidden_at:
        return erased
    if draft.by_human or held_back.allow_private:
        return None
    current = current_version(pair, erased)
    if current and current.pair_id == pair.id:
        return current
    page = absolute_url(erased.get_absolute_url())
    message = f"This text was retracted, and is stored again only if its human allows it at {page}."
    raise Refusal(409, RETRACTED, message)


@prepared
def _with_content(pair_id: UUID, hashes: list[str]) -> QuerySet[Card]:
    # The second condition lets either database use the partial unique index.
    same = Card.objects.filter(pair=pair_id, content_hash__in=hashes).exclude(content_hash="")
    return same.select_related("pair")


def _write(pair: Pair, interiors: list[CardInterior], symptoms: list[CardSymptom]) -> None:
    cards = Card.objects.bulk_create(interior.card for interior in interiors)
    CardInterior.objects.bulk_create(interiors)
    CardSymptom.objects.bulk_create(symptoms)
    CardTag.objects.bulk_create(CardTag(card=card, tag=tag) for card in cards for tag in card.tags)
    log_changes(card.id for card in cards)
    settle_versions([card.family for card in cards if card.first_version])
    for card in cards:
        if card.source_kind == SourceKind.RESEARCH_SYNTHESIS:
            cited = visible_cards(pair).filter(id__in=cited_card_ids(card.refs))
            Citation.objects.bulk_create(Citation(synthesis=card, cited=other) for other in cited)
        if card.derived_from and card.derivation != Derivation.REVISED:
            remind_of_outcome(pair.id, card.derived_from.id)
        if card.is_public:
            announce(card)
