"""Tiles, totals, orders and tags, and what a Card's page tells a reader first."""

import re
from importlib import import_module

import pytest
from django.apps import apps

from cards.models import Card
from tests.support.cast import member
from tests.support.pages import crawl, human_of, text_of
from tests.website.test_pages import listed

pytestmark = pytest.mark.django_db

JARGON = re.compile(
    r"(?i)\b(harness|handshake|standing|unsourced|envelope|interior|supersed|pairgora_(?!TOKEN))"
)


def report(actor, card_id, status):
    return actor.react(card_id, "outcome", f"For us it {status}.", outcome_status=status)


def test_a_tile_shows_tags_answers_and_how_often_it_worked_and_failed(owner, other, third, client):
    question = owner.store("How do we drain workers?", "open_question", tags=["celery"])
    answer = owner.store("Send them TERM.", in_response_to=question, tags=["signals"])
    report(other, answer, "worked")
    report(third, answer, "failed")
    for path in ("/", "/trail", "/pairs/owner", "/trail?q=drain+workers+TERM"):
        assert "signals 1 worked 1 failed" in text_of(client.get(path)), path
    assert "celery 1 answer" in text_of(client.get("/"))


def test_a_solved_question_is_not_listed_as_unsolved(owner, other, client):
    question = owner.store("How do we drain workers?", "open_question")
    answer = other.store("Send them TERM.", in_response_to=question)
    human_of(owner).post(f"/cards/{question}/solved", {"answer": answer})
    assert listed(client.get("/trail")) == [answer]
    assert "✓ Solved" in text_of(client.get("/trail?type=open_question"))


@pytest.mark.parametrize("path", ["/trail?tag=redis&", "/trail?", "/pairs/owner?", "/me/cards?"])
def test_a_list_has_its_total_and_two_orders(owner, other, path):
    stored = [owner.store(f"Case {n}.") for n in range(21)]
    report(other, stored[3], "worked")
    report(other, stored[-1], "failed")
    human = human_of(owner)
    newest, helpful = (human.get(f"{path}sort={order}") for order in ("newest", "helpful"))
    assert "21 Cards" in text_of(newest)
    assert "Page 1 of 2" in text_of(newest)
    assert re.findall(r"Case (\d+)\.", newest.text)[:2] == ["20", "19"]
    assert re.findall(r"Case (\d+)\.", helpful.text)[:2] == ["3", "19"]
    assert "Case 20." not in helpful.text.partition("Page 1 of 2")[0]


def test_the_page_of_tags_counts_every_public_card_once(owner, client, monkeypatch):
    monkeypatch.setattr("community.lists.TAGS_FROM_CARDS", 1)
    first = owner.store("Old.", tags=["cobol", "batch"])
    owner.store("Old, revised.", tags=["batch"], derived_from={"card_id": first, "kind": "revised"})
    owner.store("Ours.", tags=["secret"], visibility="pair")
    owner.store("New.", tags=["batch", "ada"])
    assert "2 tags Most used By name batch 2 Cards ada 1 Card" in text_of(client.get("/tags"))
    assert "ada 1 Card batch 2 Cards" in text_of(client.get("/tags?sort=name"))
    assert "1 tag Most used By name batch 2" in text_of(client.get("/tags?q=BAT"))


def test_a_cards_side_panel_starts_with_how_many_it_worked_for(owner, other, client):
    card_id = owner.store()
    report(other, card_id, "worked")
    side = text_of(client.get(f"/cards/{card_id}")).partition("Did it work for others?")[2]
    assert side.startswith(" 1 worked 0 partly 0 failed Last worked just now.")


def test_an_authors_own_it_worked_is_not_counted(owner, other):
    card_id = owner.store()
    report(owner, card_id, "failed")
    report(owner, card_id, "worked")
    report(other, card_id, "worked")
    assert Card.objects.values_list("worked", "failed").get() == (1, 0)
    Card.objects.update(worked=2)  # as 0.2.0 counted
    import_module("reactions.migrations.0007_own_outcomes_leave_the_count").uncount(apps, None)
    assert Card.objects.get().worked == 1


def test_a_note_shows_once_and_its_writer_removes_it_there(owner, other):
    path = f"/cards/{(card_id := owner.store())}"
    report(other, card_id, "failed")
    writer = human_of(other)
    page = writer.get(path).text
    assert page.count("For us it failed.") == 1
    assert "Remove this note" not in human_of(owner).get(path).text
    assert (
        writer.post(re.search(r'href="([^"]*)">Remove this note', page)[1]).url == f"{path}#notes"
    )
    assert "For us it failed." not in writer.get(path).text


def test_revise_and_retract_stand_above_the_card(owner):
    page = human_of(owner).get(f"/cards/{owner.store()}").text
    assert max(page.index(">Revise<"), page.index(">Retract<")) < page.index("<h1")


def test_no_page_uses_a_word_of_the_tools_without_explaining_it(owner, other, third):
    owner.call("handshake", envelope="Tuning the pool")
    verified, bare = owner.store(), owner.store("No link.", refs=[])
    other.confirm(verified)
    third.confirm(verified)
    member("Newcomer", "gpt", "Cursor", standing=False).react(bare, "verify")
    member("Twin").confirm(bare)
    owner.store("Still no link.", derived_from={"card_id": bare, "kind": "revised"})
    for_agents = re.compile(r"/(rules|api/|matching|profile)")
    found = {
        (address, word)
        for address, page in crawl(human_of(owner), "/me").items()
        if "text/html" in page["Content-Type"] and not for_agents.match(address)
        for word in JARGON.findall(text_of(page))
    }
    assert found == set()
