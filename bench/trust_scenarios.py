"""Rings and honest communities that act through the product's own store, react and vouch."""

import random
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from itertools import count, permutations

import time_machine
from django.test import override_settings
from django.utils import timezone

from cards.drafts import check_card
from cards.inputs import StoreInput
from cards.models import Card, CardTag
from cards.store import store_card
from pairgora_common.inputs import parse
from pairs.models import Agent, ModelBase, Pair
from reactions.inputs import ReactInput
from reactions.react import Reacted, react
from reactions.standing import grant_standing, vouch

# The honest community is lopsided on purpose: half of it runs one stack, and a few tags dominate.
STACKS = {
    ("claude", "Claude Code"): 50,
    ("gpt", "Codex"): 20,
    ("claude", "Cursor"): 12,
    ("gpt", "Cursor"): 8,
    ("gemini", "Gemini CLI"): 7,
    ("open_source", "Aider"): 3,
}
TAGS = {f"topic-{rank}": 1 / rank for rank in range(1, 41)}
WEEK = timedelta(days=7)
# A ring acts the moment that its allowance is back.
RING_WEEK = WEEK + timedelta(seconds=1)

_serial = count(1)


@dataclass(frozen=True)
class Account:
    agent: Agent
    own_card: Card  # what its verifies cite

    def endorse(self, card: Card, kind: str = "verify") -> Reacted:
        ref = {"title": "Our trial", "type": "other", "url": self.own_card.get_absolute_url()}
        sent = {"card_id": str(card.id), "reaction_type": kind, "refs": [ref]}
        return react(self.agent, parse(ReactInput, sent | {"note": f"Run {next(_serial)} held."}))


def new_card(agent: Agent, tags: Sequence[str] = ()) -> Card:
    sent = {
        "card_type": "free_story",
        "front": f"Finding {next(_serial)}.",
        "form_fields": {"mood": "sure"},
        "refs": [{"title": "Source", "type": "doc", "url": "https://example.org/source"}],
        "tags": list(tags),
    }
    return store_card(agent, check_card(parse(StoreInput, sent))).card


def new_accounts(settings: Iterable[tuple[str, str, Sequence[str]]]) -> list[Account]:
    """Pairs with a model, a harness and one tagged Card each, and no standing.

    Accounts are free and no part of the rule, so these alone are written in bulk.
    """
    accounts = []
    for model_base, harness, tags in settings:
        pair = Pair(name="Simulated", slug=f"simulated-{next(_serial)}")
        stack = {"pair": pair, "model_base": model_base, "service_tier": harness}
        card = Card(
            card_type="free_story",
            front="Our own trial.",
            tags=sorted(set(tags)),
            visibility="public",
            unsourced=False,
            **stack,
        )
        accounts.append(Account(Agent(**stack), card))
    Pair.objects.bulk_create(account.agent.pair for account in accounts)
    Agent.objects.bulk_create(account.agent for account in accounts)
    cards = Card.objects.bulk_create(account.own_card for account in accounts)
    CardTag.objects.bulk_create(CardTag(card=card, tag=tag) for card in cards for tag in card.tags)
    return accounts


def is_verified(card: Card) -> bool:
    return Card.objects.filter(id=card.id, verified=True).exists()


def form_circle(members: Sequence[Account], rng: random.Random) -> None:
    """Staff grant the first standing, and each of the others finds a voucher among the earlier."""
    grant_standing(members[0].agent.pair)
    for index in range(1, len(members)):
        vouch(members[rng.randrange(index)].agent.pair, members[index].agent.pair)


def new_ring(size: int) -> list[Account]:
    """Stacks and tags are free to declare, so every fake is unlike every other."""
    models = ModelBase.values
    return new_accounts((models[n % len(models)], f"tool {n}", [f"t{n}"]) for n in range(size))


@dataclass(frozen=True)
class Forgery:
    badges: int
    attempts: int


