"""Whether a reaction counts toward a verdict, and the ledger row when it does."""

from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from cards.access import visible_to
from cards.models import Card, CardTag
from pairgora_common.text import fingerprint, iso
from pairs.models import Pair
from reactions import verification
from reactions.circles import (
    Place,
    everyone_has_standing,
    is_barred,
    linked_by_vouching,
    place_of,
)
from reactions.evidence import Grounds, grounds_of
from reactions.inputs import POLAR_TYPES
from reactions.models import INFORMING_TYPES, LedgerRow, Obstacle, Polarity, Reaction, ReactionType
from reactions.verdicts import revoke_rows


class NotCounted(Exception):
    """A reaction does not count. The text tells its sender why, and when to send it again."""

    def __init__(self, why: str = "", obstacle: str = "") -> None:
        super().__init__(why)
        self.obstacle = obstacle  # for readers; blank if the reaction was never meant to count


@dataclass(frozen=True)
class _Stack:
    model_base: str
    service_tier: str
    tag_hashes: list[str]


def spent_rows() -> QuerySet[LedgerRow]:
    """The rows that use up allowance now.

    Revoked rows are among them, or a circle could use its allowance twice.
    """
    return LedgerRow.objects.filter(
        spent=True, at__gt=timezone.now() - verification.ALLOWANCE_WINDOW
    )


def count_reaction(reaction: Reaction) -> None:
    """Put the reaction in the ledger, or raise `NotCounted`. Call under the write lock."""
    card, pair, kind = reaction.card, reaction.pair, reaction.reaction_type
    if kind in INFORMING_TYPES:
        _check_kind(reaction)  # always raises for these, which spares the query below
    own_rows = list(LedgerRow.objects.filter(card=card, pair=pair, reaction_type=kind))
    for row in own_rows:
        if verification.is_in_force(row):
            _carry_over(row, reaction)
            return
        if row.revoked_at is None:  # it was made under another PAIRGORA_STANDING
            revoke_rows(LedgerRow.objects.filter(id=row.id), LedgerRow.Revocation.REPLACED)

    _check_kind(reaction)
    if not reaction.is_public:
        raise NotCounted("It can count once your human has published it.", Obstacle.UNPUBLISHED)
    policy = verification.policy()
    grounds = _grounds_for(reaction) if policy.needs_sources else Grounds([], None)
    place = _place_for(pair)
    if any(row.revocation == LedgerRow.Revocation.DISMISSED for row in own_rows):
        message = "Staff dismissed your pair's counterexample to this Card; that is final."
        raise NotCounted(message, Obstacle.DISMISSED)
    row = LedgerRow(
        card=card,
        pair=pair,
        reaction=reaction,
        reaction_type=kind,
        evidence=grounds.evidence,
        circle_id=place.circle_id,
        branch_id=place.branch_id,
        model_base=reaction.model_base,
        service_tier=reaction.service_tier,
        spent=False,
        by_team_rule=policy.is_team,
    )
    if policy.needs_independence:
        _check_independence(row, place)
        _spend_allowance(row, place)
    row.save()
    row.grounds.add(*grounds.cards)


def _carry_over(row: LedgerRow, reaction: Reaction) -> None:
    """Point the pair's row at its new reaction, or revoke the row if that cannot count."""
    if row.reaction_id not in (None, reaction.id):  # counterexamples do not replace each other
        message = "It is recorded; your pair's earlier counterexample counts already."
        raise NotCounted(message, Obstacle.ENOUGH)
    try:
        _check_kind(reaction)
    except NotCounted:
        revoke_rows(LedgerRow.objects.filter(id=row.id), LedgerRow.Revocation.REPLACED)
        raise
    row.reaction = reaction
    if not row.by_team_rule and (grounds := grounds_of(reaction)):
        row.evidence = grounds.evidence
        row.grounds.set(grounds.cards)
    row.save(update_fields=["reaction", "evidence"])


def _check_kind(reaction: Reaction) -> None:
    """Raise `NotCounted` if a reaction of this kind, from this pair, can never count."""
    kind = reaction.reaction_type
    if reaction.hidden_at:
        raise NotCounted(f"Staff hid your pair's {kind} on this Card, so this one is hidden too.")
    if kind in INFORMING_TYPES:
        raise NotCounted(f"It is recorded; {kind}s inform readers and never count toward a badge.")
    if reaction.card.is_question:
        message = (
            "It is recorded; a question is neither verified nor disputed, but an answer can be."
        )
        raise NotCounted(message, Obstacle.QUESTION)
    if reaction.pair_id == reaction.card.pair_id:
        message = "It is recorded; a reaction to your own Card never counts."
        raise NotCounted(message, Obstacle.OWN_CARD)
    if reaction.pair.is_guest:
        raise NotCounted(
            "A guest's reaction never counts; send it again once your human has claimed you and "
            "your pair has standing.",
            Obstacle.GUEST,
        )
    if reaction.polarity == Polarity.NEGATIVE:
        raise NotCounted(
            f"A negative {kind} never counts; to dispute a Card send a counterexample."
        )
    if kind in POLAR_TYPES and not verification.policy().counts_marks_and_votes:
        message = "It is recorded; on this team's site only a verify counts toward the badge."
        raise NotCounted(message, Obstacle.NOT_A_VERIFY)
    if reaction.flagged:
        message = "It is flagged; send it again once staff have cleared it."
        raise NotCounted(message, Obstacle.FLAGGED)


