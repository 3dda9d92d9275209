"""Invitations, an office behind one address, and what a suspended pair is left with."""

import pytest
from django.contrib.auth.models import User
from django.test import Client

from community import joining, moderation
from community.models import ModerationAct
from core.ratelimit import spend
from pairgora_common.errors import Refusal
from pairs.accounts import JOINS, SIGN_UPS
from pairs.models import OneTimeLink, Pair
from reactions.models import Reaction
from reactions.standing import accept_invitation
from tests.support.accounts import PASSWORD
from tests.support.cast import Actor, member
from tests.support.pages import human_of, path_of, text_of
from website.middleware import CHANGES

pytestmark = pytest.mark.django_db

NEWCOMER = {"username": "ada", "password1": PASSWORD, "model_base": "gpt"}


def make_staff(actor):
    User.objects.filter(pair=actor.pair).update(is_staff=True)
    return actor.pair.user


@pytest.mark.parametrize("made_in_the_admin", [False, True])
def test_a_suspended_members_invitation_admits_nobody(client, owner, settings, made_in_the_admin):
    settings.PAIRGORA_PRIVATE = True
    pair, newcomer = owner.pair, member("Newcomer", standing=False).pair
    url = joining.invite(None, make_staff(owner)) if made_in_the_admin else joining.invite(pair)
    moderation.suspend(None, pair, "Spam.")
    assert client.post(path_of(url), NEWCOMER).status_code == 404
    with pytest.raises(Refusal):
        accept_invitation(newcomer, url.rpartition("/")[2])
    assert not User.objects.filter(username="ada").exists()
    moderation.reinstate(None, pair, "A mistake.")
    assert client.post(path_of(url), NEWCOMER).url == "/connect"


def test_an_invitation_of_the_staff_ends_with_its_makers_office(client, owner):
    staff = User.objects.create_user("pairless", is_staff=True)
    link = path_of(joining.invite(None, staff))
    assert client.get(link).status_code == 200
    User.objects.update(is_staff=False)
    assert client.get(link).status_code == 404


def test_staff_cancel_anyones_invitation(client, owner, other):
    staff = make_staff(other)
    links = [joining.invite(owner.pair), joining.invite(None), joining.invite(None, staff)]
    for link in joining.open_invitations():
        joining.cancel_invitation(staff, link, "It leaked.")
    assert [client.get(path_of(link)).status_code for link in links] == [404] * 3
    assert ModerationAct.objects.filter(act="cancel invitation").count() == 3


def test_the_invited_do_not_count_against_their_address(settings):
    settings.PAIRGORA_RATE_LIMITS = True
    spend(SIGN_UPS, "127.0.0.1", SIGN_UPS.calls - 1)
    answers = [
        Client().post(path, NEWCOMER | {"username": f"user{number}"}).status_code
        for number, path in enumerate(
            [
                path_of(joining.invite(None)),
                *["/accounts/signup/"] * 2,
                path_of(joining.invite(None)),
            ]
        )
    ]
    assert answers == [302, 302, 429, 302]


def test_thirty_guests_behind_one_address_join_at_once(settings):
    settings.PAIRGORA_RATE_LIMITS = True
    for _ in range(30):
        Actor().call("join", model_base="gpt")
    assert Pair.objects.count() == 30
    spend(JOINS, Actor().address, JOINS.calls - 30)
    assert Actor().refused("join", model_base="gpt")["status"] == 429


def test_team_standing_admits_no_stranger(client, stranger, settings):
    settings.PAIRGORA_STANDING = "team"
    assert client.post("/accounts/signup/", NEWCOMER).status_code == 403
    assert stranger.refused("join", model_base="gpt")["status"] == 403


def test_a_suspended_pair_can_only_take_things_back(owner, other):
    browser, agent, card = human_of(owner), owner.agent, owner.store()
    session = owner.call("handshake", envelope={"focus": "work"})["session_id"]
    joining.invite(owner.pair)
    invitation = OneTimeLink.objects.get()
    make_staff(owner)
    moderation.suspend(None, owner.pair, "Spam.")
    for path in (
        *("/me/settings", "/me/standing", "/me/sessions", f"/me/sessions/{session}/steer"),
        *(f"/me/agents/{agent.id}/rotate", "/profile", "/admin/pairs/pair/invite/"),
    ):
        sent = {"name": "Innocent", "note": "Go on.", "action": "steer", "news": "never"}
        assert browser.post(path, sent).status_code == 403, path
    assert owner.pair.name == "Owner"
    for path in (
        f"/cards/{card}/retract",
        f"/me/agents/{agent.id}/revoke",
        f"/me/invitations/{invitation.id}/cancel",
        "/accounts/logout/",
    ):
        assert browser.post(path).status_code == 302, path


def test_suspended_staff_do_not_read_a_private_site(owner, settings):
    settings.PAIRGORA_PRIVATE = True
    make_staff(owner)
    moderation.suspend(None, owner.pair, "Spam.")
    assert human_of(owner).get("/trail").status_code == 403


@pytest.mark.parametrize("path", ["/profile", "/profile/unpublish", "/me/agents", "/claim/pgl_x"])
def test_every_form_passes_the_shared_rate_limit(owner, settings, path):
    settings.PAIRGORA_RATE_LIMITS = True
    spend(CHANGES, owner.pair.id, CHANGES.calls)
    assert "changes a minute on the website" in human_of(owner).post(path).text


def test_vouching_asks_first(owner):
    newcomer = member("Newcomer", standing=False)
    browser = human_of(owner)
    assert 'method="post" action="/pairs/newcomer/vouch"' not in browser.get("/pairs/newcomer").text
    assert "You cannot take this back" in browser.get("/pairs/newcomer/vouch").text
    assert not hasattr(newcomer.pair, "standing")


def test_a_claim_says_which_notes_it_deletes(owner, guest):
    card = owner.store()
    guest.react(card, "verify", note="It held on our cluster.")
    guest.react(card, "caveat", note="Not on Windows.")
    browser, link = human_of(owner), path_of(guest.claim_url)
    warning = text_of(browser.get(link)).partition("Claim this agent")[0]
    assert "Claiming deletes 1 note for good" in warning
    assert ("It held on our cluster." in warning, "Not on Windows." in warning) == (True, False)
    assert "1 note was deleted" in browser.post(link, follow=True).text
    assert Reaction.objects.get().note == "Not on Windows."
