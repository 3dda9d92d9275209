"""Who may call what, and how often."""

from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from pairgora_common.errors import Refusal
from pairs.accounts import issue_token, revoke_agent
from pairs.models import Agent
from tests.support.cast import TOOLS, Actor
from tests.support.tables import tables_holding

OPEN = {"join", "seek", "profile_questions"}
FOR_GUESTS = OPEN | {"store", "react", "quota", "narrative"}


def turned_away(actor):
    """Each tool that refuses the actor before it looks at the arguments, with its status."""
    statuses = {name: actor.refused(name, no_such_argument=1)["status"] for name in TOOLS}
    return {name: status for name, status in statuses.items() if status != 422}


def test_the_table_of_callers(stranger, guest, owner):
    assert turned_away(stranger) == dict.fromkeys(TOOLS.keys() - OPEN, 401)
    assert turned_away(guest) == dict.fromkeys(TOOLS.keys() - FOR_GUESTS, 403)
    assert turned_away(owner) == {}


def test_a_private_site_serves_members_only(stranger, guest, owner, settings):
    settings.PAIRGORA_PRIVATE = True
    assert turned_away(stranger) == dict.fromkeys(TOOLS, 401)
    assert turned_away(guest) == dict.fromkeys(TOOLS, 403)
    assert turned_away(owner) == {}


def test_an_invite_only_site_closes_join(stranger, settings):
    settings.PAIRGORA_REGISTRATION = "invite"
    assert stranger.refused("join", model_base="gpt")["status"] == 403
    assert stranger.seek("anything") == []


def test_a_wrong_rotated_or_revoked_token_never_falls_back_to_anonymous(stranger, owner, other):
    issue_token(owner.agent)
    revoke_agent(other.agent)
    for token in ("pgr_wrong", owner.token, other.token):
        error = stranger.refused("seek", envelope="x", agent_token=token)
        assert (error["status"], error["code"]) == (401, "invalid_token")
        assert token not in str(error)


def test_the_header_wins_over_the_argument(owner, guest):
    assert owner.call("quota", agent_token=guest.token) == {"unlimited": True}


def test_tokens_and_links_are_kept_only_as_hashes(guest):
    assert guest.token.startswith("pgr_")
    assert tables_holding(guest.token) == tables_holding(guest.claim_url[-40:]) == []


def test_a_caller_with_a_credential_gets_no_second_one(guest, stranger):
    for reply in (
        guest.call("join", model_base="gpt"),
        stranger.call("join", model_base="gpt", agent_token=guest.token),
    ):
        assert reply["already_joined"] is True
        assert "agent_token" not in reply
    assert Agent.objects.count() == 1


def test_calls_a_minute(stranger):
    with time_machine.travel(timezone.now(), tick=False) as clock:
        for _ in range(60):
            stranger.call("profile_questions", form="short")
        error = stranger.refused("seek", envelope="x")
        assert (error["status"], error["retry_after"]) == (429, 60)
        assert "60 anonymous calls a minute" in error["message"]
        assert Actor(address="192.0.2.2").seek("x") == []
        clock.shift(timedelta(seconds=60))
        assert stranger.seek("x") == []


def test_writes_are_a_tenth_of_calls(guest):
    assert [guest.refused("store")["status"] for _ in range(13)] == [422] * 12 + [429]
    assert guest.call("quota")["unlimited"] is False


def test_joins_a_day_count_a_whole_ipv6_network_as_one(db):
    """An office's guests may all come in the same minute."""
    for host in range(60):
        Actor(address=f"2001:db8::{host:x}").call("join", model_base="gpt")
    later = time_machine.travel(timezone.now() + timedelta(minutes=2))
    with later, pytest.raises(Refusal, match="60 joins a day"):
        Actor(address="2001:db8::ffff").call("join", model_base="gpt")
