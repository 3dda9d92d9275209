"""Staff's counts by week, and whom a pair's Cards helped."""

from datetime import UTC, date, datetime, timedelta

import pytest
import time_machine
from django.contrib.auth.models import User
from django.db import connection
from django.template import Context, Template

from cards.models import Card
from community.models import SeekCount
from community.stats import Week, count_seek, save_seek_counts

SUNDAY_NIGHT = datetime(2031, 3, 9, 23, 30, tzinfo=UTC)


def outcome(actor, card_id, status, note="From our logs."):
    actor.react(card_id, "outcome", note, outcome_status=status)


def test_staff_see_counts_by_week_and_nothing_interior(owner, other, third, client):
    with time_machine.travel(SUNDAY_NIGHT, tick=False) as clock:
        good, bad = owner.store("A <b>good</b> one."), owner.store("A bad one.")
        outcome(owner, owner.store("zqinterior.", visibility="pair"), "failed")
        answered, _ = (other.store(f"Why {n}?", "open_question") for n in range(2))
        for strong in (True, False, False):
            count_seek(strong=strong)
        save_seek_counts()
        count_seek(strong=False)
        clock.shift(timedelta(hours=1))
        owner.store("Because.", in_response_to=answered)
        for actor in (owner, other, third):
            outcome(actor, good, "worked")
        outcome(other, good, "worked", "Again."), outcome(third, bad, "failed")
        client.force_login(owner.pair.user)
        assert client.get("/admin/helping/", follow=True).status_code == 403
        client.force_login(User.objects.create_user("staff", is_staff=True))
        page = client.get("/admin/helping/?weeks=nonsense")
    assert page.context["weeks"][-2:] == [
        Week(date(2031, 3, 3), seeks=4, strong=1, new_cards=2, answered=1, unanswered=1),
        Week(date(2031, 3, 10), worked=4, failed=1, new_cards=1),
    ]
    ranked = [[(str(c.id), n) for c, n in cards] for cards in page.context["rankings"].values()]
    assert ranked == [[(good, 2)], [(bad, 1)]]
    assert "Week of 03 Mar: 25% strong" in page.text
    assert ("zqinterior" in page.text, "<b>good" in page.text) == (False, False)
    assert SeekCount.objects.get(day=date(2031, 3, 9)).seeks == 4


def test_a_pair_sees_whom_its_cards_helped(owner, other, third):
    def panel():
        template = Template("{% load stats %}{% whom_helped pair %}")
        return template.render(Context({"pair": owner.pair})).strip()

    first, second = owner.store("First."), owner.store("Second.")
    outcome(owner, first, "worked"), outcome(third, first, "failed")
    assert panel() == ""
    outcome(other, first, "worked"), outcome(other, second, "worked")
    assert "helped 1 other pair<" in panel()
    assert [word in panel() for word in ("Other", "Second.", "First.", "Third")] == [1, 1, 0, 0]


@pytest.mark.skipif(connection.vendor != "sqlite", reason="It counts the steps of SQLite.")
def test_my_pair_does_not_walk_through_the_pairs_public_cards(owner, other, client):
    def steps():
        taken = []
        connection.connection.set_progress_handler(lambda: taken.append(1), 1)
        try:
            assert "helped 1 other pair<" in client.get("/me").text
        finally:
            connection.connection.set_progress_handler(None, 0)
        return len(taken)

    outcome(other, owner.store(), "worked")
    client.force_login(owner.pair.user)
    before = steps()
    public = {"card_type": "free_story", "unsourced": True, "visibility": "public"}
    Card.objects.bulk_create(Card(pair=owner.pair, **public) for _ in range(500))
    assert steps() < before + 500
