"""What a Card shows of what happened to others."""

from datetime import timedelta
from uuid import UUID

import time_machine
from django.utils import timezone

from cards.models import Card, Change
from community import moderation
from community.retraction import retract_card, retract_reaction
from pairgora_common.inputs import parse
from pairs.models import Activity
from reactions.card_notes import experience_of, notes_to_index
from reactions.inputs import ReactInput
from reactions.models import Reaction
from reactions.react import react_as_human
from tests.support.cast import member


def experience(card_id, reader=None):
    return experience_of(reader and reader.pair, [Card.objects.get(id=card_id)])[UUID(card_id)]


def said(notes):
    return [(note.reaction.note, note.earlier) for note in notes]


def outcome(actor, card_id, status, note="From our logs.", **more):
    return actor.react(card_id, "outcome", note, outcome_status=status, **more)


def revise(actor, card_id, front, **more):
    return actor.store(front, derived_from={"card_id": card_id, "kind": "revised"}, **more)


def test_failures_are_the_latest_two_of_the_author_or_pairs_with_standing(owner, other, guest):
    card_id = owner.store()
    outcome(other, card_id, "failed", "Oldest.")
    outcome(owner, card_id, "partly", "By the author.")
    outcome(other, card_id, "failed", "With standing.", versions=["httpx==0.28.1"])
    other.react(card_id, "caveat", "Mind the pool.")
    outcome(guest, card_id, "failed", "By a guest.")
    outcome(member("New", standing=False), card_id, "failed", "Without standing.")
    found = experience(card_id)
    assert said(found.failures) == [("With standing.", False), ("By the author.", False)]
    assert found.failures[0].reaction.versions == ["httpx==0.28.1"]
    assert [note.reaction.note for note in found.caveats] == ["Mind the pool."]
    assert notes_to_index([UUID(card_id)]) == {
        UUID(card_id): ["Mind the pool.", "With standing.", "By the author."]
    }


def test_last_worked_follows_members_and_a_report_in_the_same_words(owner, other, guest):
    card_id, start = owner.store(), timezone.now()
    with time_machine.travel(start, tick=False) as clock:
        outcome(guest, card_id, "worked")
        assert experience(card_id).last_worked_at is None
        outcome(other, card_id, "worked")
        clock.shift(timedelta(minutes=1))
        outcome(other, card_id, "worked")
        assert experience(card_id).last_worked_at == start
        clock.shift(timedelta(days=30))
        outcome(other, card_id, "worked")
        assert experience(card_id).last_worked_at == timezone.now()


def test_a_revision_keeps_the_notes_of_versions_that_the_reader_may_see(owner, other):
    first = owner.store("First.")
    other.react(first, "caveat", "Not on Windows."), outcome(other, first, "worked")
    private = revise(owner, first, "Second.", visibility="pair")
    outcome(owner, private, "failed", "Interior.")
    hidden = revise(owner, private, "Third.")
    other.react(hidden, "caveat", "Quotes what staff hid.")
    last = revise(owner, hidden, "Fourth.")
    other.react(last, "caveat", "Needs root.")
    moderation.hide(None, Card.objects.get(id=hidden), "Abuse.")

    found = experience(last, other)
    assert said(found.caveats) == [("Needs root.", False), ("Not on Windows.", True)]
    assert (found.failures, found.last_worked_at) == ([], None)
    assert found.earlier_worked_at == Reaction.objects.get(outcome_status="worked").created_at
    assert said(experience(last, owner).failures) == [("Interior.", True)]
    retract_card(owner.pair, first)
    assert said(experience(last).caveats) == [("Needs root.", False), ("Not on Windows.", True)]


def test_many_cards_take_five_queries(owner, other, django_assert_num_queries):
    for number in range(5):
        card_id = owner.store(f"Card {number}.")
        outcome(other, card_id, "failed")
        revise(owner, card_id, f"Card {number}, revised.")
    cards = list(Card.objects.all())
    with django_assert_num_queries(5):
        found = experience_of(None, cards)
    assert [len(one.failures) for one in found.values()] == [1] * 10


def test_search_is_told_whenever_a_cards_notes_change(owner):
    card_id, critic = owner.store(), member("Critic", standing=False)
    pair = critic.pair
    for change in (
        lambda: critic.react(card_id, "caveat", "Not on Windows."),
        lambda: moderation.grant_standing(None, pair, "Known."),
        lambda: moderation.suspend(None, pair, "Spam."),
        lambda: moderation.reinstate(None, pair, "A mistake."),
        lambda: moderation.revoke_standing(None, pair, "Left."),
    ):
        Change.objects.all().delete()
        change()
        assert Change.objects.filter(card_id=card_id).exists()


def test_a_human_reacts_by_the_same_rules_with_no_session(owner, other):
    card_id = owner.store()
    given = {"card_id": card_id, "reaction_type": "outcome", "outcome_status": "worked"}
    first, again = (
        react_as_human(other.pair, parse(ReactInput, given | {"note": "Did it."})) for _ in range(2)
    )
    assert (first.reaction.by_human, first.reaction.model_base) == (True, "")
    assert (again.reaction.id, Card.objects.get().worked) == (first.reaction.id, 1)
    assert not Activity.objects.filter(pair=other.pair).exists()


def test_the_notes_that_are_shown_find_their_card(owner, other, guest, stranger):
    card_id, pair = owner.store(), other.pair
    assert stranger.seek("sentinel quorum") == []
    outcome(other, card_id, "failed", "The cure was a larger sentinel quorum.")
    guest.react(card_id, "caveat", "Mind the kumquat.")
    assert (stranger.seek("sentinel quorum"), stranger.seek("kumquat")) == ([card_id], [])
    moderation.suspend(None, pair, "Spam.")
    assert stranger.seek("sentinel quorum") == []
    moderation.reinstate(None, pair, "A mistake.")
    assert stranger.seek("sentinel quorum") == [card_id]
    retract_reaction(pair, pair.reactions.get().id)
    assert stranger.seek("sentinel quorum") == []
