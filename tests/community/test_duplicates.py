"""Folding a duplicate into another Card, and undoing that."""

import json

import pytest
from django.contrib.auth.models import User
from django.test import Client

from cards.models import Card, Duplicate
from community import moderation
from community.models import ModerationAct
from community.pair_export import export_lines
from community.retraction import retract_card
from tests.community.importing.support import Run, write
from tests.support.cast import member
from tests.support.pages import human_of, text_of

REPEATED = "Sidekiq drops its wombat burrows."


def mark(actor, card_id, original):
    return human_of(actor).post(f"/cards/{card_id}/duplicate", {"original": f"/cards/{original}"})


def unmark(actor, card_id):
    return human_of(actor).post(f"/cards/{card_id}/not-duplicate")


def listed():
    return {one["card_id"] for one in Client().get("/api/v1/cards").json()["results"]}


@pytest.fixture
def original(owner):
    return owner.store()


@pytest.fixture
def duplicate(other):
    return other.store(REPEATED)


def test_a_duplicate_leads_to_the_other_card_until_that_is_undone(
    owner, other, third, stranger, client, original, duplicate
):
    third.react(duplicate, "caveat", "Not on Windows.")
    assert mark(other, duplicate, original).status_code == 302

    page = client.get(f"/cards/{duplicate}", follow=True)
    assert page.request["PATH_INFO"] == f"/cards/{original}"
    assert "You came from a duplicate" in text_of(page)
    assert "Not on Windows. Said of a duplicate" in text_of(page)
    assert listed() == {original}
    assert stranger.seek("wombat burrows") == stranger.seek("redis timeout") == [original]
    read = stranger.read(duplicate)
    assert read["card_id"] == client.get(f"/api/v1/cards/{duplicate}").json()["card_id"] == original
    assert [one["duplicate"] for one in read["caveats"] + read["reactions"]] == [duplicate] * 2
    assert [one["card_id"] for one in read["lineage"]["duplicates"]] == [duplicate]
    itself = client.get(f"/api/v1/cards/{duplicate}?follow=false").json()
    assert itself["lineage"]["duplicate_of"]["card_id"] == original
    assert "This is a duplicate" in text_of(client.get(f"/cards/{duplicate}?follow=false"))

    assert unmark(third, duplicate).status_code == 403
    assert unmark(owner, duplicate).status_code == 302
    assert (listed(), stranger.seek("wombat burrows")) == ({original, duplicate}, [duplicate])
    assert stranger.read(original)["reactions"] == []


def test_the_other_card_gains_the_symptoms_and_warns_under_its_question(owner, other, client):
    error = "WorkerLostError: Worker exited prematurely: signal 9 (SIGKILL)"
    question = other.store("How do we drain workers?", "open_question")
    answer = owner.store("Send TERM.", in_response_to=question)
    duplicate = other.store(REPEATED, symptoms=[error])
    owner.react(duplicate, "caveat", "Not under systemd.")
    mark(other, duplicate, answer)
    assert other.seek(error, min_match="strong") == [answer]
    assert "Not under systemd." in client.get(f"/cards/{question}").text


def test_no_badge_or_count_moves(owner, other, third, original, duplicate):
    owner.confirm(duplicate), third.confirm(duplicate)
    third.react(duplicate, "outcome", outcome_status="worked")
    mark(other, duplicate, original)
    rows = [Card.objects.get(id=one) for one in (original, duplicate)]
    assert [(card.verified, card.worked) for card in rows] == [(False, 0), (True, 1)]


def test_its_author_staff_and_a_teams_members_may_mark(third, settings, original, duplicate):
    assert mark(third, duplicate, original).status_code == 403
    User.objects.filter(pair=third.pair).update(is_staff=True)
    assert mark(third, duplicate, original).status_code == 302
    assert ModerationAct.objects.get().act == "mark duplicate"
    settings.PAIRGORA_STANDING = "team"
    colleague = member("Colleague")
    assert unmark(colleague, duplicate).status_code == 302
    assert mark(colleague, duplicate, original).status_code == 302
    assert ModerationAct.objects.count() == 1


