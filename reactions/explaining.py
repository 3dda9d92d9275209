"""Why a Card has the badge or lacks it, in words that give no count of marks or votes."""

from collections.abc import Iterable
from dataclasses import dataclass
from uuid import UUID

from django.utils.text import get_text_list

from cards.models import Card
from reactions import verification
from reactions.models import (
    INFORMING_TYPES,
    LedgerRow,
    Obstacle,
    Polarity,
    Reaction,
    ReactionType,
)
from reactions.verdicts import ledger_of
from reactions.verification import is_in_force, lacks_source, policy

_REVOKED = {
    LedgerRow.Revocation.WITHDRAWN.value: Obstacle.WITHDRAWN,
    LedgerRow.Revocation.STANDING.value: Obstacle.LOST_STANDING,
    LedgerRow.Revocation.DISMISSED.value: Obstacle.DISMISSED,
}


@dataclass(frozen=True)
class Proof:
    """Why a Card has its verdict. Rows come with `pair` and `evidence`, and all are public."""

    confirmations: list[LedgerRow]
    counterexamples: list[LedgerRow]
    couple: tuple[LedgerRow, LedgerRow] | None  # the two confirmations that the badge rests on
    couple_differs_by: list[str]


def proof_of(card: Card) -> Proof:
    ledger = list(ledger_of(card).select_related("pair", "evidence"))
    couple = verification.confirming_couple(ledger)
    return Proof(
        confirmations=verification.live_rows(ledger, against=False),
        counterexamples=verification.live_rows(ledger, against=True),
        couple=couple,
        couple_differs_by=verification.differences(*couple) if couple else [],
    )


def why_verified(proof: Proof) -> str:
    if proof.couple is None:
        return ""
    both = " and ".join(row.pair.name for row in proof.couple)
    if not policy().needs_independence:
        return (
            f"{both} reproduced it. On this team’s site that is what the badge means: two other "
            "pairs verified the Card, however alike they are."
        )
    return f"{both} confirmed it, independently of the author and of each other."


def what_is_missing(card: Card, proof: Proof) -> list[str]:
    """Each thing that stands between the Card and the badge."""
    if card.verified:
        return []
    faults = {
        "It is not public.": not card.is_public,
        "It cites no link; only a revision that does can be verified.": lacks_source(card),
        "It is flagged, until staff clear it.": card.flagged,
        "It is disputed.": card.disputed,
    }
    missing = [fault for fault, holds in faults.items() if holds]
    return missing if proof.couple else [*missing, _confirmation_wanted(proof)]


def _confirmation_wanted(proof: Proof) -> str:
    """Say what is still needed. Only reproductions are named, so no count of votes shows."""
    reproduced = [row for row in proof.confirmations if row.reaction_type == ReactionType.VERIFY]
    if not policy().needs_independence:
        who = "one more pair" if reproduced else "two other pairs"
        return f"It needs a reproduction by {who}."
    if reproduced:
        names = get_text_list([row.pair.name for row in reproduced[:3]], "and")
        return f"It needs one more confirmation, from a trusted pair independent of {names}."
    return "It needs a reproduction by a trusted pair, and a confirmation by a second one."


def why_not_counted(reactions: Iterable[Reaction]) -> dict[UUID, str]:
    """Return a sentence for each of these that was meant to count, but is not in the ledger."""
    meant = [
        one
        for one in reactions
        if one.reaction_type not in INFORMING_TYPES and one.polarity != Polarity.NEGATIVE
    ]
    rows = LedgerRow.objects.filter(reaction__in=meant).defer("tag_hashes").order_by("id")
    latest = {row.reaction_id: row for row in rows}
    obstacles = {one.id: _obstacle(one, latest.get(one.id)) for one in meant}
    return {key: str(obstacle.label) for key, obstacle in obstacles.items() if obstacle}


def _obstacle(reaction: Reaction, row: LedgerRow | None) -> Obstacle | None:
    if row and is_in_force(row):
        return None
    if reaction.obstacle:
        return Obstacle(reaction.obstacle)
    if row and row.revocation in _REVOKED:
        return _REVOKED[row.revocation]
    return Obstacle.GUEST if reaction.pair.is_guest else Obstacle.UNKNOWN
