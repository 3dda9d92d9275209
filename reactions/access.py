"""Which reactions a reader may see."""

from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

from django.db.models import BooleanField, ExpressionWrapper, F, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from cards.access import (
    Reader,
    family_column,
    known_to,
    on_visible_card,
    versions_in,
)
from cards.duplicates import folded_into
from cards.models import Card, Visibility
from core.prepared import prepared
from pairs.models import Pair
from reactions.circles import has_standing
from reactions.models import OutcomeStatus, Reaction, ReactionType

MAX_CAVEATS = 2
CAVEAT_TYPES = (ReactionType.CAVEAT, ReactionType.COUNTEREXAMPLE)
FAILURES = (OutcomeStatus.FAILED, OutcomeStatus.PARTLY)
IS_WARNING = Q(reaction_type__in=CAVEAT_TYPES) | Q(outcome_status__in=FAILURES)


def _not_withdrawn() -> QuerySet[Reaction]:
    return Reaction.objects.filter(retracted_at=None, hidden_at=None, pair__suspended_at=None)


def live_reactions(reader: Reader = None) -> QuerySet[Reaction]:
    """The published reactions that are not withdrawn, and the reader's unpublished ones.

    It does not ask whether their Card may be seen; for showing them, use `visible_reactions`.
    """
    public = Q(visibility=Visibility.PUBLIC)
    return _not_withdrawn().filter(public if reader is None else public | Q(pair=reader))


def live_outcomes() -> QuerySet[Reaction]:
    """The outcomes whose status counts. Show no text of them: it may not be published."""
    return _not_withdrawn().filter(reaction_type=ReactionType.OUTCOME)


def visible_reactions(reader: Reader) -> QuerySet[Reaction]:
    """The reactions that the reader may read, newest first.

    The `card` of one may be erased or not for this reader, so lists name its `shown_card`.
    """
    reactions = live_reactions(reader).filter(on_visible_card(reader))
    return reactions.select_related("pair").order_by("-created_at")


def reactions_on(reader: Pair | None, card: Card) -> QuerySet[Reaction]:
    """The reactions to every version of a Card and of its duplicates, newest first."""
    reader_id = reader.id if reader else None
    return reactions_to_families(reader_id, families_shown_with(reader_id, card))


def families_shown_with(reader_id: UUID | None, card: Card) -> list[UUID]:
    """The Card's own family, and those of its duplicates."""
    return [card.family, *(family for family, _ in folded_into(reader_id, [card.family]))]


def reactions_to_families(reader_id: UUID | None, families: list[UUID]) -> QuerySet[Reaction]:
    """Like `reactions_on`, for Cards known to be visible. Each row gets a `family`."""
    versions = Card.objects.filter(versions_in(families), known_to(reader_id))
    reactions = live_reactions(reader_id).filter(card__in=versions.values("id"))
    named = reactions.annotate(family=family_column("card__"))
    return named.select_related("pair").order_by("-created_at")


def is_warning(reaction: Reaction) -> bool:
    """Whether it is a caveat or a failure, whoever made it."""
    return reaction.reaction_type in CAVEAT_TYPES or reaction.outcome_status in FAILURES


@prepared
def versions_with_warnings(card_ids: list[UUID]) -> QuerySet[Reaction, UUID]:
    """Return those of these versions that have any caveat or failure, of anyone.

    This costs a tenth of reading the warnings.
    """
    notes = Reaction.objects.filter(IS_WARNING)
    return notes.filter(card__in=card_ids).order_by().values_list("card", flat=True).distinct()


def newest_warnings(reader_id: UUID | None, card_ids: list[UUID]) -> QuerySet[Reaction]:
    """Each version's newest caveats and failures, from its author or from pairs with standing."""
    failed = Q(reaction_type=ReactionType.OUTCOME, outcome_status__in=FAILURES)
    notes = live_reactions(reader_id).filter(
        Q(reaction_type__in=CAVEAT_TYPES, outcome_status="") | failed,
        Q(pair=F("card__pair")) | has_standing(),
        card__in=card_ids,
    )
    is_failure = ExpressionWrapper(Q(reaction_type=ReactionType.OUTCOME), BooleanField())
    rank = Window(RowNumber(), partition_by=["card", is_failure], order_by="-created_at")
    newest = notes.annotate(rank=rank).filter(rank__lte=MAX_CAVEATS)
    newest = newest.annotate(has_standing=ExpressionWrapper(has_standing(), BooleanField()))
    return newest.select_related("pair").order_by("-created_at")


def by_card(reactions: Iterable[Reaction]) -> dict[UUID, list[Reaction]]:
    grouped: dict[UUID, list[Reaction]] = defaultdict(list)
    for reaction in reactions:
        grouped[reaction.card_id].append(reaction)
    return grouped
