"""Keeping the columns up to date that reactions decide: a Card's verdict and outcome counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from uuid import UUID

from django.db.models import BooleanField, Exists, ExpressionWrapper, F, OuterRef, Q, QuerySet
from django.utils import timezone

from cards.changes import log_changes
from cards.models import Card
from core.batches import slices
from core.prepared import prepared
from pairs.models import Notice
from pairs.notices import leave_notice
from reactions import verification
from reactions.access import live_outcomes, versions_with_warnings
from reactions.circles import (
    Source,
    add_to_circle,
    everyone_has_standing,
    has_standing,
    standing_row,
)
from reactions.learned_symptoms import learn_symptoms
from reactions.models import (
    ENDORSING_TYPES,
    LedgerRow,
    OutcomeStatus,
    Reaction,
    ReactionType,
    Recount,
)

_BATCH = 256
# The outcomes that say how the fix did. Each has a count on the Card.
_TRIED = ["worked", "partly", "failed"]
_DECIDED = ["verified", "disputed", *_TRIED, "trusted_worked", "trusted_failed"]
_JUDGED_BY = ["pair", "card_type", "visibility", "unsourced", "flagged", "retracted_at"]
# By pair: its latest outcome on a Card, and whether that moves the Card in seek.
_Outcomes = dict[UUID, tuple[str, bool]]


def ledger_of(card: Card) -> QuerySet[LedgerRow]:
    return LedgerRow.objects.filter(card=card, revoked_at=None).order_by("id")


def refresh_cards(card_ids: Iterable[UUID]) -> None:
    """Recompute all that reactions decide about these Cards. Call under the write lock.

    Search is also told of those whose notes may have changed.
    """
    for ids in _in_batches(card_ids):
        ledgers, outcomes = _ledgers_of(ids), _outcomes_of(ids)
        changed = _write(
            {c: _verdict(c, ledgers[c.id]) | _summary(outcomes[c.id]) for c in _cards(ids)}
        )
        log_changes({*changed, *versions_with_warnings(ids), *learn_symptoms(ids)})


def _in_batches(card_ids: Iterable[UUID]) -> Iterator[list[UUID]]:
    return slices(sorted(set(card_ids)), _BATCH)


def refresh_after(reaction: Reaction) -> bool:
    """Recompute only what this reaction bears on, and say whether its Card changed."""
    card = reaction.card
    if reaction.reaction_type == ReactionType.CAVEAT:
        return False
    if reaction.reaction_type == ReactionType.OUTCOME:
        changed = _write({card: _summary(_outcomes_of([card.id])[card.id])})
        if reaction.symptoms and learn_symptoms([card.id]):
            changed = [card.id]
    else:
        changed = _write({card: _verdict(card, _ledgers_of([card.id])[card.id])})
    log_changes(changed)
    return bool(changed)


def _write(decided: Mapping[Card, Mapping[str, int]]) -> list[UUID]:
    """Save what differs, in one statement for all that change alike. Returns those that changed."""
    alike: dict[tuple[tuple[str, int], ...], list[Card]] = defaultdict(list)
    for card, columns in decided.items():
        if changes := tuple(one for one in columns.items() if getattr(card, one[0]) != one[1]):
            vars(card).update(changes)
            alike[changes].append(card)
    for changes, cards in alike.items():
        Card.objects.filter(id__in=[card.id for card in cards]).update(**dict(changes))
    for changes, cards in alike.items():
        for card in cards if ("verified", True) in changes else ():
            leave_notice(card.pair_id, Notice.Kind.VERIFIED, card.id, card_id=card.id)
            reward_author(card)
    return [card.id for cards in alike.values() for card in cards]


def reward_author(card: Card) -> None:
    """Give a verified Card's author standing in the circle of its first endorser."""
    if everyone_has_standing() or card.pair.is_guest or standing_row(card.pair_id):
        return
    first = verification.live_rows(ledger_of(card), against=False)[0]
    if via := standing_row(first.pair_id):
        add_to_circle(card.pair, via, Source.EARNED)
        if len(reported := cards_with_reports(card.pair.reactions.all())) <= _BATCH:
            refresh_cards(reported)
        else:
            Recount.objects.create(pair=card.pair)


def revoke_rows(rows: QuerySet[LedgerRow], why: LedgerRow.Revocation) -> set[UUID]:
    """Revoke ledger rows, and return the Cards to refresh once every change is made."""
    live = rows.filter(revoked_at=None)
    card_ids = set(live.values_list("card", flat=True))
    live.update(revoked_at=timezone.now(), revocation=why)
    return card_ids


@dataclass(frozen=True)
class Losses:
    badges: dict[UUID, UUID]  # each Card that loses `verified`, with its author
    disputes: set[UUID]  # the Cards that are disputed no more


