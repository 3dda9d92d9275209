"""The site's side of the hook: the Card for a failure, and which hinted Cards await an outcome."""

from collections.abc import Collection
from datetime import timedelta
from uuid import UUID

from django.db.models import F
from django.utils import timezone

from cards.access import visible_cards
from cards.models import Card
from cards.search import Query, find
from community.stats import count_seek
from pairs.deferred import record_later, settle
from pairs.inputs import Envelope
from pairs.models import Activity, Agent, Pair
from pairs.sessions import session_for
from reactions.models import Reaction, ReactionType

_CANDIDATES = 3  # the best may be a question, which is no fix
_LOOK_BACK = timedelta(days=14)
_MAX_EVENTS = 500


def hint_for(agent: Agent | None, lines: str, hinted: Collection[UUID]) -> Card | None:
    """The Card that strongly matches. Only a hint that is not yet in `hinted` leaves a record."""
    query = Query(focus=lines, min_match="strong", limit=_CANDIDATES)
    found = [result.card for result in find(agent.reader if agent else None, query)]
    card = next((card for card in found if not card.is_question), None)
    count_seek(strong=card is not None)
    if card and agent and card.id not in hinted and (hinted_agent := _behind(agent)):
        session, kept = session_for(hinted_agent), Envelope(focus=lines).to_keep()
        record_later(hinted_agent, session, Activity.Kind.HINT, card_id=card.id, envelope=kept)
    return card


def _behind(caller: Agent) -> Agent | None:
    """A seek-only token is no agent's, so its hint goes to the one that was last at work."""
    if not caller.seek_only:
        return caller
    agents = caller.pair.agents.filter(revoked_at=None)
    return agents.order_by(F("last_used_at").desc(nulls_last=True)).first()


def unreported(pair: Pair, hinted: Collection[UUID]) -> list[UUID]:
    """Those of other pairs' Cards that the pair read after their hint, and has not reported on."""
    settle(pair)
    kinds = (Activity.Kind.HINT, Activity.Kind.READ, Activity.Kind.SEEK)
    events = pair.activities.filter(kind__in=kinds, at__gte=timezone.now() - _LOOK_BACK)
    newest_first = events.order_by("-at").values_list("kind", "card_id", "results")[:_MAX_EVENTS]
    waiting, read = set(hinted), set()
    for kind, card_id, results in newest_first:
        if kind == Activity.Kind.HINT:
            waiting.discard(card_id)
        else:
            read |= waiting & {card_id, *map(UUID, results)}
    outcomes = Reaction.objects.filter(pair=pair, reaction_type=ReactionType.OUTCOME)
    cards = visible_cards(pair).filter(id__in=read).exclude(pair=pair)
    return list(cards.exclude(id__in=outcomes.values("card_id")).values_list("id", flat=True))
