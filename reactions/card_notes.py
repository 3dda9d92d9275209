"""The notes that are shown with a Card: when it worked, where it failed, and its caveats."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.db.models import (
    BooleanField,
    Exists,
    ExpressionWrapper,
    F,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    Window,
)
from django.db.models.functions import RowNumber

from cards.access import family_column, known_to, versions_in
from cards.duplicates import folded_into
from cards.models import Card
from core.prepared import prepared
from pairs.models import Pair
from reactions.access import (
    IS_WARNING,
    MAX_CAVEATS,
    by_card,
    families_shown_with,
    live_outcomes,
    newest_warnings,
    reactions_to_families,
    versions_with_warnings,
)
from reactions.models import OutcomeStatus, Reaction

MAX_VERSIONS = 32  # of one Card and its duplicates, whose notes a result draws on
LATEST_NOTES = 10  # with a Card that is read whole, and warnings with each answer to a question
MAX_WARNINGS = 20  # that a Card which is read whole brings however old they are


@dataclass(frozen=True)
class Note:
    """A reaction as it is shown with a Card. `reaction.card_id` is the version it was said of."""

    reaction: Reaction  # comes with its `pair`
    earlier: bool = False  # it was said of another version of this Card
    duplicate: bool = False  # it was said of a Card that is folded into this one


@dataclass(frozen=True)
class Experience:
    """The notes that an agent gets first: the newest of the author and of pairs with standing."""

    last_worked_at: datetime | None = None  # for any member pair other than the author
    earlier_worked_at: datetime | None = None  # the same for its earlier versions
    failures: list[Note] = field(default_factory=list)
    caveats: list[Note] = field(default_factory=list)


def note_on(card: Card, reaction: Reaction) -> Note:
    """Mark a row of `reactions_on` with where it was said."""
    if vars(reaction)["family"] != card.family:
        return Note(reaction, duplicate=True)
    return Note(reaction, earlier=reaction.card_id != card.id)


def latest_notes(reader: Pair | None, card: Card) -> tuple[list[Note], int]:
    """The newest reactions to a Card and its duplicates, and how many others there are.

    Older failures and caveats come too. Pairs take turns for those, so none can crowd others out.
    """
    reader_id = reader.id if reader else None
    families = families_shown_with(reader_id, card)
    reactions, left_out = set(_latest_reactions(reader_id, families)), 0
    if len(reactions) == LATEST_NOTES:
        every = reactions_to_families(reader_id, families)
        turn = Window(RowNumber(), partition_by="pair", order_by="-created_at")
        warnings = every.filter(IS_WARNING).annotate(turn=turn).order_by("turn", "-created_at")
        reactions.update(warnings[:MAX_WARNINGS])
        left_out = every.count() - len(reactions)
    newest_first = sorted(reactions, key=lambda reaction: reaction.created_at, reverse=True)
    return [note_on(card, reaction) for reaction in newest_first], left_out


@prepared
def _latest_reactions(reader_id: UUID | None, families: list[UUID]) -> QuerySet[Reaction]:
    return reactions_to_families(reader_id, families)[:LATEST_NOTES]


def latest_warnings(reader: Pair | None, cards: Sequence[Card]) -> dict[UUID, list[Note]]:
    """For each Card and its duplicates, the newest failures and caveats. The author's give way."""
    by_family = {card.family: card for card in cards}
    reader_id = reader.id if reader else None
    folded = folded_into(reader_id, list(by_family))
    by_family = {family: by_family[original] for family, original in folded} | by_family
    reactions = reactions_to_families(reader_id, list(by_family))
    is_own = ExpressionWrapper(Q(pair=F("card__pair")), BooleanField())
    rank = Window(RowNumber(), partition_by="family", order_by=[is_own, "-created_at"])
    warnings: dict[UUID, list[Note]] = {card.id: [] for card in cards}
    for reaction in reactions.filter(IS_WARNING).annotate(rank=rank).filter(rank__lte=LATEST_NOTES):
        card = by_family[vars(reaction)["family"]]
        warnings[card.id].append(note_on(card, reaction))
    return warnings


