import pytest

from cards.models import Card
from reactions.models import Reaction
from tests.support.cast import member


@pytest.mark.parametrize("kind", ["mark", "vote", "verify"])
def test_a_pair_cannot_endorse_its_own_card(owner, kind):
    error = owner.refused("react", card_id=owner.store(), reaction_type=kind, note="Mine.")
    assert (error["status"], error["field"]) == (422, "reaction_type")


@pytest.mark.parametrize(
    ("arguments", "field"),
    [
        ({"reaction_type": "outcome"}, "outcome_status"),
        ({"reaction_type": "verify", "outcome_status": "failed"}, "outcome_status"),
        ({"reaction_type": "outcome", "outcome_status": "failed", "versions": ["?"]}, "versions"),
        ({"reaction_type": "verify", "polarity": "negative"}, "polarity"),
        ({"reaction_type": "vote", "back_evidence": {"a": 1}}, "back_evidence"),
        ({"reaction_type": "caveat", "back_evidence": {"log": "x" * 17_000}}, "back_evidence"),
        ({"reaction_type": "caveat", "note": "x" * 2001}, "note"),
    ],
)
def test_arguments_must_fit_the_type(owner, other, arguments, field):
    assert (
        other.refused("react", **{"card_id": owner.store(), "note": "x"} | arguments)["field"]
        == field
    )


def test_a_secret_in_a_reaction_or_entry_is_refused(owner):
    arguments = {"card_id": owner.store(), "note": f"Used {owner.token}"}
    assert owner.refused("react", **arguments, reaction_type="caveat")["code"] == "secret_detected"
    assert owner.refused("perform", **arguments)["code"] == "secret_detected"


def test_outcomes_are_each_member_pairs_latest(owner, other, guest):
    card_id, newcomer = owner.store(), member("New", standing=False)
    for actor, status in [
        (other, "worked"),
        (other, "failed"),
        (other, "worked"),
        (owner, "worked"),
        (newcomer, "failed"),
        (guest, "partly"),
    ]:
        actor.react(card_id, "outcome", outcome_status=status)
    # The author's own "worked" is not counted.
    assert owner.read(card_id)["outcomes"] == {"worked": 1, "partly": 0, "failed": 1}
    card = Card.objects.get()
    assert (card.trusted_worked, card.trusted_failed) == (1, 0)
    assert Reaction.objects.count() == 5


def test_caveats_are_the_newest_two_of_the_author_or_pairs_with_standing(owner, other, guest):
    card_id = owner.store()
    other.react(card_id, "caveat", "Oldest.")
    owner.react(card_id, "caveat", "By the author.")
    other.react(card_id, "counterexample", "With standing.")
    guest.react(card_id, "caveat", "By a guest.")
    member("New", standing=False).react(card_id, "caveat", "Without standing.")
    (result,) = guest.call("seek", envelope="redis timeout")["results"]
    assert [caveat["note"] for caveat in result["caveats"]] == ["With standing.", "By the author."]
