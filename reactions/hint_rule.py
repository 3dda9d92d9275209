"""Which Card may be hinted to whom. A hint interrupts, so the rule is stricter than seek's."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from uuid import UUID

from django.db.models import QuerySet

from cards.models import Card, CardSymptom
from cards.projects import card_applies
from cards.questions import answers_to
from cards.recognition import recognised_cards
from core.prepared import prepared
from pairs.models import Pair
from reactions.access import live_outcomes
from reactions.models import OutcomeStatus, Reaction
from reactions.verdicts import is_trusted

MIN_OBJECTORS = 2  # pairs with standing whose `failed` or `unrelated` can end a Card's hints


def choose_hint(
    reader: Pair | None,
    symptoms: Sequence[CardSymptom],
    *,
    versions: Sequence[str] = (),
    projects: Collection[str] = (),
    pair: Pair | None = None,
) -> Card | None:
    """Return the best Card to hint for the symptoms that an output holds, if any may be hinted.

    A Card of the project leads over a general one. `versions` are those that the output prints,
    and `projects` name where the command ran. `pair` is who gets the hint, where that is not the
    reader, as with a token that sees public Cards only.
    """
    pair = pair or reader
    fixes = _fixes(reader, symptoms, projects)
    for card in sorted(fixes, key=lambda card: not card.project):
        if not (
            card.disputed
            or card_applies(card, versions, projects) == "no"
            or (pair and _called_unrelated(pair.id, card.id))
            or _is_objected_to(card)
        ):
            return card
    return None


def possible_hints(reader: Pair | None, symptom: CardSymptom) -> list[Card]:
    """Return the Cards that a symptom could lead to, in any project and at any version."""
    return list(_fixes(reader, [symptom], projects=None))


def _fixes(
    reader: Pair | None, symptoms: Sequence[CardSymptom], projects: Collection[str] | None
) -> Iterator[Card]:
    """Yield the recognised Cards that hold in these projects, the best first.

    A question is no fix, so its answers stand in its place.
    """

    def holds_here(card: Card) -> bool:
        return projects is None or not card.project or card.project in projects

    for card in filter(holds_here, recognised_cards(reader, symptoms)):
        yield from filter(holds_here, answers_to(reader, card) if card.is_question else [card])


def _is_objected_to(card: Card) -> bool:
    """Say whether enough pairs found it wrong or beside the point, and fewer that it worked."""
    latest = Counter(dict(_trusted_outcomes(card.id)).values())
    objectors = latest[OutcomeStatus.FAILED] + latest[OutcomeStatus.UNRELATED]
    return objectors >= MIN_OBJECTORS and objectors > latest[OutcomeStatus.WORKED]


@prepared
def _trusted_outcomes(card_id: UUID) -> QuerySet[Reaction, tuple[UUID, str]]:
    outcomes = live_outcomes().filter(is_trusted(), card=card_id)
    return outcomes.order_by("created_at").values_list("pair", "outcome_status")


@prepared
def _called_unrelated(pair_id: UUID, card_id: UUID) -> QuerySet[Reaction, UUID]:
    """Find the pair's `unrelated` outcome on this version. A revision is hinted again."""
    own = Reaction.objects.filter(pair=pair_id, card=card_id, retracted_at=None)
    return own.filter(outcome_status=OutcomeStatus.UNRELATED).values_list("id", flat=True)[:1]
