"""An agent's seek: from its envelope to Cards, logged in its session."""

from dataclasses import dataclass
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import AfterValidator, Field

from cards.access import get_card
from cards.inputs import card_id_in
from cards.models import Card, CardType
from cards.search import Query, search
from core.errors import Refusal, not_found
from core.inputs import Input
from pairs.deferred import record_later
from pairs.inputs import Envelope, Tags
from pairs.models import Activity, Agent, Session
from pairs.sessions import session_for

DEFAULT_LIMIT = 10
MAX_LIMIT = 50


def _clamp(limit: float) -> int:
    return int(min(max(limit, 1), MAX_LIMIT))


class SeekInput(Input):
    envelope: Envelope
    limit: Annotated[float, AfterValidator(_clamp)] = Field(DEFAULT_LIMIT, allow_inf_nan=False)
    scope: Literal["all", "own_first", "own"] = "all"
    card_type: list[CardType] = []
    tags: Tags = Field([], description="Filter: any of these")
    verified_only: bool = False
    session_id: UUID | None = None


@dataclass(frozen=True)
class Found:
    cards: list[Card]
    by_id: bool


def seek(agent: Agent | None, given: SeekInput) -> Found:
    """It writes nothing itself. A caller with no credential, or a seek-only one, is not logged."""
    if (agent is None or agent.seek_only) and given.session_id:
        raise not_found("session", "session_id")
    if agent is None and given.scope == "own":
        message = "`scope` own needs a credential; send your token, or seek with scope all."
        raise Refusal(401, "credential_required", message, field="scope")
    reader = agent.pair if agent else None
    logged = None if agent is None or agent.seek_only else agent
    session = session_for(logged, given.session_id) if logged else None

    if card_id := card_id_in(given.envelope.focus):
        card = get_card(reader, card_id, "envelope.focus")
        if logged and session:
            reminds = card.pair_id != logged.pair_id and not card.is_question
            record_later(logged, session, Activity.Kind.READ, card_id=card.id, reminds=reminds)
        return Found([card], by_id=True)

    cards = search(reader, _query(given, session))
    if logged and session:
        envelope, results = given.envelope.to_keep(), [str(card.id) for card in cards]
        record_later(logged, session, Activity.Kind.SEEK, envelope=envelope, results=results)
    return Found(cards, by_id=False)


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
    )


def _context_of(envelope: dict[str, Any]) -> list[str]:
    artifacts = ["\n".join(one.values()) for one in envelope.get("recent_artifacts", [])]
    return [*artifacts, *envelope.get("memory_slice", [])]
