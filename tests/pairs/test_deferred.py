"""A seek writes nothing and waits for no write, and still nothing of it is lost."""

from contextlib import contextmanager

import pytest
from django.db import connection

from community.claiming import claim_guest
from community.deletion import delete_account
from core import spool
from pairs import deferred
from pairs.models import Activity, Agent, Session
from tests.support.samples import card
from tests.support.site import write_lock


@pytest.fixture
def as_in_a_server(db):
    """As if the job ran, but had not had its next turn yet."""
    deferred.JOB.step()
    yield
    deferred.JOB.on_stop()


@pytest.fixture
def take_turn(django_capture_on_commit_callbacks):
    def turn():
        with django_capture_on_commit_callbacks(execute=True):
            deferred.JOB.step()

    return turn


@contextmanager
def no_writes():
    sql = []

    # Django's own log lacks the text of a statement that PostgreSQL has prepared.
    def note(execute, statement, *rest):
        sql.append(statement.strip())
        return execute(statement, *rest)

    with connection.execute_wrapper(note):
        yield
    assert sql
    writes = ("INSERT", "UPDATE", "DELETE", "SAVEPOINT")
    beside_the_lock = ("core_spool", "core_ratewindow")
    assert [
        s for s in sql if s.startswith(writes) and not any(t in s for t in beside_the_lock)
    ] == []


@pytest.mark.parametrize("who", ["other", "guest"])
def test_a_first_seek_writes_nothing_and_is_in_the_narrative(
    owner, request, who, as_in_a_server, take_turn
):
    card_id, reader = owner.store(), request.getfixturevalue(who)
    with no_writes():
        reader.seek("redis timeout")
        reader.read(card_id)
        before = reader.call("narrative")
        assert reader.call("narrative", session_id=before["session_id"]) == before
    assert [event["kind"] for event in before["timeline"]] == ["seek", "read"]
    take_turn()
    assert spool.peek("log-") == {}
    assert reader.call("narrative") == before
    assert Agent.objects.get(id=reader.agent.id).last_used_at is not None


def test_a_store_joins_the_session_of_a_seek_that_still_waits(guest, as_in_a_server, take_turn):
    guest.seek("redis timeout")
    guest.store(store_path="seek_chain")
    take_turn()
    assert [event["kind"] for event in guest.call("narrative")["timeline"]] == ["seek", "store"]
    assert Session.objects.count() == 1


def test_the_inbox_has_the_reminder_of_a_read_that_still_waits(owner, other, as_in_a_server):
    other.read(owner.store())
    assert [item["kind"] for item in other.call("inbox")["items"]] == ["unreported_outcome"]


def test_a_turn_that_is_cut_off_doubles_nothing(owner, as_in_a_server, take_turn):
    owner.seek("redis timeout")
    spool.put("log-cut-short", '{"what": "ev')
    deferred.JOB.step()  # written, but not dropped from the spool
    assert len(owner.call("narrative")["timeline"]) == 1
    take_turn()
    assert (Activity.objects.count(), spool.peek("log-")) == (1, {})


def test_a_waiting_seek_follows_a_claim_and_ends_with_an_account(
    owner, other, guest, as_in_a_server, take_turn
):
    guest.seek("claimed"), other.seek("deleted")
    claim_guest(owner.pair, guest.claim_url.rpartition("/")[2])
    delete_account(other.pair)
    take_turn()
    kept = Activity.objects.values_list("pair", "envelope")
    assert (list(kept), spool.peek("log-")) == ([(owner.pair.id, {"focus": "claimed"})], {})


def test_a_server_answers_and_narrates_a_first_seek_while_the_lock_is_held(server):
    guest = server.client(server.client().ok("pairgora_join", model_base="gpt")["agent_token"])
    with write_lock(server):
        guest.ok("pairgora_seek", envelope="wombat burrow")
        (event,) = guest.ok("pairgora_narrative")["timeline"]
    assert "wombat burrow" in event["summary"]
    guest.ok("pairgora_store", **card("Wombats dig.", store_path="seek_chain", visibility="pair"))
    assert guest.ok("pairgora_narrative")["timeline"][0] == event
