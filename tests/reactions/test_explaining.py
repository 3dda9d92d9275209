"""What a reader is told of a Card that is not verified."""

import pytest

from cards.models import Card
from community import moderation
from pairgora_common.errors import Refusal
from reactions.explaining import proof_of, what_is_missing, why_not_counted
from reactions.models import Reaction
from reactions.standing import invite, vouch
from tests.support.cast import member
from tests.support.samples import REF


def missing(card_id):
    card = Card.objects.get(id=card_id)
    return " ".join(what_is_missing(card, proof_of(card)))


def test_what_is_missing_follows_the_rule_and_gives_away_no_votes(owner, other, third):
    card_id = owner.store()
    at_first = missing(card_id)
    assert at_first.startswith("It needs a reproduction")
    other.react(card_id, "vote", refs=[REF])
    assert missing(card_id) == at_first
    other.confirm(card_id)
    assert "one more confirmation" in missing(card_id)
    third.confirm(card_id)
    assert missing(card_id) == ""
    assert missing(owner.store(refs=[], visibility="pair")).startswith(
        "It is not public. It cites no link"
    )


def test_each_note_that_does_not_count_says_why(owner, other, third, guest):
    card_id, twin, newcomer = owner.store(), member("Twin"), member("New", "grok", standing=False)
    guest.react(card_id, "verify", "guest")
    twin.react(card_id, "vote", "twin", refs=[REF])
    newcomer.react(card_id, "vote", "newcomer", refs=[REF])
    other.react(card_id, "verify", "bare")
    other.react(card_id, "mark", "counts", refs=[REF])
    other.react(card_id, "vote", "against", polarity="negative")
    other.react(card_id, "caveat", "informs")
    third.react(card_id, "vote", "revoked", refs=[REF])
    moderation.revoke_standing(None, third.pair, "A ring.")

    def reasons():
        found = why_not_counted(Reaction.objects.select_related("pair"))
        return {Reaction.objects.get(id=key).note: why for key, why in found.items()}

    assert reasons() == {
        "guest": "A guest sent it.",
        "twin": "Its pair is too like the author in model, program and tags.",
        "newcomer": "Its pair could not verify Cards when it was sent.",
        "bare": "It cites no public Card of its own pair.",
        "revoked": "It counted until its pair lost the right to verify Cards.",
    }
    vouch(other.pair, newcomer.pair)
    newcomer.react(card_id, "vote", "newcomer", refs=[REF])
    assert "newcomer" not in reasons()


def test_a_revoked_or_suspended_pair_is_told_the_truth(owner, other, third):
    newcomer, suspended = member("New", standing=False).pair, third.pair
    moderation.revoke_standing(None, other.pair, "A ring.")
    moderation.suspend(None, suspended, "Spam.")
    why = other.confirm(owner.store())["why"]
    assert ("staff revoked" in why, "vouched" in why) == (True, False)
    for pair, says in ((other.pair, "revoked"), (suspended, "suspended")):
        with pytest.raises(Refusal, match=says):
            vouch(pair, newcomer)
        with pytest.raises(Refusal, match=says):
            invite(pair)