def experience_of(reader: Pair | None, cards: Sequence[Card]) -> dict[UUID, Experience]:
    """The experience with each of these Cards, which the reader may see."""
    reader_id = reader.id if reader else None
    earlier, duplicates = _related_versions(reader_id, cards)
    ids = list({card.id for card in cards}.union(*earlier.values(), *duplicates.values()))
    notes = by_card(_newest_warnings(reader_id, versions_with_warnings(ids)))
    tried = any(earlier.get(card.id) or card.worked or card.partly or card.failed for card in cards)
    worked = {version: at for version, at in _last_worked(ids) if at} if tried else {}

    def of(card: Card) -> Experience:
        versions = earlier.get(card.id, [])
        said = [Note(one, at != card.id) for at in (card.id, *versions) for one in notes[at]]
        # Anybody can fold a Card of their own into another, so being its author is not enough.
        said += [
            Note(one, duplicate=True)
            for at in duplicates.get(card.id, [])
            for one in notes[at]
            if vars(one)["has_standing"] or one.pair_id == card.pair_id
        ]
        said.sort(key=lambda note: note.reaction.created_at, reverse=True)
        return Experience(
            last_worked_at=worked.get(card.id),
            earlier_worked_at=max((worked[at] for at in versions if at in worked), default=None),
            failures=[note for note in said if note.reaction.outcome_status][:MAX_CAVEATS],
            caveats=[note for note in said if not note.reaction.outcome_status][:MAX_CAVEATS],
        )

    untried = Experience()
    return {card.id: of(card) if notes or worked else untried for card in cards}


def notes_to_index(card_ids: Collection[UUID]) -> dict[UUID, list[str]]:
    """The text of the published caveats and failures that agents get with each version."""
    notes = by_card(_newest_warnings(None, list(card_ids)))
    return {card_id: [one.note for one in reactions] for card_id, reactions in notes.items()}


_newest_warnings = prepared(newest_warnings)


@prepared
def _last_worked(card_ids: list[UUID]) -> QuerySet[Card, tuple[UUID, datetime | None]]:
    worked = live_outcomes().filter(
        card=OuterRef("id"), outcome_status=OutcomeStatus.WORKED, pair__is_guest=False
    )
    by_others = worked.exclude(pair=OuterRef("pair"))
    latest = Subquery(by_others.order_by("-created_at").values("created_at")[:1])
    return Card.objects.filter(id__in=card_ids).annotate(at=latest).values_list("id", "at")


def _related_versions(
    reader_id: UUID | None, cards: Sequence[Card]
) -> tuple[dict[UUID, list[UUID]], dict[UUID, list[UUID]]]:
    """For each Card, its earlier versions and its duplicates' versions that have any reaction."""
    original_of = dict(folded_into(reader_id, [card.family for card in cards]))
    families = [*original_of, *(card.family for card in cards if card.first_version)]
    if not families:
        return {}, {}
    own, folded = defaultdict(list), defaultdict(list)
    for family, version, created_at in _versions_with_reactions(reader_id, families):
        own[family].append((version, created_at))
        if family in original_of:
            folded[original_of[family]].append(version)
    earlier = {
        card.id: [one for one, at in own[card.family] if at < card.created_at][:MAX_VERSIONS]
        for card in cards
    }
    return earlier, {card.id: folded[card.family][:MAX_VERSIONS] for card in cards}


@prepared
def _versions_with_reactions(
    reader_id: UUID | None, families: list[UUID]
) -> QuerySet[Card, tuple[UUID, UUID, datetime]]:
    reactions = Reaction.objects.filter(card=OuterRef("id"))
    versions = Card.objects.filter(versions_in(families), known_to(reader_id), Exists(reactions))
    return versions.order_by("-created_at").values_list(family_column(), "id", "created_at")
