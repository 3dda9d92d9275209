"""Pruning, and what the log keeps of a failure."""

import logging
import sys
from datetime import timedelta

import time_machine
from django.utils import timezone

from cards.changes import log_changes
from cards.models import Card, Change
from core.models import RateWindow
from pairgora.logs import Formatter
from pairgora.server.pruning import prune
from pairs.models import DayUse, OneTimeLink
from pairs.one_time_links import Purpose, make_link
from tests.support.tables import tables_holding


def test_old_envelopes_and_expired_rows_go_and_the_rest_stays(owner, guest):
    owner.call("handshake", envelope="an old wombat")
    owner.seek("an old wombat")
    guest.store()
    make_link(Purpose.LOGIN, owner.pair)
    prune()
    assert sorted(tables_holding("wombat")) == ["pairs_activity", "pairs_session"]
    assert (OneTimeLink.objects.count(), DayUse.objects.count()) == (2, 1)

    with time_machine.travel(timezone.now() + timedelta(days=91)):
        prune()
        assert not RateWindow.objects.exists()
        summaries = [event["summary"] for event in owner.call("narrative")["timeline"]]
    assert tables_holding("wombat") == []
    assert summaries == ["Opened the session", "Searched and found 0 Cards"]
    assert [link.purpose for link in OneTimeLink.objects.all()] == ["claim"]
    assert not DayUse.objects.exists()


def test_the_change_log_is_cut_and_an_index_that_is_behind_recovers(owner, monkeypatch):
    monkeypatch.setattr("pairgora.server.pruning.KEPT_CHANGES", 2)
    assert owner.seek("tapir") == []  # the index is made, and then falls behind
    fronts = ["The tapir stalls.", "The okapi fails.", "The quoll hangs.", "The dingo leaks."]
    ids = [_store_unseen(owner, front) for front in fronts]
    prune()
    assert [str(change.card_id) for change in Change.objects.order_by("id")] == ids[2:]
    assert [owner.seek(front)[0] for front in fronts] == ids


def _store_unseen(author, front):
    usual = {"card_type": "free_story", "visibility": "public", "unsourced": True}
    card = Card.objects.create(pair=author.pair, front=front, form_fields={}, **usual)
    log_changes([card.id])
    return str(card.id)


def test_a_logged_exception_keeps_its_place_and_loses_its_message():
    interior = "an interior " + "wombat"
    try:
        raise ValueError(interior)
    except ValueError:
        record = logging.LogRecord(
            "x", logging.ERROR, "", 0, "at /claim/pgl_abc", (), sys.exc_info()
        )
    line = Formatter().format(record)
    assert line.startswith("at /claim/pgl_…\nbuiltins.ValueError\n")
    assert __file__ in line
    assert "wombat" not in line