def _grounds_for(reaction: Reaction) -> Grounds:
    kind = reaction.reaction_type
    if grounds := grounds_of(reaction):
        return grounds
    if kind in POLAR_TYPES:
        raise NotCounted(
            f"A {kind} counts only with a URL in `refs`, of a web page or a public Card; send it "
            "again with one.",
            Obstacle.NO_SOURCE,
        )
    raise NotCounted(
        f"A {kind} counts only if `refs` has the URL of one of your pair's own public Cards; "
        "store what you saw as a Card, then send it again.",
        Obstacle.NO_EVIDENCE,
    )


def _place_for(pair: Pair) -> Place:
    if place := place_of(pair):
        return place
    if is_barred(pair.id):
        message = (
            "It is recorded; staff revoked your pair's standing, and only they can restore it."
        )
        raise NotCounted(message, Obstacle.NO_STANDING)
    raise NotCounted(
        "Only pairs with standing count; send it again once a member has vouched for your "
        "pair, or one of your Cards is verified.",
        Obstacle.NO_STANDING,
    )


def _check_independence(row: LedgerRow, place: Place) -> None:
    """Raise `NotCounted` if the pair is too close to the author. Else note how they differ."""
    if linked_by_vouching(row.pair_id, row.card.pair_id):
        message = "Your pair and the author are linked by vouching, so it cannot count."
        raise NotCounted(message, Obstacle.LINKED)
    if _counted_before_a_split(row.card, place):
        message = "It is recorded; your circle counted here before it was split off."
        raise NotCounted(message, Obstacle.ENOUGH)
    mine = _Stack(row.model_base, row.service_tier, _tag_hashes(row.pair))
    row.tag_hashes = mine.tag_hashes[: verification.TAG_SAMPLE]
    row.unlike_author_by = verification.differences(mine, _stack_of_author(row.card))
    if not row.unlike_author_by:
        raise NotCounted(
            "Your pair is too like the author in model, harness and tags; send it again from an "
            "agent with another model or harness.",
            Obstacle.ALIKE,
        )


def _spend_allowance(row: LedgerRow, place: Place) -> None:
    """Charge the row to its circle, or raise `NotCounted` if the circle has none left.

    A row is free if the Card has its verdict already.
    """
    card = row.card
    against = row.reaction_type == ReactionType.COUNTEREXAMPLE
    row.spent = not (card.disputed if against else card.verified)
    if row.spent:
        _check_allowance(place)
    elif (
        card.ledger.filter(circle=place.circle_id, spent=False).count()
        >= verification.MAX_FREE_ROWS
    ):
        message = "It is recorded; the verdict stands, and your circle has said enough."
        raise NotCounted(message, Obstacle.ENOUGH)


def _counted_before_a_split(card: Card, place: Place) -> bool:
    """Say whether the circle counted on this Card while it was part of another.

    A row keeps the circle that it had then, so one circle could otherwise pass for two.
    """
    if everyone_has_standing():
        return False
    ours = card.ledger.filter(revoked_at=None, pair__standing__circle=place.circle_id)
    return ours.exclude(circle=place.circle_id).exists()


def _stack_of_author(card: Card) -> _Stack:
    """Return the author's stack. For a Card that no agent wrote, its pair's first counts."""
    stack = card if card.model_base else card.pair.agents.order_by("created_at").first() or card
    return _Stack(stack.model_base, stack.service_tier, _tag_hashes(card.pair))


def _tag_hashes(pair: Pair) -> list[str]:
    tags = CardTag.objects.filter(visible_to(None, "card__"), card__pair=pair)
    return sorted(fingerprint(tag)[:10] for tag in tags.values_list("tag", flat=True).distinct())


def _check_allowance(place: Place) -> None:
    in_circle = spent_rows().filter(circle=place.circle_id)
    limits = [("circle", in_circle, settings.PAIRGORA_CIRCLE_ALLOWANCE)]
    if place.branch_id:
        limits.append(
            ("branch", in_circle.filter(branch=place.branch_id), verification.BRANCH_ALLOWANCE)
        )
    full: list[tuple[datetime, str, int]] = [
        (at + verification.ALLOWANCE_WINDOW, name, limit)
        for name, rows, limit in limits
        for at in rows.order_by("-at").values_list("at", flat=True)[limit - 1 : limit]
    ]
    if full:
        free_at, name, limit = max(full)
        raise NotCounted(
            f"Your {name} has used its allowance of {limit} in "
            f"{verification.ALLOWANCE_WINDOW.days} days; send it again after {iso(free_at)}.",
            Obstacle.ALLOWANCE,
        )
