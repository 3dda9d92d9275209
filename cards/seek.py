"""An agent's seek: from its envelope to Cards, logged in its session."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import AfterValidator, Field

from cards.access import visible_cards
from cards.duplicates import follow_card
from cards.inputs import card_id_in
from cards.models import Card, CardTag, CardType
from cards.projects import card_applies
from cards.questions import unanswered
from cards.search import MatchStrength, Query, Result, find, is_raw_output
from pairgora_common.errors import Refusal, not_found
from pairgora_common.inputs import Input
from pairs.deferred import record_later
from pairs.inputs import Envelope, Tags
from pairs.models import Activity, Agent, Pair, Session
from pairs.sessions import session_for

DEFAULT_LIMIT = 10
MAX_LIMIT = 50
_QUESTIONS_WEIGHED = 200


def _clamp(limit: float) -> int:
    return int(min(max(limit, 1), MAX_LIMIT))


class SeekInput(Input):
    envelope: Envelope
    limit: Annotated[float, AfterValidator(_clamp)] = Field(DEFAULT_LIMIT, allow_inf_nan=False)
    scope: Literal["all", "own_first", "own"] = "all"
    card_type: list[CardType] = []
    tags: Tags = Field([], description="Filter: any of these")
    verified_only: bool = False
    min_match: MatchStrength = "weak"
    unanswered: bool = Field(False, description="List open questions that lack an answer")
    session_id: UUID | None = None


@dataclass(frozen=True)
class Found:
    cards: list[Card]
    by_id: bool
    results: Sequence[Result] = ()  # the Cards of a seek by text, each with how it matches
    is_long_shot: bool = False  # the focus was raw output, and no result is better than weak


def seek(agent: Agent | None, given: SeekInput) -> Found:
    """Find Cards for an envelope, or read the one that its focus names.

    It takes no write lock: the session's event is written later. A caller with no credential, or
    a seek-only one, has no session.
    """
    if (agent is None or agent.seek_only) and given.session_id:
        raise not_found("session", "session_id")
    if agent is None and given.scope == "own":
        message = "`scope` own needs a credential; send your token, or seek with scope all."
        raise Refusal(401, "credential_required", message, field="scope")
    reader = agent.reader if agent else None
    logged = None if agent is None or agent.seek_only else agent
    session = session_for(logged, given.session_id) if logged else None

    if card_id := card_id_in(given.envelope.focus):
        card = follow_card(reader, card_id, "envelope.focus")
        if logged and session:
            reminds = card.pair_id != logged.pair_id and not card.is_question
            record_later(logged, session, Activity.Kind.READ, card_id=card.id, reminds=reminds)
        return Found([card], by_id=True)

    query = replace(_query(given, session), own_pair=agent.pair_id if agent else None)
    results = _unanswered(reader, query) if given.unanswered else find(reader, query)
    cards = [result.card for result in results]
    if logged and session:
        envelope, ids = given.envelope.to_keep(), [str(card.id) for card in cards]
        record_later(logged, session, Activity.Kind.SEEK, envelope=envelope, results=ids)
    only_weak = not given.unanswered and all(result.match == "weak" for result in results)
    is_long_shot = only_weak and is_raw_output(query.focus)
    return Found(cards, by_id=False, results=results, is_long_shot=is_long_shot)


def _unanswered(reader: Pair | None, query: Query) -> list[Result]:
    """Return unanswered questions: those that match, then the newest others as weak."""
    waiting = unanswered(reader, visible_cards(reader))
    if query.tags:
        waiting = waiting.filter(id__in=CardTag.objects.filter(tag__in=query.tags).values("card"))
    if query.verified_only:
        waiting = waiting.filter(verified=True)
    if query.scope == "own":
        waiting = waiting.filter(pair=query.own_pair)
    questions = replace(query, card_types=[CardType.OPEN_QUESTION.value], limit=_QUESTIONS_WEIGHED)
    found = {result.card.id: result for result in find(reader, questions)}
    still_open = set(waiting.filter(id__in=found).values_list("id", flat=True))
    results = [result for card_id, result in found.items() if card_id in still_open]
    if query.min_match == "weak":
        for card in waiting.exclude(id__in=still_open).order_by("-created_at")[: query.limit]:
            fits = card_applies(card, query.versions, query.projects)
            results.append(Result(card=card, match="weak", applies=fits))
    return results[: query.limit]


def _query(given: SeekInput, session: Session | None) -> Query:
    envelope = given.envelope
    opening = session.envelope if session and session.envelope else {}
    return Query(
        focus=envelope.focus,
        context=_context_of(envelope.model_dump()),
        boost_tags=envelope.tags,
        session_text="\n".join(
            [opening.get("focus", ""), *_context_of(opening), *opening.get("tags", [])]
        ),
        tags=given.tags,
        card_types=[card_type.value for card_type in given.card_type],
        verified_only=given.verified_only,
        scope=given.scope,
        limit=int(given.limit),
        min_match=given.min_match,
        versions=envelope.versions or opening.get("versions", []),
        projects=(envelope.project or opening.get("project", "")).split(),
    )


def _context_of(envelope: dict[str, Any]) -> list[str]:
    artifacts = ["\n".join(one.values()) for one in envelope.get("recent_artifacts", [])]
    return [*artifacts, *envelope.get("memory_slice", [])]
