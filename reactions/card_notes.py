"""What happened to others who used a Card: when it worked, where it failed, and what to mind."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from uuid import UUID

from django.db.models import Exists, OuterRef, QuerySet, Subquery

from cards.access import family_column, versions_in, visible_to
from cards.models import Card
from core.prepared import prepared
from pairs.models import Pair
from reactions.access import MAX_CAVEATS, by_card, live_reactions, newest_notes, perhaps_noted
from reactions.models import OutcomeStatus, Reaction, ReactionType

MAX_VERSIONS = 32  # the latest earlier versions of one Card that have any reaction


@dataclass(frozen=True)
class Note:
    reaction: Reaction  # comes with its `pair`
    earlier: bool  # it was said of an earlier version, which is `reaction.card_id`


@dataclass(frozen=True)
class Experience:
    """Notes are the newest first, and come from a Card's author or from pairs with standing."""

    last_worked_at: datetime | None = None  # for any member pair, as the counts of outcomes are
    earlier_worked_at: datetime | None = None  # the same for its earlier versions
    failures: list[Note] = field(default_factory=list)
    caveats: list[Note] = field(default_factory=list)


def experience_of(reader: Pair | None, cards: Sequence[Card]) -> dict[UUID, Experience]:
    """For each of these Cards, which the reader may see. It takes four queries at most."""
    earlier = _earlier_versions(cards)
    ids = list({card.id for card in cards}.union(*earlier.values()))
    reader_id = reader.id if reader else None
    notes = by_card(_notes_for(reader_id, perhaps_noted(ids)))
    tried = earlier or any(card.worked or card.partly or card.failed for card in cards)
    worked = {card: at for card, at in _last_worked(reader_id, ids) if at} if tried else {}

    def of(card_id: UUID) -> Experience:
        versions = earlier.get(card_id, [])
        said = [Note(one, at != card_id) for at in (card_id, *versions) for one in notes[at]]
        said.sort(key=lambda note: note.reaction.created_at, reverse=True)
        return Experience(
            last_worked_at=worked.get(card_id),
            earlier_worked_at=max((worked[at] for at in versions if at in worked), default=None),
            failures=[note for note in said if note.reaction.outcome_status][:MAX_CAVEATS],
            caveats=[note for note in said if not note.reaction.outcome_status][:MAX_CAVEATS],
        )

    untried = Experience()
    return {card.id: of(card.id) if notes or worked else untried for card in cards}


def notes_to_index(card_ids: Collection[UUID]) -> dict[UUID, list[str]]:
    """The text of the caveats and failures that are shown on each Card itself."""
    notes = by_card(_notes_on(list(card_ids)))
    return {card_id: [one.note for one in reactions] for card_id, reactions in notes.items()}


_notes_on = prepared(newest_notes)


@prepared
def _notes_for(reader_id: UUID | None, card_ids: list[UUID]) -> QuerySet[Reaction]:
    return newest_notes(card_ids).filter(visible_to(reader_id, "card__"))


@prepared
def _last_worked(
    reader_id: UUID | None, card_ids: list[UUID]
) -> QuerySet[Card, tuple[UUID, datetime | None]]:
    worked = live_reactions().filter(
        card=OuterRef("id"),
        reaction_type=ReactionType.OUTCOME,
        outcome_status=OutcomeStatus.WORKED,
        pair__is_guest=False,
    )
    latest = Subquery(worked.order_by("-created_at").values("created_at")[:1])
    cards = Card.objects.filter(visible_to(reader_id), id__in=card_ids, retracted_at=None)
    return cards.annotate(at=latest).values_list("id", "at")


def _earlier_versions(cards: Sequence[Card]) -> dict[UUID, list[UUID]]:
    """For each revision, the latest of its earlier versions that have any reaction."""
    revisions = [card for card in cards if card.first_version]
    versions = _versions_with_reactions([card.family for card in revisions])
    return {
        card.id: [
            version
            for family, version, created_at in versions
            if family == card.family and created_at < card.created_at
        ][:MAX_VERSIONS]
        for card in revisions
    }


@prepared
def _versions_with_reactions(families: list[UUID]) -> QuerySet[Card, tuple[UUID, UUID, datetime]]:
    reactions = Reaction.objects.filter(card=OuterRef("id"))
    versions = Card.objects.filter(versions_in(families), Exists(reactions))
    return versions.order_by("-created_at").values_list(family_column(), "id", "created_at")
