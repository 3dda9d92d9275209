"""Reading the database, from which every index is derived: the change log and the Cards."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import NamedTuple
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet

from cards.access import visible_to
from cards.models import Card, CardType, Change, Derivation
from cards.ranking import trust_in
from cards.search.engines import entries
from cards.search.engines.entries import IndexEntry
from cards.search.text.weights import Weights, weigh_card, weigh_forms
from cards.versions import families_of
from core.db import rows_of
from core.jobs import is_stopping
from core.prepared import prepared

BATCH = 200
EARLIER_SHARE = 0.7  # the weight of a word that only an earlier version has
MAX_VERSIONS = 32  # of a Card are indexed: the first, and the latest others


Notes = Mapping[UUID, Sequence[str]]
_note_readers: list[Callable[[Collection[UUID]], Notes]] = []


class LogPosition(NamedTuple):
    """A place in the change log: the id and the stamp of the last change that was read."""

    change_id: int = 0
    stamp: str = ""


class IndexUnusable(Exception):
    """The index is missing, damaged, or of another format or database. It needs a rebuild."""


def read_notes_with(reader: Callable[[Collection[UUID]], Notes]) -> None:
    """Register the function that gives the notes on Cards, whose words then find those Cards.

    Its owner must log a change whenever a Card's notes change.
    """
    _note_readers[:] = [reader]


def latest_position() -> LogPosition:
    """Return the end of the change log."""
    return next((LogPosition(at, stamp.hex) for at, stamp in _last_change()), LogPosition())


def changes_after(position: LogPosition, limit: int) -> tuple[list[UUID], LogPosition]:
    """Return the Card of each of the next `limit` changes, and the position after them.

    Raises `IndexUnusable` if the log lacks `position`, as after a restore.
    """
    rows = _changes_from(position.change_id, limit + 1)
    if position.change_id:
        if not rows or (rows[0][0], rows[0][1].hex) != position:
            raise IndexUnusable("it was made from another database")
        del rows[0]
    elif rows and rows[0][0] > 1:
        raise IndexUnusable("the start of the log is pruned")
    del rows[limit:]
    return [row[2] for row in rows], LogPosition(rows[-1][0], rows[-1][1].hex) if rows else position


def latest_changed(changes: int) -> list[UUID]:
    """Return the Cards of so many latest changes."""
    return list(Change.objects.order_by("-id").values_list("card_id", flat=True)[:changes])


def findable_cards() -> QuerySet[Card]:
    """The Cards that at least their own pair may find."""
    return Card.objects.filter(retracted_at=None, hidden_at=None)


def read_changed(card_ids: Collection[UUID]) -> dict[str, IndexEntry | None]:
    """Build the entries that a change to these Cards touches. A key with None has to go."""
    cards = _cards(list(set(card_ids)))
    questions = {card.thread for card in cards if card.thread}
    cards += _cards(list(questions.difference(card_ids)))
    firsts = [card for card in cards if card.first_version is None]
    firsts += _cards(list({card.family for card in cards} - {card.id for card in firsts}))
    return dict.fromkeys(card_id.hex for card_id in card_ids) | _read_families(firsts)


def read_all() -> Iterator[IndexEntry]:
    """Yield every entry. It reads in short queries, so that no transaction stays open."""
    cards = _for_indexing().order_by("id")
    batch = list(cards[:BATCH])
    while batch:
        firsts = [card for card in batch if card.first_version is None]
        for entry in filter(None, _read_families(firsts).values()):
            _give_way()
            yield entry
        batch = list(cards.filter(id__gt=batch[-1].id)[:BATCH])


def read_since(position: LogPosition) -> Iterator[tuple[dict[str, IndexEntry | None], LogPosition]]:
    """Yield the changed entries since a position, in batches, each with the position after it."""
    goal = latest_position()
    while position.change_id < goal.change_id:
        _give_way()
        card_ids, position = changes_after(position, BATCH)
        if not card_ids:
            return
        yield read_changed(card_ids), position


def _give_way() -> None:
    if is_stopping():
        raise InterruptedError("The server is stopping.")
    if threading.current_thread() is not threading.main_thread():
        time.sleep(0)  # lets a request's thread have the interpreter


def _for_indexing() -> QuerySet[Card]:
    revisions = Card.objects.filter(first_version=OuterRef("id"))
    in_thread = Card.objects.filter(thread=OuterRef("id"))
    return Card.objects.select_related("pair").annotate(
        for_anyone=visible_to(None),
        is_revised=Exists(revisions),
        is_answered=Exists(in_thread.exclude(card_type=CardType.OPEN_QUESTION)),
    )


@prepared
def _revisions(families: list[UUID]) -> QuerySet[Card]:
    return _for_indexing().filter(first_version__in=families)


@prepared
def _cards(card_ids: list[UUID]) -> QuerySet[Card]:
    return _for_indexing().filter(id__in=card_ids)


@prepared
def _last_change() -> QuerySet[Change, tuple[int, UUID]]:
    return Change.objects.order_by("-id").values_list("id", "stamp")[:1]


def _changes_from(change_id: int, limit: int) -> list[tuple[int, UUID, UUID]]:
    sql = "SELECT id, stamp, card_id FROM cards_change WHERE id >= %s ORDER BY id LIMIT %s"
    rows = rows_of(sql, [change_id, limit])
    return [(at, UUID(str(stamp)), UUID(str(card_id))) for at, stamp, card_id in rows]


def _read_families(firsts: list[Card]) -> dict[str, IndexEntry | None]:
    """Build these Cards' entries: one for each audience, under the key of its newest version.

    The keys of all other versions map to None.
    """
    families = {card.id: [card] for card in firsts}
    for card in _revisions([card.id for card in firsts if vars(card)["is_revised"]]):
        families[card.family].append(card)
    card_ids = [card.id for family in families.values() for card in family]
    notes = {key: said for read in _note_readers for key, said in read(card_ids).items()}
    copied = {
        card.id: card.derived_from_id
        for card in firsts
        if card.derivation == Derivation.APPLIED and card.derived_from_id
    }
    sources = dict(families_of(list(set(copied.values()))))

    found: dict[str, IndexEntry | None] = dict.fromkeys(card_id.hex for card_id in card_ids)
    for first, family in families.items():
        labels = {
            entries.COPY_OF + sources[copied[first]].hex if first in copied else entries.ORIGINAL
        }
        if len(family) > 1:
            labels.add(entries.FAMILY + first.hex)
        if any(vars(card)["is_answered"] for card in family):
            labels.add(entries.ANSWERED)
        by_audience = defaultdict(list)
        for card in sorted(family, key=lambda card: card.created_at):
            if card.retracted_at is None and card.hidden_at is None:
                is_public = vars(card)["for_anyone"]
                by_audience[entries.PUBLIC if is_public else card.pair_id.hex].append(card)
        if public := by_audience.get(entries.PUBLIC):
            # Notes on a retracted or replaced version still help to find the Card.
            gone = [
                one for one in family if one.published_at and (one.retracted_at or one.replaced)
            ]
            kept = [note for one in gone if not one.hidden_at for note in notes.get(one.id, ())]
            notes[public[-1].id] = [*notes.get(public[-1].id, ()), *kept]
        if len(by_audience) > 1:
            labels.add(entries.HAS_OTHER_VERSION)
        for audience, versions in by_audience.items():
            found[versions[-1].id.hex] = _entry(versions, audience, labels, notes)
    return found


def _entry(versions: list[Card], audience: str, shared: set[str], notes: Notes) -> IndexEntry:
    *earlier, card = versions
    trust = trust_in(card)
    marks = {
        entries.ENDORSED: trust > 1,
        entries.NOT_DISTRUSTED: trust >= 1,
        entries.VERSIONED: bool(card.applies_to),
        entries.HAS_OTHER_VERSION: not card.verified and any(one.verified for one in earlier),
    }
    labels = shared | entries.labels_of(card) | {label for label, has in marks.items() if has}
    weights, length = _weigh(card, notes)
    for one in earlier[:1] + earlier[1:][2 - MAX_VERSIONS :]:
        weights = {t: EARLIER_SHARE * w for t, w in _weigh(one, notes)[0].items()} | weights
    return IndexEntry.of(card, audience, labels, weights, length)


def _weigh(card: Card, notes: Notes) -> tuple[Weights, float]:
    """Return a version's weighted terms and word forms, and its length, which omits the forms."""
    said = notes.get(card.id, ())
    weights = weigh_card(card, said)
    forms = weigh_forms([card.front, *card.back.values(), *said], weights)
    return weights | forms, sum(weights.values())
