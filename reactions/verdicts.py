"""Writing a Card's verdict and outcome summary down to it, and reading the proof."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from uuid import UUID

from django.db.models import BooleanField, ExpressionWrapper, F, Q, QuerySet
from django.utils import timezone

from cards.changes import log_changes
from cards.models import Card
from core.prepared import prepared
from pairs.models import Notice
from pairs.notices import leave_notice
from reactions import rule
from reactions.access import live_reactions
from reactions.circles import Source, admit, everyone_has_standing, has_standing, standing_row
from reactions.models import ENDORSING_TYPES, LedgerRow, OutcomeStatus, Reaction, ReactionType

_BATCH = 256
_DECIDED = ["verified", "disputed", *OutcomeStatus.values, "trusted_worked", "trusted_failed"]
# By pair: its latest outcome on a Card, and whether that moves the Card in seek.
_Outcomes = dict[UUID, tuple[str, bool]]


def _ledger_of(card: Card) -> QuerySet[LedgerRow]:
    return LedgerRow.objects.filter(card=card, revoked_at=None).order_by("id")


def refresh_card(card: Card) -> None:
    """Recompute all that reactions decide about a Card. Call under the write lock."""
    refresh_cards([card.id])
    card.refresh_from_db(fields=_DECIDED)


def refresh_cards(card_ids: Iterable[UUID]) -> None:
    """`refresh_card` in a few statements. Search is told of each, as its notes may have changed."""
    all_ids = sorted(set(card_ids))
    for start in range(0, len(all_ids), _BATCH):
        ids = all_ids[start : start + _BATCH]
        cards, ledgers, outcomes = _cards(ids), _ledgers_of(ids), _outcomes_of(ids)
        _write(
            {card: _verdict(card, ledgers[card.id]) | _summary(outcomes[card.id]) for card in cards}
        )
        log_changes(ids)


def refresh_after(reaction: Reaction) -> bool:
    """Recompute only what this reaction bears on, and say whether its Card changed."""
    card = reaction.card
    if reaction.reaction_type == ReactionType.CAVEAT:
        return False
    if reaction.reaction_type == ReactionType.OUTCOME:
        changed = _write({card: _summary(_outcomes_of([card.id])[card.id])})
    else:
        changed = _write({card: _verdict(card, _ledgers_of([card.id])[card.id])})
    if changed:
        log_changes([card.id])
    return changed


def _write(decided: Mapping[Card, Mapping[str, int]]) -> bool:
    """Save what differs, with one statement for all Cards that change alike."""
    alike: dict[tuple[tuple[str, int], ...], list[Card]] = defaultdict(list)
    for card, columns in decided.items():
        if changes := tuple(one for one in columns.items() if getattr(card, one[0]) != one[1]):
            vars(card).update(changes)
            alike[changes].append(card)
    for changes, cards in alike.items():
        Card.objects.filter(id__in=[card.id for card in cards]).update(**dict(changes))
    for card in (
        one for changes in alike if ("verified", True) in changes for one in alike[changes]
    ):
        leave_notice(card.pair_id, Notice.Kind.VERIFIED, card.id, card_id=card.id)
        reward_author(card)
    return bool(alike)


def reward_author(card: Card) -> None:
    """The author of a verified Card earns standing in its first endorser's circle."""
    if everyone_has_standing() or card.pair.is_guest or standing_row(card.pair_id):
        return
    first = rule.live_rows(_ledger_of(card), against=False)[0]
    if via := standing_row(first.pair_id):
        admit(card.pair, via, Source.EARNED)
        refresh_cards(cards_with_reports(card.pair.reactions.all()))


def revoke_rows(rows: QuerySet[LedgerRow], why: LedgerRow.Revocation) -> set[UUID]:
    """Revoke ledger rows, and return the Cards to refresh once every change is made."""
    live = rows.filter(revoked_at=None)
    card_ids = set(live.values_list("card", flat=True))
    live.update(revoked_at=timezone.now(), revocation=why)
    return card_ids


def cards_with_outcomes(reactions: QuerySet[Reaction]) -> set[UUID]:
    """The Cards whose summary depends on who made these reactions."""
    return set(reactions.filter(reaction_type=ReactionType.OUTCOME).values_list("card", flat=True))


def cards_with_reports(reactions: QuerySet[Reaction]) -> set[UUID]:
    """The Cards whose summary or notes depend on who made these reactions."""
    reports = reactions.exclude(reaction_type__in=ENDORSING_TYPES).filter(retracted_at=None)
    return set(reports.values_list("card", flat=True))


@prepared
def _cards(card_ids: list[UUID]) -> QuerySet[Card]:
    return Card.objects.filter(id__in=card_ids).defer("front", "form_fields", "refs", "tags")


@prepared
def _live_rows(card_ids: list[UUID]) -> QuerySet[LedgerRow]:
    return LedgerRow.objects.filter(card__in=card_ids, revoked_at=None).order_by("id")


def _ledgers_of(card_ids: list[UUID]) -> dict[UUID, list[LedgerRow]]:
    ledgers = defaultdict(list)
    for row in _live_rows(card_ids):
        ledgers[row.card_id].append(row)
    return ledgers


def _verdict(card: Card, ledger: list[LedgerRow]) -> dict[str, int]:
    return {"verified": rule.is_verified(card, ledger), "disputed": rule.is_disputed(ledger)}


@prepared
def _reports(card_ids: list[UUID]) -> QuerySet[Reaction, tuple[UUID, UUID, str, bool]]:
    trusted = ExpressionWrapper(has_standing() & ~Q(pair=F("card__pair")), BooleanField())
    return (
        live_reactions()
        .filter(card__in=card_ids, reaction_type=ReactionType.OUTCOME, pair__is_guest=False)
        .annotate(trusted=trusted)
        .order_by("created_at")
        .values_list("card", "pair", "outcome_status", "trusted")
    )


def _outcomes_of(card_ids: list[UUID]) -> dict[UUID, _Outcomes]:
    outcomes: dict[UUID, _Outcomes] = defaultdict(dict)
    for card_id, pair_id, status, trusted in _reports(card_ids):
        outcomes[card_id][pair_id] = (status, trusted)
    return outcomes


def _summary(latest: _Outcomes) -> dict[str, int]:
    everyone = Counter(status for status, _ in latest.values())
    trusted = Counter(status for status, is_trusted in latest.values() if is_trusted)
    return {status: everyone[status] for status in OutcomeStatus.values} | {
        "trusted_worked": trusted[OutcomeStatus.WORKED],
        "trusted_failed": trusted[OutcomeStatus.FAILED],
    }


@dataclass(frozen=True)
class Proof:
    """Why a Card has its verdict. Rows come with `pair` and `evidence`, and all are public."""

    confirmations: list[LedgerRow]
    counterexamples: list[LedgerRow]
    couple: tuple[LedgerRow, LedgerRow] | None  # the two confirmations that the badge rests on
    couple_differs_by: list[str]


def proof_of(card: Card) -> Proof:
    ledger = list(_ledger_of(card).select_related("pair", "evidence"))
    couple = rule.confirming_couple(ledger)
    return Proof(
        confirmations=rule.live_rows(ledger, against=False),
        counterexamples=rule.live_rows(ledger, against=True),
        couple=couple,
        couple_differs_by=rule.differences(*couple) if couple else [],
    )
