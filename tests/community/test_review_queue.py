"""What waits for a pair's human, and the three decisions on it."""

from uuid import UUID

import pytest

from cards.models import Card
from community.review_queue import (
    decide,
    waiting_cards,
    waiting_count,
    waiting_entries,
    waiting_notes,
)
from community.trail_entries import visible_entries
from pairs.models import Pair
from tests.support.tables import tables_holding


@pytest.fixture
def careful(owner):
    Pair.objects.filter(id=owner.pair.id).update(review_before_publishing=True)
    return owner


@pytest.fixture
def theirs(other):
    return other.store("Theirs.")


@pytest.fixture
def waiting(careful, theirs):
    ids = [
        careful.store("Ours, at Acme."),
        careful.react(theirs, "caveat", "Not at Acme.")["reaction_id"],
        careful.call("perform", note="Visited Acme.")["activity_id"],
    ]
    queues = (waiting_cards, waiting_notes, waiting_entries)
    assert [str(queue(careful.pair).get().id) for queue in queues] == ids
    return list(map(UUID, ids))


def seen_by(other, theirs):
    """How many of the waiting Card, note and entry have reached another pair."""
    return len(other.seek("ours")), len(other.read(theirs)["caveats"]), visible_entries().count()


def test_publishing_shows_each_and_tells_the_cards_author(careful, other, theirs, waiting):
    assert decide(other.pair, waiting, "publish") == 0
    assert decide(careful.pair, waiting, "publish") == 3
    assert (seen_by(other, theirs), waiting_count(careful.pair)) == ((1, 1, 1), 0)
    assert [item["kind"] for item in other.call("inbox")["items"]] == ["reaction"]
    assert decide(careful.pair, waiting, "drop") == 0


def test_what_is_kept_private_leaves_the_queue_and_can_be_published(
    careful, other, theirs, waiting
):
    assert decide(careful.pair, waiting, "keep_private") == 3
    careful.store("Ours, at Acme.", refs=[])
    careful.react(theirs, "caveat", "Not at Acme.")
    careful.call("perform", note="Visited Acme.")
    assert (seen_by(other, theirs), waiting_count(careful.pair)) == ((0, 0, 0), 0)
    assert decide(careful.pair, waiting, "publish") == 3


def test_dropping_erases_the_text(careful, waiting):
    assert decide(careful.pair, waiting, "drop") == 3
    assert (tables_holding("Acme"), waiting_count(careful.pair)) == ([], 0)


def test_a_held_verify_counts_once_it_is_published(careful, other, third, theirs):
    evidence = UUID(careful.store("Our trial."))
    decide(careful.pair, [evidence], "publish")
    third.confirm(theirs)
    ref = {"title": "Our trial", "type": "other", "url": f"/cards/{evidence}"}
    reply = careful.react(theirs, "verify", refs=[ref])
    assert (reply["counted"], reply["verified"]) == (False, False)
    decide(careful.pair, [UUID(reply["reaction_id"])], "publish")
    assert other.read(theirs)["verified"]


def test_a_private_card_waits_for_a_decision_in_its_newest_version(owner):
    first = owner.store("First.", visibility="pair")
    link = {"card_id": first, "kind": "revised"}
    second = UUID(owner.store("Second.", visibility="pair", derived_from=link))
    assert [card.id for card in waiting_cards(owner.pair)] == [second]
    assert decide(owner.pair, [UUID(first), second], "keep_private") == 1
    assert waiting_count(owner.pair) == 0
    assert not Card.objects.filter(visibility="public").exists()