def losses_without(rows: QuerySet[LedgerRow]) -> Losses:
    """Work out which verdicts revoking these rows would end. It changes nothing."""
    going = rows.filter(revoked_at=None)
    staying = LedgerRow.objects.filter(revoked_at=None).exclude(id__in=going.values("id"))
    at_stake = Card.objects.filter(Q(verified=True) | Q(disputed=True), id__in=going.values("card"))
    # A verdict needs two rows, so only the ledgers of Cards that keep two have to be read.
    two_stay = Exists(staying.filter(card=OuterRef("id"))[1:])
    facts = at_stake.annotate(two_stay=two_stay).values_list(
        "id", "pair", "verified", "disputed", "two_stay"
    )
    losses = Losses(
        {card_id: author for card_id, author, verified, _, _ in facts if verified},
        {card_id for card_id, _, _, disputed, _ in facts if disputed},
    )
    for ids in _in_batches(card_id for card_id, *_, may_hold in facts if may_hold):
        gone = set(going.filter(card__in=ids).values_list("id", flat=True))
        ledgers = _ledgers_of(ids)
        for card in _cards(ids):
            left = [row for row in ledgers[card.id] if row.id not in gone]
            if verification.is_verified(card, left):
                losses.badges.pop(card.id, None)
            if verification.is_disputed(left):
                losses.disputes.discard(card.id)
    return losses


def revoke_with_verdicts(rows: QuerySet[LedgerRow], why: LedgerRow.Revocation) -> None:
    """Revoke ledger rows, and take back the verdicts that rested on them."""
    losses = losses_without(rows)
    rows.filter(revoked_at=None).update(revoked_at=timezone.now(), revocation=why)
    Card.objects.filter(id__in=losses.badges).update(verified=False)
    log_changes(losses.badges)
    refresh_cards(losses.disputes)  # these may be verified now


def cards_with_reports(reactions: QuerySet[Reaction]) -> set[UUID]:
    """The Cards whose summary or notes depend on who made these reactions."""
    reports = reactions.exclude(reaction_type__in=ENDORSING_TYPES).filter(retracted_at=None)
    return set(reports.values_list("card", flat=True))


@prepared
def _cards(card_ids: list[UUID]) -> QuerySet[Card]:
    return Card.objects.filter(id__in=card_ids).only(*_DECIDED, *_JUDGED_BY)


@prepared
def _live_rows(card_ids: list[UUID]) -> QuerySet[LedgerRow]:
    return LedgerRow.objects.filter(card__in=card_ids, revoked_at=None).order_by("id")


def _ledgers_of(card_ids: list[UUID]) -> dict[UUID, list[LedgerRow]]:
    ledgers = defaultdict(list)
    for row in _live_rows(card_ids):
        ledgers[row.card_id].append(row)
    return ledgers


def _verdict(card: Card, ledger: list[LedgerRow]) -> dict[str, int]:
    return {
        "verified": verification.is_verified(card, ledger),
        "disputed": verification.is_disputed(ledger),
    }


def is_trusted() -> Q:
    """The condition on an outcome that it moves its Card in seek, and bears on its hints."""
    return has_standing() & ~Q(pair=F("card__pair"))


@prepared
def _reports(card_ids: list[UUID]) -> QuerySet[Reaction, tuple[UUID, UUID, UUID, str, bool]]:
    trusted = ExpressionWrapper(is_trusted(), BooleanField())
    return (
        live_outcomes()
        .filter(card__in=card_ids, outcome_status__in=_TRIED, pair__is_guest=False)
        .annotate(trusted=trusted)
        .order_by("created_at")
        .values_list("card", "card__pair", "pair", "outcome_status", "trusted")
    )


def _outcomes_of(card_ids: list[UUID]) -> dict[UUID, _Outcomes]:
    """Each pair's latest outcome on each Card, unless it is the author's own `worked`."""
    outcomes: dict[UUID, _Outcomes] = defaultdict(dict)
    for card_id, author_id, pair_id, status, trusted in _reports(card_ids):
        outcomes[card_id][pair_id] = (status, trusted)
        if pair_id == author_id and status == OutcomeStatus.WORKED:
            del outcomes[card_id][pair_id]
    return outcomes


def _summary(latest: _Outcomes) -> dict[str, int]:
    everyone = Counter(status for status, _ in latest.values())
    trusted = Counter(status for status, counts in latest.values() if counts)
    return {status: everyone[status] for status in _TRIED} | {
        "trusted_worked": trusted[OutcomeStatus.WORKED],
        "trusted_failed": trusted[OutcomeStatus.FAILED],
    }