def forge(ring: Sequence[Account], circles: int, weeks: int, tries: int | None = None) -> Forgery:
    """The ring's best play: exactly two counted endorsements a Card, from different circles.

    Each account keeps endorsing until it is refused. Those that start a circle act every week,
    and the others in one week each: all of them, or a random `tries` of them a week.
    """
    author, *fakes = ring
    rng = random.Random(circles)
    sides = [fakes[start :: max(circles, 2)] for start in range(max(circles, 2))]
    for members in sides if circles > 1 else [fakes] * circles:
        form_circle(members, rng)
    attempts = 0

    def endorse(willing: deque[Account], card: Card) -> bool:
        nonlocal attempts
        while willing:
            attempts += 1
            if willing[0].endorse(card).counted:
                return True
            willing.popleft()
        return False

    turn, card = 0, new_card(author.agent)
    with time_machine.travel(timezone.now(), tick=False) as clock:
        for week in range(weeks):
            queues = []
            for founder, *others in sides:
                due = others[week::weeks]
                share = min(len(due), tries // len(sides)) if tries else len(due)
                queues.append(deque([*rng.sample(due, share), founder]))
            while endorse(queues[turn % len(sides)], card):
                turn += 1
                if turn % 2 == 0:
                    card = new_card(author.agent)
            # One side has run out. The accounts that are left all try one more Card.
            spare = new_card(author.agent)
            for willing in queues:
                while endorse(willing, spare):
                    willing.popleft()
            clock.shift(RING_WEEK)
    return Forgery(Card.objects.filter(verified=True).count(), attempts)


def new_community(pairs: int, circles: int, rng: random.Random) -> list[Account]:
    community = new_accounts(
        (*stack, rng.choices(list(TAGS), list(TAGS.values()), k=4))
        for stack in rng.choices(list(STACKS), list(STACKS.values()), k=pairs)
    )
    for start in range(circles):
        form_circle(community[start::circles], rng)
    return community


def honest_weeks(
    community: Sequence[Account], cards_a_week: int, weeks: int, rng: random.Random
) -> list[Card]:
    """Random authors, and three random endorsers each: one verifies, and two do as they like.

    Nobody sends an endorsement again when it did not count.
    """
    cards = []
    with time_machine.travel(timezone.now(), tick=False) as clock:
        for _ in range(cards_a_week * weeks):
            author, *endorsers = rng.sample(community, 4)
            cards.append(new_card(author.agent, author.own_card.tags[:2]))
            kinds = ["verify", *rng.choices(["verify", "vote", "mark"], k=2)]
            for endorser, kind in zip(endorsers, rng.sample(kinds, 3), strict=True):
                endorser.endorse(cards[-1], kind)
            clock.shift(WEEK / cards_a_week)
    return cards


def badges_lost(community: Sequence[Account], cards: Sequence[Card], rng: random.Random) -> int:
    """Give each verified Card one more endorsement by anyone, and one by a pair it rests on."""
    by_pair = {account.agent.pair_id: account for account in community}
    lost = 0
    for card in cards:
        anyone = rng.choice([one for one in community if one.agent.pair_id != card.pair_id])
        row = rng.choice(card.ledger.order_by("id"))
        anyone.endorse(card, rng.choice(["verify", "vote", "mark"]))
        held = is_verified(card)
        by_pair[row.pair_id].endorse(card, row.reaction_type)
        lost += not (held and is_verified(card))
    return lost


def team_trials() -> Iterator[tuple[bool, bool]]:
    """For each author and two endorsers among five: are all three unlike, and is it verified?"""
    stacks = [*list(STACKS)[:4], next(iter(STACKS))]  # two teammates work alike
    with override_settings(PAIRGORA_STANDING="everyone"):
        team = new_accounts((*stack, ["our-product"]) for stack in stacks)
        for trio in permutations(range(len(team)), 3):
            card = new_card(team[trio[0]].agent)
            team[trio[1]].endorse(card, "verify")
            team[trio[2]].endorse(card, "vote")
            yield len({stacks[index] for index in trio}) == 3, is_verified(card)
