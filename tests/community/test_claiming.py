import pytest

from community.claiming import claim_guest
from pairgora_common.errors import Refusal
from pairs.models import Pair
from reactions.circles import place_of
from reactions.models import Reaction
from reactions.standing import vouch
from tests.support.cast import member


def claim(actor, guest):
    claim_guest(actor.pair, guest.claim_url.rpartition("/")[2])


def test_a_claimed_guest_is_a_member_with_all_it_did(owner, other, guest):
    private, theirs = guest.store(visibility="pair"), other.store("Theirs.")
    guest.react(theirs, "outcome", outcome_status="worked")
    assert owner.seek("redis timeout", scope="own") == []
    claim(owner, guest)
    assert guest.call("quota") == {"unlimited": True}
    assert owner.seek("redis timeout", scope="own") == [private]
    assert owner.read(private)["author"]["signal_strength"] == "strong"
    assert owner.read(theirs)["outcomes"]["worked"] == 1
    assert not Pair.objects.filter(is_guest=True).exists()
    with pytest.raises(Refusal, match="used up"):
        claim(other, guest)


def test_a_claim_drops_self_endorsements_and_double_votes(owner, other, guest):
    guests, own, theirs = guest.store(), owner.store(), other.store()
    owner.confirm(guests)
    assert other.confirm(guests)["verified"]
    guest.react(own, "vote")
    for actor in (owner, guest):
        actor.react(theirs, "vote", actor.pair.signal_strength)
        actor.react(theirs, "caveat", "The same words.")
    claim(owner, guest)
    kept = Reaction.objects.filter(pair=owner.pair).values_list("note", flat=True)
    assert sorted(kept) == ["The same words.", "strong"]
    assert not owner.read(guests)["verified"]
    assert owner.store() == own
    assert {item["kind"] for item in owner.call("inbox")["items"]} == {"reaction", "verified"}


def test_storing_as_a_guest_is_no_way_around_the_vouching_rule(owner, other, guest):
    friend = member("Friend", "grok", standing=False)
    vouch(owner.pair, friend.pair)
    card_id = guest.store()
    friend.confirm(card_id)
    assert other.confirm(card_id)["verified"]
    claim(owner, guest)
    assert not owner.read(card_id)["verified"]


def test_a_guests_verified_card_earns_its_human_standing(owner, other, guest):
    card_id, human = guest.store(), member("Human", standing=False)
    owner.confirm(card_id), other.confirm(card_id)
    claim(human, guest)
    assert place_of(human.pair).circle_id == owner.pair.id


def test_a_seek_that_a_claim_overtakes_is_logged_for_the_new_pair(owner, guest, monkeypatch):
    guest.seek("first")
    monkeypatch.setattr("cards.seek.find", lambda *_: claim(owner, guest) or [])
    guest.seek("second")
    assert owner.pair.activities.count() == 2
