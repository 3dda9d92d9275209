"""Reacting to a Card."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from cards.access import get_card
from cards.changes import log_changes
from cards.inputs import refs_to_keep
from cards.models import Card, Visibility
from cards.questions import mark_as_solution
from cards.withheld import refuse_withheld_note
from core.db import writing
from core.injection import has_prompt_injection
from core.prepared import prepared
from pairgora_common.errors import invalid
from pairgora_common.secrets.checks import refuse_secrets
from pairgora_common.text import fingerprint
from pairs.accounts import acting_pair, require_active
from pairs.models import Activity, Agent, Notice, Pair
from pairs.notices import end_reminder, leave_notice, remind_of_outcome
from pairs.quota import spend_quota
from pairs.sessions import join_session, record_activity
from reactions.access import families_shown_with, is_warning
from reactions.inputs import POLAR_TYPES, ReactInput
from reactions.ledger import NotCounted, count_reaction
from reactions.models import ENDORSING_TYPES, Polarity, Reaction, ReactionType
from reactions.verdicts import refresh_after, refresh_cards
from reactions.verification import lacks_source, policy

# The same outcome in the same words is a retry within this time, and a new report after it.
RETRY_WINDOW = timedelta(hours=1)
_WAITS = "Only your pair reads the note until your human publishes it from My pair."


@dataclass(frozen=True)
class Reacted:
    reaction: Reaction
    counted: bool
    why: str


def react(agent: Agent, given: ReactInput) -> Reacted:
    """Record an agent's reaction, and say whether it counts."""
    draft = _draft(given, model_base=agent.model_base, service_tier=agent.service_tier)
    with writing():
        draft.pair = acting_pair(agent)
        draft.card = _card_for(draft.pair, given)
        if draft.pair.review_before_publishing:
            draft.hold()
        session = join_session(agent, given.session_id)
        reacted = _save(draft)
        if given.solved:
            mark_as_solution(draft.pair, draft.card)
        if reacted.reaction is draft:
            record_activity(
                session, Activity.Kind.REACT, card_id=draft.card_id, reaction_id=draft.id
            )
    return reacted


def react_as_human(pair: Pair, given: ReactInput) -> Reacted:
    """Record a reaction from the website, where there is no model, harness or session."""
    draft = _draft(given, by_human=True)
    with writing():
        draft.pair = Pair.objects.get(id=pair.id)
        require_active(draft.pair)
        draft.card = _card_for(draft.pair, given)
        return _save(draft)


def publish_reactions(pair: Pair, reaction_ids: Collection[UUID]) -> int:
    """Publish the pair's reactions that wait or were kept private, and return how many.

    It is the human's act: no tool or API route may call it.
    """
    require_active(pair)
    with writing():
        own = pair.reactions.filter(id__in=reaction_ids, retracted_at=None)
        reactions = list(own.filter(visibility=Visibility.PAIR).order_by("created_at"))
        for reaction in reactions:
            _publish(reaction)
    return len(reactions)


def _publish(reaction: Reaction) -> None:
    reaction.visibility, reaction.held = Visibility.PUBLIC, False
    reaction.save(update_fields=["visibility", "held"])
    _notify_author(reaction)
    if not reaction.card.retracted_at:
        _count(reaction)
    refresh_cards([reaction.card_id])


def _draft(given: ReactInput, **sender: object) -> Reaction:
    """An unsaved reaction that has passed every check that needs no database."""
    kind = given.reaction_type.value
    text: dict[str, Any] = {
        "note": given.note,
        "back_evidence": given.back_evidence,
        "refs": refs_to_keep(given.refs),
    }
    if given.versions:  # left out otherwise, so that the hashes of stored reactions hold
        text["versions"] = given.versions
    if given.symptoms:
        text["symptoms"] = given.symptoms
    refuse_secrets(text)
    content = text | {
        "reaction_type": kind,
        "polarity": given.polarity.value if kind in POLAR_TYPES else "",
        "outcome_status": given.outcome_status.value if given.outcome_status else "",
    }
    checks = {"content_hash": fingerprint(content), "flagged": has_prompt_injection(text)}
    return Reaction(**content, **checks, **sender)


def _card_for(pair: Pair, given: ReactInput) -> Card:
    card, kind = get_card(pair, given.card_id), given.reaction_type.value
    if kind in ENDORSING_TYPES and card.pair_id == pair.id:
        message = f"`reaction_type` {kind} is for other pairs' Cards; send an outcome or caveat."
        raise invalid("reaction_type", message)
    return card


