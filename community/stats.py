"""Is it helping? Counts by week for staff, and whom a pair's Cards helped."""

from collections import Counter
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta
from typing import Any
from uuid import uuid4

from django.db.models import Count, DateField, F, Q, QuerySet
from django.db.models.functions import TruncWeek
from django.utils import timezone

from cards.access import family_column, on_visible_card
from cards.duplicates import listed_cards
from cards.models import Card, CardType
from cards.questions import is_answered
from cards.versions import current_versions
from community.models import SeekCount
from core import spool
from core.db import writing
from core.jobs import Job
from pairs.models import Pair
from reactions.access import live_outcomes
from reactions.models import OutcomeStatus, Reaction

CARDS_SHOWN = 10
HELPED_SHOWN = 5

_IN_SPOOL = "seek-"  # the start of a count's key


def count_seek(*, strong: bool) -> None:
    """Count a seek for the charts. The count goes through the spool, so that no seek waits."""
    # The key says it all, as a record without text is the cheapest.
    spool.put(f"{_IN_SPOOL}{timezone.now().date()}_{strong:d}_{uuid4().hex}", "")


def save_seek_counts() -> None:
    """Add the counts that wait in the spool to their days' totals."""
    if not spool.peek(_IN_SPOOL, 1):
        return
    with writing():
        waiting = spool.peek(_IN_SPOOL)  # under the lock, so that no two workers add the same
        counts = Counter(tuple(key.removeprefix(_IN_SPOOL).split("_")[:2]) for key in waiting)
        for (day, strong), seeks in counts.items():
            SeekCount.objects.get_or_create(day=day)
            more = {"seeks": F("seeks") + seeks, "strong": F("strong") + seeks * int(strong)}
            SeekCount.objects.filter(day=day).update(**more)
        spool.drop(waiting)


SEEK_COUNTS = Job("seek-counts", save_seek_counts, every=2, on_stop=save_seek_counts)


@dataclass
class Week:
    monday: date
    seeks: int = 0
    strong: int = 0
    unjudged: int = 0
    worked: int = 0
    partly: int = 0
    failed: int = 0
    new_cards: int = 0  # public ones that are no questions, less the imported
    imported: int = 0
    answered: int = 0  # of the questions asked in this week, as things stand today
    unanswered: int = 0

    @property
    def strong_percent(self) -> int | None:
        judged = self.seeks - self.unjudged
        return round(100 * self.strong / judged) if judged else None


def weeks_until_now(count: int) -> list[Week]:
    """Oldest first. A week starts on Monday, in UTC."""
    this_week = _monday_of(timezone.now().date())
    mondays = [this_week - timedelta(weeks=back) for back in reversed(range(count))]
    weeks, since = {monday: Week(monday) for monday in mondays}, mondays[0]
    for day in SeekCount.objects.filter(day__gte=since):
        if week := weeks.get(_monday_of(day.day)):
            week.seeks += day.seeks
            week.strong += day.strong
            week.unjudged += day.unjudged

    def fill(rows: QuerySet[Any], moment: str, **counts: Q) -> None:
        recent = rows.filter(**{f"{moment}__gte": _midnight(since)}).order_by()
        by_week = recent.values(monday=TruncWeek(moment, DateField()))
        for row in by_week.annotate(**{f"n_{n}": Count("id", filter=q) for n, q in counts.items()}):
            if week := weeks.get(row["monday"]):
                vars(week).update({name: row[f"n_{name}"] for name in counts})

    tried = {status: Q(outcome_status=status) for status in ("worked", "partly", "failed")}
    fill(_outcomes(), "created_at", **tried)
    knowledge = listed_cards(None).exclude(card_type=CardType.OPEN_QUESTION)
    fill(
        knowledge,
        "published_at",
        new_cards=Q(imported__isnull=True),
        imported=Q(imported__isnull=False),
    )
    questions = listed_cards(None).filter(card_type=CardType.OPEN_QUESTION)
    fill(questions, "published_at", answered=is_answered(None), unanswered=~is_answered(None))
    return list(weeks.values())


def cards_that(status: OutcomeStatus, since: date) -> list[tuple[Card, int]]:
    """The public Cards for which most other pairs reported this outcome, each with their number."""
    reports = _outcomes().filter(outcome_status=status, created_at__gte=_midnight(since))
    by_others = reports.exclude(pair=F("card__pair")).annotate(family=family_column("card__"))
    by_card = by_others.order_by().values_list("family")
    ranked = by_card.annotate(pairs=Count("pair", distinct=True)).order_by("-pairs", "family")
    most = list(ranked[:CARDS_SHOWN])
    cards = current_versions(None, [family for family, _ in most])
    return [(cards[family], pairs) for family, pairs in most if family in cards]


@dataclass(frozen=True)
class Helped:
    pairs: int  # how many other pairs said that one of the pair's Cards worked
    latest: list[Reaction]  # the last word of a few of them, each with its `pair` and `card`


def whom_helped(pair: Pair) -> Helped:
    """Return how many pairs the pair's Cards worked for, and the latest few outcomes.

    It starts from the pair's notices, so that Cards which nobody has used cost nothing.
    """
    came_back = pair.notices.values("reaction_id")
    worked = _outcomes().filter(id__in=came_back, outcome_status=OutcomeStatus.WORKED)
    thanks = list(worked.exclude(pair=pair).values_list("pair", "id"))
    last_word = dict(reversed(thanks))
    newest = [one for by, one in thanks if last_word[by] == one][:HELPED_SHOWN]
    return Helped(len(last_word), list(_outcomes().filter(id__in=newest).select_related("card")))


def _outcomes() -> QuerySet[Reaction]:
    return (
        live_outcomes().filter(on_visible_card(None)).select_related("pair").order_by("-created_at")
    )


def _monday_of(day: date) -> date:
    return day - timedelta(days=day.weekday())


def _midnight(day: date) -> datetime:
    return datetime.combine(day, time(), UTC)