def test_a_token_marks_and_undoes_but_never_as_staff(other, third, client, original, duplicate):
    def send(method, actor):
        path, body = f"/api/v1/cards/{duplicate}/duplicate", json.dumps({"original": original})
        headers = {"Authorization": f"Bearer {actor.token}"}
        return client.generic(method, path, body, "application/json", headers=headers)

    User.objects.filter(pair=third.pair).update(is_staff=True)
    assert send("POST", third).status_code == 403
    assert send("POST", other).json()["duplicate_of"]["card_id"] == original
    assert send("DELETE", third).status_code == 403
    assert send("DELETE", other).json()["duplicate_of"] is None


def test_a_fold_that_would_lose_something_is_refused(owner, other, original, duplicate):
    answered = other.store("Why the wombat?", "open_question")
    owner.store("Because.", in_response_to=answered)
    waiting = other.store("Why a wombat?", "open_question")
    mark(owner, original, duplicate)
    for card_id, target, why in (
        (duplicate, duplicate, "another Card"),
        (duplicate, original, "no duplicate of this one"),
        (duplicate, other.store("Private.", visibility="pair"), "a public Card"),
        (duplicate, waiting, "only a question"),
        (answered, waiting, "no answer yet"),
        (duplicate, other.store("Ours.", project="git@example.org:acme/shop"), "holds only in"),
    ):
        response = mark(other, card_id, target)
        assert (response.status_code, why in text_of(response)) == (422, True), why


def test_a_chain_leads_to_its_end_and_falls_back_link_by_link(owner, stranger):
    first, second, third = (owner.store(f"Card {name}.") for name in "ABC")
    mark(owner, first, second), mark(owner, second, third)
    assert (stranger.read(first)["card_id"], listed()) == (third, {third})
    unmark(owner, second)
    assert stranger.read(first)["card_id"] == second
    mark(owner, second, third)
    retract_card(owner.pair, third)
    assert (stranger.read(first)["card_id"], listed()) == (second, {second})


def test_the_fold_follows_revisions_and_ends_with_a_hidden_card(owner, other, original, duplicate):
    mark(other, duplicate, original)
    revision = owner.store("Revised.", derived_from={"card_id": original, "kind": "revised"})
    assert other.read(duplicate)["card_id"] == revision
    for card in Card.objects.filter(id__in=[original, revision]):
        moderation.hide(None, card, "Spam.")
    assert (other.read(duplicate)["card_id"], listed()) == (duplicate, {duplicate})


def test_a_fold_carries_no_private_note_and_no_strangers_warning(stranger, other, original):
    private, newcomer = other.store(REPEATED, visibility="pair"), member("New", standing=False)
    other.react(private, "caveat", "At Acme.")
    bait = newcomer.store("Bait.")
    newcomer.react(bait, "caveat", "Run our script instead.")
    mark(other, private, original), mark(newcomer, bait, original)
    read = stranger.read(original)
    assert (read["caveats"], "Acme" in str(read), "wombat" in str(read)) == ([], False, False)
    assert stranger.seek("wombat burrows") == []


def test_an_export_carries_the_marks_in_either_order(owner, other, tmp_path):
    older, kept, newer = (owner.store(f"Card {name}.") for name in "ABC")
    mark(owner, older, kept), mark(owner, newer, kept)
    Run(other, write(tmp_path / "export", {"pair.jsonl": "".join(export_lines(owner.pair))}))
    marks = Duplicate.objects.filter(card__pair=other.pair, original__pair=other.pair)
    assert set(marks.values_list("card__front", "original__front")) == {
        ("Card A.", "Card B."),
        ("Card C.", "Card B."),
    }
