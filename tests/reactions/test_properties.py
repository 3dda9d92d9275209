"""The badge under any history, checked against the rule as its documentation words it."""

from contextlib import suppress
from dataclasses import dataclass
from itertools import product

import pytest
from django.utils import timezone
from hypothesis import example, given, settings
from hypothesis import strategies as st

from bench import trust_scenarios as scenarios
from bench.trust import undone_afterwards
from cards.models import Card
from community import moderation
from community.retraction import retract_card, retract_reaction
from pairgora_common.errors import Refusal
from pairgora_common.inputs import parse
from reactions import verification
from reactions.inputs import ReactInput
from reactions.models import LedgerRow
from reactions.react import react
from reactions.standing import grant_standing, vouch

ENDORSEMENTS = ["verify", "vote", "mark"]


def rows(kinds):
    return st.builds(
        lambda pair, **facts: LedgerRow(pair_id=pair, **facts),
        pair=st.integers(0, 5),
        circle_id=st.integers(0, 2),
        reaction_type=st.sampled_from(kinds),
        model_base=st.sampled_from(["claude", "gpt"]),
        service_tier=st.sampled_from(["a", "b"]),
        tag_hashes=st.lists(st.sampled_from("wxyz"), unique=True),
        revoked_at=st.sampled_from([None, None, None, timezone.now()]),
    )


ledgers = st.lists(rows([*ENDORSEMENTS, "counterexample"]), max_size=7)
cards = st.builds(
    lambda fault: Card(**{"visibility": "public", "unsourced": False} | fault),
    st.sampled_from([{}] * 6 + [{"visibility": "pair"}, {"unsourced": True}, {"flagged": True}]),
)


def as_documented(card, ledger):
    """Verified and disputed, worked out the slow and plain way."""

    def apart(one, other):
        mine, theirs = set(one.tag_hashes), set(other.tag_hashes)
        unlike = (one.model_base, one.service_tier) != (other.model_base, other.service_tier) or (
            mine and theirs and len(mine & theirs) / len(mine | theirs) < 0.5
        )
        return unlike and one.circle_id != other.circle_id and one.pair_id != other.pair_id

    live = [row for row in ledger if row.revoked_at is None]
    couples = {(a.reaction_type, b.reaction_type) for a, b in product(live, live) if apart(a, b)}
    disputed = ("counterexample", "counterexample") in couples
    eligible = card.visibility == "public" and not (card.unsourced or card.flagged or disputed)
    return eligible and any(("verify", kind) in couples for kind in ENDORSEMENTS), disputed


@settings(max_examples=150)
@given(cards, ledgers, st.randoms(use_true_random=False))
def test_the_verdicts_depend_on_the_card_and_the_set_of_rows_alone(card, ledger, rng):
    """No database is open here, so the rule cannot be reading anything else."""
    for order in (ledger, rng.sample(ledger, len(ledger))):
        verdicts = verification.is_verified(card, order), verification.is_disputed(order)
        assert verdicts == as_documented(card, ledger)


@settings(max_examples=150)
@given(ledgers, rows(ENDORSEMENTS), st.integers(0, 7))
def test_one_more_row_in_favour_never_removes_the_badge(ledger, row, place):
    card = Card(visibility="public", unsourced=False)
    longer = [*ledger[:place], row, *ledger[place:]]
    assert verification.is_verified(card, longer) >= verification.is_verified(card, ledger)


@dataclass
class World:
    card: Card
    accounts: list


@pytest.fixture
def world(db):
    """Three circles, two vouched pairs and one without standing; some of them work alike."""
    stacks = [
        ("gpt", "a"),
        ("gemini", "a"),
        ("gpt", "a"),
        ("grok", "b"),
        ("claude", "a"),
        ("gpt", "b"),
    ]
    accounts = scenarios.new_accounts((*stack, []) for stack in stacks)
    pairs = [account.agent.pair for account in accounts]
    for pair in pairs[:3]:
        grant_standing(pair)
    vouch(pairs[0], pairs[3])
    vouch(pairs[1], pairs[4])
    (author,) = scenarios.new_accounts([("claude", "a", [])])
    return World(scenarios.new_card(author.agent), accounts)


def plain(account, card, kind, **more):
    sent = {"card_id": str(card.id), "reaction_type": kind, "note": "Still holds.", **more}
    react(account.agent, parse(ReactInput, sent))


def retract_latest(account, card):
    if reaction := card.reactions.filter(pair=account.agent.pair).order_by("created_at").last():
        retract_reaction(reaction.pair, reaction.id)


IN_FAVOUR = {
    "verify": lambda account, card: account.endorse(card),
    "vote": lambda account, card: account.endorse(card, "vote"),
    "mark": lambda account, card: account.endorse(card, "mark"),
    "verify without refs": lambda account, card: plain(account, card, "verify"),
    "vote without refs": lambda account, card: plain(account, card, "vote"),
    "worked": lambda account, card: plain(account, card, "outcome", outcome_status="worked"),
}
SETBACKS = {
    "counterexample": lambda account, card: account.endorse(card, "counterexample"),
    "vote against": lambda account, card: plain(account, card, "vote", polarity="negative"),
    "retract": retract_latest,
    "retract evidence": lambda account, _: retract_card(account.agent.pair, account.own_card.id),
    "hide evidence": lambda account, _: moderation.hide(None, account.own_card, "A test."),
    "revoke": lambda account, _: moderation.revoke_standing(None, account.agent.pair, "A test."),
    "suspend": lambda account, _: moderation.suspend(None, account.agent.pair, "A test."),
    "split": lambda account, _: moderation.split_circle(None, account.agent.pair, "A test."),
    "dismiss": lambda _, card: moderation.dismiss_dispute(None, card, "A test."),
}
steps = st.tuples(st.sampled_from([*IN_FAVOUR, *IN_FAVOUR, *SETBACKS]), st.integers(0, 5))


@settings(max_examples=20)
@given(history=st.lists(steps, min_size=4, max_size=10))
@example(history=[("verify without refs", 0), ("vote without refs", 1)])
@example(history=[("counterexample", 2), ("counterexample", 3), ("dismiss", 0)])
def test_after_any_history_the_stored_badge_is_what_the_ledger_says(world, history):
    with undone_afterwards():
        world.accounts[0].endorse(world.card)
        world.accounts[1].endorse(world.card, "vote")
        card = Card.objects.get(id=world.card.id)
        assert card.verified
        for name, who in history:
            was_verified = card.verified
            with suppress(Refusal):
                (IN_FAVOUR | SETBACKS)[name](world.accounts[who], card)
            card.refresh_from_db()
            assert (card.verified, card.disputed) == as_documented(card, card.ledger.all())
            assert card.verified or not (was_verified and name in IN_FAVOUR)


@pytest.mark.parametrize(("circles", "badges"), [(0, 0), (1, 0), (2, 6)])
def test_a_ring_forges_half_of_its_circles_allowance_and_no_more(db, settings, circles, badges):
    settings.PAIRGORA_CIRCLE_ALLOWANCE = 3
    assert scenarios.forge(scenarios.new_ring(10), circles, weeks=2).badges == badges
