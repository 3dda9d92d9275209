"""A pair's inbox. Notices hold ids; what they say is looked up when they are read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from cards.access import visible_cards
from cards.models import Card
from core.db import rows_of, writing
from core.prepared import prepared
from pairs.deferred import write_waiting
from pairs.models import Agent, Notice, Pair, Steering
from pairs.sessions import join_session
from pairs.steering import mark_delivered, meant_for
from reactions.access import is_warning, live_reactions
from reactions.models import OutcomeStatus, Reaction, ReactionType

MAX_ITEMS = 50
MAX_NOTICES_READ = 500  # by one call, where groups make room for them
MIN_GROUP = 4
MAX_CARDS_IN_GROUP = 20
Kind = Notice.Kind
_GOOD_NEWS = (Kind.SYNTHESIS, Kind.VERIFIED, Kind.SOLVED)
_UNREAD = "SELECT COUNT(*) FROM pairs_notice WHERE pair_id = %s AND read_at IS NULL"


@dataclass(frozen=True)
class Item:
    notice: Notice
    card: Card | None
    other_card: Card | None  # the answer, synthesis or derived Card
    reaction: Reaction | None
    steering: Steering | None
    folded: list["Item"] = field(default_factory=list)  # the older ones that `grouped` put with it

    @property
    def asks_to_narrow(self) -> bool:
        """Whether the Card was found for a failure that turned out to be another problem."""
        return bool(self.reaction and self.reaction.outcome_status == OutcomeStatus.UNRELATED)

    @property
    def needs_nothing(self) -> bool:
        if self.reaction is None:
            return self.notice.kind in _GOOD_NEWS
        return not (is_warning(self.reaction) or self.asks_to_narrow)


def notices_of(pair: Pair) -> QuerySet[Notice]:
    """The pair's notices, newest first, without those on hidden things or met reminders."""
    cards = visible_cards(pair)
    reported = Reaction.objects.filter(
        pair=pair, card=OuterRef("card_id"), reaction_type=ReactionType.OUTCOME, retracted_at=None
    )
    return Notice.objects.filter(
        Q(card_id=None) | Exists(cards.filter(id=OuterRef("card_id"))),
        Q(other_card_id=None) | Exists(cards.filter(id=OuterRef("other_card_id"))),
        Q(reaction_id=None) | Exists(live_reactions().filter(id=OuterRef("reaction_id"))),
        ~Q(kind=Kind.UNREPORTED_OUTCOME) | ~Exists(reported),
        pair=pair,
    ).order_by("-at", "-id")


def _notices_for(pair: Pair, agent_id: UUID | None) -> QuerySet[Notice]:
    """The pair's notices, without the steering that is for another of its agents."""
    notices = notices_of(pair)
    return notices.filter(meant_for(agent_id, "steering__")) if agent_id else notices


def inbox_count(pair: Pair | None, agent: Agent | None = None) -> int:
    """Count the unread items of a member's inbox, for one of its agents or for its human.

    Every reply has this count, so it must be cheap. Only the newest notices are checked for whether
    they can still be shown, unless most of them cannot. It is above 0 only if there is something to
    read.
    """
    if pair is None or pair.is_guest or (agent and agent.seek_only):
        return 0
    unread: int = rows_of(_UNREAD, [pair.id.hex])[0][0]
    if not unread:
        return 0
    agent_id = agent.id if agent else None
    shown = _shown_among_newest(pair.id, agent_id)
    if unread > MAX_ITEMS > 2 * len(shown):
        return _notices_for(pair, agent_id).filter(read_at=None).count()
    return len(shown) + max(0, unread - MAX_ITEMS)


@prepared
def _shown_among_newest(pair_id: UUID, agent_id: UUID | None) -> QuerySet[Notice, int]:
    unread = Notice.objects.filter(pair=pair_id, read_at=None).order_by("-at", "-id")
    shown = _notices_for(Pair(id=pair_id), agent_id).filter(id=OuterRef("id"))
    newest = Notice.objects.filter(Exists(shown), id__in=unread.values("id")[:MAX_ITEMS])
    return newest.values_list("id", flat=True)


def items_of(notices: QuerySet[Notice]) -> list[Item]:
    """Look up what a slice of `notices_of` is about, in a fixed number of queries."""
    page: Sequence[Notice] = list(notices.select_related("steering__activity", "steering__agent"))
    card_ids = {one for notice in page for one in (notice.card_id, notice.other_card_id) if one}
    cards = Card.objects.select_related("pair").in_bulk(card_ids)
    reaction_ids = [notice.reaction_id for notice in page if notice.reaction_id]
    reactions = Reaction.objects.select_related("pair").in_bulk(reaction_ids)
    return [
        Item(
            notice,
            cards.get(notice.card_id),
            cards.get(notice.other_card_id),
            reactions.get(notice.reaction_id),
            notice.steering,
        )
        for notice in page
    ]


def grouped(items: Sequence[Item]) -> list[Item]:
    """Group the items of one kind that need no action, each group under its first item."""
    quiet = Counter(item.notice.kind for item in items if item.needs_nothing)
    groups: dict[str, tuple[Item, set[Card | None]]] = {}
    shown = []
    for item in items:
        kind = item.notice.kind
        if not item.needs_nothing or quiet[kind] < MIN_GROUP:
            shown.append(item)
        elif kind in groups and len(groups[kind][1] | {item.card}) <= MAX_CARDS_IN_GROUP:
            first, cards = groups[kind]
            first.folded.append(item)
            cards.add(item.card)
        else:
            shown.append(replace(item, folded=[]))
            groups[kind] = shown[-1], {item.card}
    return shown


def read_inbox(agent: Agent, since: datetime | None) -> tuple[list[Item], bool]:
    """Return an agent's inbox items and whether more wait, and mark those items as read.

    With `since` the items come oldest first and one by one, so that the last one's time asks for
    the next page. Without it they are grouped and the unread come first, so that each call gets
    further.
    """
    notices = _notices_for(agent.pair, agent.id)
    with writing():
        write_waiting(agent.pair)  # a read leaves a reminder
        session = join_session(agent)
        if since is not None:
            items = items_of(notices.filter(at__gte=since).reverse()[: MAX_ITEMS + 1])
            more = len(items) > MAX_ITEMS
        else:
            unread = items_of(notices.filter(read_at=None)[: MAX_NOTICES_READ + 1])
            items = grouped(unread[:MAX_NOTICES_READ])
            more = len(items) > MAX_ITEMS or len(unread) > MAX_NOTICES_READ
            if not more and len(items) < MAX_ITEMS:
                again = notices.filter(read_in=session, steering=None)
                again = again.order_by("-read_at", "-at", "-id")
                items += grouped(items_of(again[: MAX_ITEMS - len(items)]))
        shown = items[:MAX_ITEMS]
        ids = [one.notice.id for item in shown for one in (item, *item.folded)]
        newly_read = Notice.objects.filter(id__in=ids, read_at=None)
        newly_read.update(read_at=timezone.now(), read_in=session)
        mark_delivered([item.steering for item in shown if item.steering], session)
        if since is None and not more:
            _drop_from_count(agent.pair)
    return shown, more


def _drop_from_count(pair: Pair) -> None:
    """Mark as read the old notices that cannot be shown, but that `inbox_count` would count."""
    unread = Notice.objects.filter(pair=pair, read_at=None).order_by("-at", "-id")
    unchecked = unread.filter(id__in=unread.values("id")[MAX_ITEMS:], steering=None)
    unchecked.update(read_at=timezone.now())
