"""Which reactions a reader may see."""

from collections import defaultdict
from collections.abc import Iterable
from uuid import UUID

from django.db.models import BooleanField, ExpressionWrapper, F, Q, QuerySet, Window
from django.db.models.functions import RowNumber

from cards.access import Reader, visible_to
from core.prepared import prepared
from reactions.circles import has_standing
from reactions.models import OutcomeStatus, Reaction, ReactionType

MAX_CAVEATS = 2
WARNINGS = (ReactionType.CAVEAT, ReactionType.COUNTEREXAMPLE)
FAILURES = (OutcomeStatus.FAILED, OutcomeStatus.PARTLY)


def live_reactions() -> QuerySet[Reaction]:
    """Reactions that still stand. For showing them, use `visible_reactions`."""
    return Reaction.objects.filter(retracted_at=None, hidden_at=None, pair__suspended_at=None)


def visible_reactions(reader: Reader) -> QuerySet[Reaction]:
    """Newest first, on Cards that the reader may see."""
    on_visible_cards = live_reactions().filter(
        visible_to(reader, "card__"), card__retracted_at=None
    )
    return on_visible_cards.select_related("pair").order_by("-created_at")


def is_note(reaction: Reaction) -> bool:
    """Whether it is a caveat or a failure, whoever made it."""
    return reaction.reaction_type in WARNINGS or reaction.outcome_status in FAILURES


@prepared
def perhaps_noted(card_ids: list[UUID]) -> QuerySet[Reaction, UUID]:
    """Those with a note, shown or not. Most have none, and asking costs a tenth of reading."""
    notes = Reaction.objects.filter(Q(reaction_type__in=WARNINGS) | Q(outcome_status__in=FAILURES))
    return notes.filter(card__in=card_ids).order_by().values_list("card", flat=True).distinct()


def newest_notes(card_ids: list[UUID]) -> QuerySet[Reaction]:
    """Each Card's newest caveats and newest failures, from its author or pairs with standing."""
    failed = Q(reaction_type=ReactionType.OUTCOME, outcome_status__in=FAILURES)
    notes = live_reactions().filter(
        Q(reaction_type__in=WARNINGS, outcome_status="") | failed,
        Q(pair=F("card__pair")) | has_standing(),
        card__in=card_ids,
        card__retracted_at=None,
    )
    is_failure = ExpressionWrapper(Q(reaction_type=ReactionType.OUTCOME), BooleanField())
    rank = Window(RowNumber(), partition_by=["card", is_failure], order_by="-created_at")
    newest = notes.annotate(rank=rank).filter(rank__lte=MAX_CAVEATS)
    return newest.select_related("pair").order_by("-created_at")


def by_card(reactions: Iterable[Reaction]) -> dict[UUID, list[Reaction]]:
    grouped: dict[UUID, list[Reaction]] = defaultdict(list)
    for reaction in reactions:
        grouped[reaction.card_id].append(reaction)
    return grouped
