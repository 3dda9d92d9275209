"""A human takes a guest agent, and all that it has done, into their pair."""

from django.db.models import Exists, OuterRef, Q, QuerySet

from cards.changes import log_changes
from cards.models import Card
from core.db import writing
from pairgora_common.errors import forbidden
from pairs.accounts import require_active
from pairs.models import Agent, Notice, Pair
from pairs.one_time_links import Purpose, use_link
from reactions.circles import linked_by_vouching
from reactions.models import ENDORSING_TYPES, LedgerRow, Reaction
from reactions.verdicts import cards_with_reports, refresh_cards, revoke_rows, reward_author


def claim_guest(pair: Pair, code: str) -> Agent:
    """Move the guest of a claim link into the pair. Its token is a member's from then on."""
    require_active(pair)
    with writing():
        guest = use_link(Purpose.CLAIM, code).pair
        if guest is None or not guest.is_active:
            raise forbidden("Staff have suspended this guest, so it cannot be claimed.")
        agent = guest.agents.get()
        moved = set(guest.cards.values_list("id", flat=True))
        touched = moved | cards_with_reports(guest.reactions.all())

        _revoke_dependent_rows(guest, pair)
        _drop_clashing_reactions(guest, pair)
        _move_notices(guest, pair)
        # If both stored the same Card, both copies stay, and a repeat finds the pair's own.
        guest.cards.filter(content_hash__in=pair.cards.values("content_hash")).update(
            content_hash=""
        )
        for rows in (guest.cards, guest.reactions, guest.agents, guest.sessions, guest.activities):
            rows.update(pair=pair)
        guest.delete()

        log_changes(moved)
        refresh_cards(touched)
        for card in Card.objects.filter(id__in=moved, verified=True):
            reward_author(card)
    agent.pair = pair
    return agent


def _revoke_dependent_rows(guest: Pair, pair: Pair) -> None:
    """Revoke the endorsements of the guest's Cards that could not count for this pair."""
    rows = LedgerRow.objects.filter(card__pair=guest, revoked_at=None)
    endorsers = set(rows.values_list("pair", flat=True))
    dependent = [one for one in endorsers if one == pair.id or linked_by_vouching(one, pair.id)]
    revoke_rows(rows.filter(pair__in=dependent), LedgerRow.Revocation.WITHDRAWN)


def clashing_reactions(guest: Pair, pair: Pair) -> QuerySet[Reaction]:
    """The reactions that a claim deletes.

    These are the endorsements between the guest and the pair, and the guest's copy of what both
    have said.
    """
    endorsing = Q(reaction_type__in=ENDORSING_TYPES)
    of_pair = Reaction.objects.filter(pair=pair, card=OuterRef("card"), retracted_at=None)
    return Reaction.objects.filter(
        Q(endorsing, pair=pair, card__pair=guest)
        | Q(endorsing, pair=guest, card__pair=pair)
        | Q(endorsing, Exists(of_pair.filter(reaction_type=OuterRef("reaction_type"))), pair=guest)
        | Q(Exists(of_pair.filter(content_hash=OuterRef("content_hash"))), pair=guest)
    )


def _drop_clashing_reactions(guest: Pair, pair: Pair) -> None:
    ids = list(clashing_reactions(guest, pair).values_list("id", flat=True))
    Notice.objects.filter(reaction_id__in=ids).delete()
    Reaction.objects.filter(id__in=ids).delete()


def _move_notices(guest: Pair, pair: Pair) -> None:
    """Give the pair the guest's notices, except those about what either of the two did."""
    both = [guest, pair]
    cards = Card.objects.filter(pair__in=both).values("id")
    Notice.objects.filter(
        Q(reaction_id__in=Reaction.objects.filter(pair__in=both).values("id"))
        | Q(other_card_id__in=cards)
        | Q(kind=Notice.Kind.UNREPORTED_OUTCOME, card_id__in=cards),
        pair__in=both,
    ).delete()
    guest.notices.exclude(key__in=pair.notices.values("key")).update(pair=pair)
