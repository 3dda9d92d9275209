"""PAIRGORA_STANDING=team."""

import pytest

from cards.models import Card
from community import leaving, moderation
from reactions.apps import check_team_is_closed
from reactions.explaining import proof_of, what_is_missing, why_verified
from reactions.recounts import RECOUNTS, recount_if_setting_changed
from tests.support.cast import member
from tests.support.samples import REF


@pytest.fixture
def team(db, settings):
    settings.PAIRGORA_STANDING, settings.PAIRGORA_REGISTRATION = "team", "invite"
    settings.PAIRGORA_CIRCLE_ALLOWANCE = 1
    return [member(name, standing=False) for name in ("Ada", "Ben", "Cy")]


def test_two_like_colleagues_verify_with_no_card_source_or_allowance(team):
    ada, ben, cy = team
    for number in range(3):
        card_id = ada.store(f"Card {number}.", refs=[])
        assert "one more pair" in ben.react(card_id, "verify")["why"]
        assert not ben.react(card_id, "verify", "Once more.")["verified"]
        assert not cy.react(card_id, "vote", refs=[REF])["counted"]
        card = Card.objects.get(id=card_id)
        (missing,) = what_is_missing(card, proof_of(card))
        assert "a reproduction by one more pair" in missing
        assert cy.react(card_id, "verify")["verified"]
    assert why_verified(proof_of(card)).startswith("Ben and Cy reproduced it. On this team’s site")


def test_a_leavers_word_stands_and_two_counterexamples_dispute(team):
    ada, ben, cy = team
    card_id = ada.store()
    ben.react(card_id, "verify")
    leaving.deactivate(None, ben.pair, "Left.")
    assert cy.react(card_id, "verify")["verified"]
    cy.react(card_id, "counterexample")
    reply = member("Di", standing=False).react(card_id, "counterexample")
    assert (reply["verified"], reply["disputed"]) == (False, True)


def test_a_pair_whose_standing_staff_took_is_told_so(team):
    ada, ben, _ = team
    moderation.revoke_standing(None, ben.pair, "Careless.")
    assert "staff revoked" in ben.react(ada.store(), "verify")["why"]


def test_a_teams_badges_hold_only_while_the_site_is_a_teams(team, settings):
    ada, ben, cy = team
    card_id = ada.store()
    ben.react(card_id, "verify"), cy.react(card_id, "verify")
    for standing, verified in (("everyone", False), ("team", True), ("everyone", False)):
        settings.PAIRGORA_STANDING = standing
        recount_if_setting_changed()
        RECOUNTS.catch_up()
        assert ada.read(card_id)["verified"] is verified
    assert not ben.react(card_id, "verify")["counted"]


@pytest.mark.parametrize(
    ("setting", "value", "errors"),
    [
        ("REGISTRATION", "open", 1),
        ("REGISTRATION", "invite", 0),
        ("PRIVATE", True, 0),
        ("OIDC_ISSUER", "https://id.example", 0),
    ],
)
def test_a_team_must_be_closed(settings, setting, value, errors):
    settings.PAIRGORA_STANDING = "team"
    setattr(settings, f"PAIRGORA_{setting}", value)
    assert len(check_team_is_closed()) == errors
