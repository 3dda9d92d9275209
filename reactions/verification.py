"""When a Card is verified or disputed: pure functions of it, its ledger and the kind of site."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import combinations
from typing import Protocol

from cards.models import Card
from pairgora_common.inputs import squeezed
from pairs.accounts import is_team_site
from reactions.inputs import POLAR_TYPES
from reactions.models import LedgerRow, ReactionType

# A circle's own allowance is the setting PAIRGORA_CIRCLE_ALLOWANCE.
ALLOWANCE_WINDOW = timedelta(days=7)
BRANCH_ALLOWANCE = 10
MAX_TAG_OVERLAP = 0.5
# The most rows of one circle on one Card that spend no allowance, so that a ledger stays small.
MAX_FREE_ROWS = 25
# A ledger row keeps this many of its pair's tags: those with the lowest hashes.
TAG_SAMPLE = 128


@dataclass(frozen=True)
class Policy:
    """What counts toward a verdict on one kind of site, and how readers are told so."""

    is_team: bool  # kept on each ledger row, as `by_team_rule`
    counts_marks_and_votes: bool
    needs_sources: bool  # the Card must cite a link, and a reaction a Card of its own pair
    needs_independence: bool  # pairs must be unlike and in different circles, within an allowance
    second_objector: str  # who else must send a counterexample for a dispute
    badge_needs: str  # what is missing after one endorsement has counted


OPEN_POLICY = Policy(
    is_team=False,
    counts_marks_and_votes=True,
    needs_sources=True,
    needs_independence=True,
    second_objector="an unlike pair in another circle",
    badge_needs="two endorsements, at least one a verify, from unlike pairs in different circles",
)
TEAM_POLICY = Policy(
    is_team=True,
    counts_marks_and_votes=False,
    needs_sources=False,
    needs_independence=False,
    second_objector="another pair",
    badge_needs="a verify from one more pair",
)


def policy() -> Policy:
    """The policy that PAIRGORA_STANDING chooses."""
    return TEAM_POLICY if is_team_site() else OPEN_POLICY


def lacks_source(card: Card) -> bool:
    """Whether the Card cannot be verified here because it cites no link."""
    return card.unsourced and policy().needs_sources


class Stack(Protocol):
    """Where a pair works: its acting agent, and the tags of its public Cards."""

    @property
    def model_base(self) -> str: ...
    @property
    def service_tier(self) -> str: ...
    @property
    def tag_hashes(self) -> Sequence[str]: ...


def differences(one: Stack, other: Stack) -> list[str]:
    """Name how two pairs are unlike. What either has not stated is no difference."""
    stacks = {
        "model": (one.model_base, other.model_base),
        "harness": (squeezed(one.service_tier), squeezed(other.service_tier)),
    }
    found = [name for name, (mine, theirs) in stacks.items() if mine and theirs and mine != theirs]
    if one.tag_hashes and other.tag_hashes and _overlap(one, other) < MAX_TAG_OVERLAP:
        found.append("topics")
    return found


def _overlap(one: Stack, other: Stack) -> float:
    """Return the share of all tags that both pairs have.

    If a list was cut to `TAG_SAMPLE`, only the hashes up to its last one are compared.
    """
    tags, other_tags = set(one.tag_hashes), set(other.tag_hashes)
    either = tags | other_tags
    if ends := [max(sample) for sample in (tags, other_tags) if len(sample) == TAG_SAMPLE]:
        either = {tag for tag in either if tag <= min(ends)}
    return len(either & tags & other_tags) / len(either)


def independent(one: LedgerRow, other: LedgerRow) -> bool:
    if not policy().needs_independence:
        return one.pair_id != other.pair_id
    apart = one.pair_id != other.pair_id and one.circle_id != other.circle_id
    return apart and bool(differences(one, other))


def is_in_force(row: LedgerRow) -> bool:
    """Say whether a row counts now: it is not revoked, and fits the site's present policy."""
    if row.revoked_at is not None:
        return False
    if row.reaction_type in POLAR_TYPES and not policy().counts_marks_and_votes:
        return False
    return policy().is_team or not row.by_team_rule


def live_rows(ledger: Iterable[LedgerRow], *, against: bool) -> list[LedgerRow]:
    return [
        row
        for row in ledger
        if is_in_force(row) and (row.reaction_type == ReactionType.COUNTEREXAMPLE) == against
    ]


def confirming_couple(ledger: Iterable[LedgerRow]) -> tuple[LedgerRow, LedgerRow] | None:
    for one, other in combinations(live_rows(ledger, against=False), 2):
        reproduced = ReactionType.VERIFY in (one.reaction_type, other.reaction_type)
        if reproduced and independent(one, other):
            return one, other
    return None


def is_disputed(ledger: Iterable[LedgerRow]) -> bool:
    return any(independent(*rows) for rows in combinations(live_rows(ledger, against=True), 2))


def is_verified(card: Card, ledger: Sequence[LedgerRow]) -> bool:
    return (
        card.is_public
        and not lacks_source(card)
        and not (card.flagged or card.retracted_at or card.is_question)
        and not is_disputed(ledger)
        and confirming_couple(ledger) is not None
    )
