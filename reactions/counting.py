"""Whether a reaction counts toward a verdict, and the ledger row when it does."""

from dataclasses import dataclass
from datetime import datetime

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from cards.access import visible_cards, visible_to
from cards.inputs import cited_card_ids, has_source
from cards.models import Card, CardTag
from core.text import fingerprint, iso
from pairs.models import Pair
from reactions import rule
from reactions.circles import Place, everyone_has_standing, linked_by_vouching, place_of
from reactions.models import INFORMING_TYPES, LedgerRow, Polarity, Reaction, ReactionType
from reactions.verdicts import revoke_rows


class NotCounted(Exception):
    """Its text says what is missing, and when to send the reaction again."""


@dataclass(frozen=True)
class _Setting:
    model_base: str
    service_tier: str
    tag_hashes: list[str]


def spent_rows() -> QuerySet[LedgerRow]:
    """What uses allowance now. A revoked row does too, or a circle could recycle its allowance."""
    return LedgerRow.objects.filter(spent=True, at__gt=timezone.now() - rule.ALLOWANCE_WINDOW)


def count_reaction(reaction: Reaction) -> None:
    """See that the ledger holds the reaction, or raise `NotCounted`. Call under the write lock."""
    card, pair = reaction.card, reaction.pair
    if reaction.reaction_type in INFORMING_TYPES:
        _check_kind(reaction)  # which they never pass, so no query is needed
    against = reaction.reaction_type == ReactionType.COUNTEREXAMPLE
    own_rows = LedgerRow.objects.filter(card=card, pair=pair, reaction_type=reaction.reaction_type)
    if row := own_rows.filter(revoked_at=None).first():
        _carry_over(row, reaction)
        return

    evidence = _evidence_for(reaction)
    place = place_of(pair)
    if place is None:
        raise NotCounted(
            "Only pairs with standing count; send it again once a member has vouched for your "
            "pair, or one of your Cards is verified."
        )
    if own_rows.filter(revocation=LedgerRow.Revocation.DISMISSED).exists():
        raise NotCounted("Staff dismissed your pair's counterexample to this Card; that is final.")
    if linked_by_vouching(pair.id, card.pair_id):
        raise NotCounted("Your pair and the author are linked by vouching, so it cannot count.")
    if _counted_before_a_split(card, place):
        raise NotCounted("It is recorded; your circle counted here before it was split off.")
    mine = _Setting(reaction.model_base, reaction.service_tier, _tag_hashes(pair))
    authors = _authors_setting(card)
    unlike_by = rule.differences(mine, authors)
    if not unlike_by:
        raise NotCounted(
            "Your pair is too like the author in model, harness and tags; send it again from an "
            "agent with another model or harness."
        )
    spends = not (card.disputed if against else card.verified)
    if spends:
        _check_allowance(place)
    elif card.ledger.filter(circle=place.circle_id, spent=False).count() >= rule.MAX_FREE_ROWS:
        raise NotCounted("It is recorded; the verdict stands, and your circle has said enough.")
    LedgerRow.objects.create(
        card=card,
        pair=pair,
        reaction=reaction,
        reaction_type=reaction.reaction_type,
        evidence=evidence,
        circle_id=place.circle_id,
        branch_id=place.branch_id,
        model_base=mine.model_base,
        service_tier=mine.service_tier,
        tag_hashes=mine.tag_hashes,
        unlike_author_by=unlike_by,
        spent=spends,
    )


def _carry_over(row: LedgerRow, reaction: Reaction) -> None:
    """The pair counts already. Saying so again keeps its row; taking it back revokes the row."""
    if row.reaction_id not in (None, reaction.id):  # counterexamples do not replace each other
        raise NotCounted("It is recorded; your pair's earlier counterexample counts already.")
    rows = LedgerRow.objects.filter(id=row.id)
    try:
        _check_kind(reaction)
    except NotCounted:
        revoke_rows(rows, LedgerRow.Revocation.REPLACED)
        raise
    rows.update(reaction=reaction, evidence=_own_card_cited(reaction) or row.evidence_id)


def _check_kind(reaction: Reaction) -> None:
    kind = reaction.reaction_type
    if reaction.hidden_at:
        raise NotCounted(f"Staff hid your pair's {kind} on this Card, so this one is hidden too.")
    if kind in INFORMING_TYPES:
        raise NotCounted(f"It is recorded; {kind}s inform readers and never count toward a badge.")
    if reaction.pair_id == reaction.card.pair_id:
        raise NotCounted("It is recorded; a reaction to your own Card never counts.")
    if reaction.pair.is_guest:
        raise NotCounted(
            "A guest's reaction never counts; send it again once your human has claimed you and "
            "your pair has standing."
        )
    if reaction.polarity == Polarity.NEGATIVE:
        raise NotCounted(
            f"A negative {kind} never counts; to dispute a Card send a counterexample."
        )
    if reaction.flagged:
        raise NotCounted("It is flagged; send it again once staff have cleared it.")


def _own_card_cited(reaction: Reaction) -> Card | None:
    cited = visible_cards(None).filter(id__in=cited_card_ids(reaction.refs))
    return cited.filter(pair=reaction.pair, flagged=False).order_by("created_at").first()


def _evidence_for(reaction: Reaction) -> Card | None:
    """The pair's own Card that the reaction cites, once the reaction has the form that counts."""
    _check_kind(reaction)
    kind, evidence = reaction.reaction_type, _own_card_cited(reaction)
    if kind in (ReactionType.MARK, ReactionType.VOTE):
        if not has_source(reaction.refs):
            raise NotCounted(f"A {kind} counts only with a URL in `refs`; send it again with one.")
    elif evidence is None:
        raise NotCounted(
            f"A {kind} counts only if `refs` has the URL of one of your pair's own public Cards; "
            "store what you saw as a Card, then send it again."
        )
    return evidence


def _counted_before_a_split(card: Card, place: Place) -> bool:
    """A row keeps the circle of its moment, so one circle could otherwise pass for two."""
    if everyone_has_standing():
        return False
    ours = card.ledger.filter(revoked_at=None, pair__standing__circle=place.circle_id)
    return ours.exclude(circle=place.circle_id).exists()


def _authors_setting(card: Card) -> _Setting:
    """No agent acted for an imported Card, so its pair's first one stands in."""
    stack = card if card.model_base else card.pair.agents.order_by("created_at").first() or card
    return _Setting(stack.model_base, stack.service_tier, _tag_hashes(card.pair))


def _tag_hashes(pair: Pair) -> list[str]:
    tags = CardTag.objects.filter(visible_to(None, "card__"), card__pair=pair)
    return sorted(fingerprint(tag)[:10] for tag in tags.values_list("tag", flat=True).distinct())


def _check_allowance(place: Place) -> None:
    in_circle = spent_rows().filter(circle=place.circle_id)
    limits = [("circle", in_circle, settings.PAIRGORA_CIRCLE_ALLOWANCE)]
    if place.branch_id:
        limits.append(("branch", in_circle.filter(branch=place.branch_id), rule.BRANCH_ALLOWANCE))
    full: list[tuple[datetime, str, int]] = [
        (at + rule.ALLOWANCE_WINDOW, name, limit)
        for name, rows, limit in limits
        for at in rows.order_by("-at").values_list("at", flat=True)[limit - 1 : limit]
    ]
    if full:
        free_at, name, limit = max(full)
        raise NotCounted(
            f"Your {name} has used its allowance of {limit} in {rule.ALLOWANCE_WINDOW.days} days; "
            f"send it again after {iso(free_at)}."
        )