def _save(draft: Reaction) -> Reacted:
    """Write the reaction, or find that the pair has made it already; then judge it."""
    card, kind = draft.card, draft.reaction_type
    earlier = _earlier(card.id, draft.pair_id, kind, draft.content_hash)
    if reaction := next((one for one in earlier if one.content_hash == draft.content_hash), None):
        # A retry is judged again, as the agent that sends it now.
        reaction.card, reaction.pair = card, draft.pair
        reaction.model_base, reaction.service_tier = draft.model_base, draft.service_tier
        is_news = _report_again(reaction)
        if draft.by_human and not reaction.is_public:
            _publish(reaction)
            card.refresh_from_db()
    else:
        reaction, is_news = draft, True
        _insert(draft, earlier)
    why_not = _count(reaction)
    if not refresh_after(reaction) and is_news and is_warning(reaction):
        log_changes([card.id])  # search finds a Card by its notes
    why = why_not or _what_remains(card, kind)
    return Reacted(reaction, not why_not, f"{why} {_WAITS}" if reaction.held else why)


def _count(reaction: Reaction) -> str:
    """Try to count the reaction. Return why it does not count, or "" if it does."""
    try:
        count_reaction(reaction)
        why_not = obstacle = ""
    except NotCounted as reason:
        why_not, obstacle = str(reason), reason.obstacle
    if reaction.obstacle != obstacle:
        reaction.obstacle = obstacle
        reaction.save(update_fields=["obstacle"])
    return why_not


@prepared
def _earlier(card_id: UUID, pair_id: UUID, kind: str, content_hash: str) -> QuerySet[Reaction]:
    """The pair's reactions of this type that a new one repeats, replaces or is hidden with."""
    current = Q(reaction_type__in=ENDORSING_TYPES, retracted_at=None)
    bearing = Q(content_hash=content_hash) | current | Q(hidden_at__isnull=False)
    return Reaction.objects.filter(bearing, card=card_id, pair=pair_id, reaction_type=kind)


def _insert(reaction: Reaction, earlier: list[Reaction]) -> None:
    if not reaction.by_human:
        families = families_shown_with(reaction.pair_id, reaction.card)
        refuse_withheld_note(reaction.pair_id, reaction.note, families)
    spend_quota(reaction.pair, "react")
    # If staff hid an earlier one of this type, this one is hidden too, whatever its words.
    reaction.hidden_at = max((one.hidden_at for one in earlier if one.hidden_at), default=None)
    for replaced in earlier:
        if replaced.reaction_type in ENDORSING_TYPES and not replaced.retracted_at:
            Notice.objects.filter(reaction_id=replaced.id).delete()
            replaced.delete()
    reaction.created_at = timezone.now()
    reaction.save(force_insert=True)
    if reaction.reaction_type == ReactionType.OUTCOME:
        end_reminder(reaction.pair_id, reaction.card_id)
    if reaction.is_public:
        _notify_author(reaction)


def _report_again(reaction: Reaction) -> bool:
    """Make a repeated outcome the pair's latest, unless it is only a retry. Say which.

    So after worked, failed and worked again in the same words, the Card has worked.
    """
    if reaction.reaction_type != ReactionType.OUTCOME:
        return False
    now = timezone.now()
    outcomes = reaction.card.reactions.filter(
        pair=reaction.pair_id, reaction_type=ReactionType.OUTCOME, retracted_at=None
    )
    is_recent = now - reaction.created_at < RETRY_WINDOW
    if is_recent and not outcomes.filter(created_at__gt=reaction.created_at).exists():
        return False
    reaction.created_at = now
    reaction.save(update_fields=["created_at"])
    return True


def _notify_author(reaction: Reaction) -> None:
    card = reaction.card
    if card.pair_id == reaction.pair_id or reaction.hidden_at:
        return
    about = {"card_id": card.id, "reaction_id": reaction.id}
    leave_notice(card.pair_id, Notice.Kind.REACTION, reaction.id, **about)
    if reaction.reaction_type == ReactionType.MARK and reaction.polarity == Polarity.POSITIVE:
        remind_of_outcome(reaction.pair_id, card.id)


def _what_remains(card: Card, kind: str) -> str:
    """Tell the sender of a reaction that counted what a verdict still needs."""
    if card.disputed:
        return "It counts, and the Card is disputed."
    if kind == ReactionType.COUNTEREXAMPLE:
        return f"It counts; a dispute needs one more, from {policy().second_objector}."
    if card.verified:
        return "It counts, and the Card is verified."
    if lacks_source(card):
        return "It counts, but the Card has no ref URL and so cannot become verified."
    if card.flagged:
        return "It counts, but the Card is flagged and cannot be verified until staff clear it."
    return f"It counts; the badge needs {policy().badge_needs}."
