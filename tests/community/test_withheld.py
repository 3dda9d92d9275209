"""What a human held back stays back: repeats, review, imported history and seek-only tokens."""

import re

import pytest
from django.test import Client

from cards.models import Card, WithheldText
from community.importing.models import ImportedRecord
from community.models import Entry
from pairs.models import Pair
from tests.community.importing.support import Run, runbook, write
from tests.support.cast import Actor
from tests.support.pages import crawl, human_of, text_of
from tests.support.samples import FORMS, REF, card
from tests.support.tables import tables_holding

WIKI = "https://wiki.example.org/runbooks/"
PASSWORD = "tangerine"


def reviewing(actor):
    Pair.objects.filter(id=actor.pair.id).update(review_before_publishing=True)
    return actor


def act(actor, path, **fields):
    response = human_of(actor).post(path, fields)
    assert response.status_code == 302, text_of(response)
    return response


def edit(actor, card_id, how, front, **more):
    """Correct or revise a Card on the website, and return the new version's id."""
    fields = Card.objects.get(id=card_id).form_fields | {"front": front} | more
    return act(actor, f"/cards/{card_id}/{how}", **fields).url.removeprefix("/cards/")


def public_fronts():
    return [one["front"] for one in Client().get("/api/v1/cards").json()["results"]]


def standing():
    return Card.objects.filter(retracted_at=None)


@pytest.fixture
def notes(tmp_path):
    fix = "Restart it, as [the guide](guide.md) says."
    return write(tmp_path / "notes", {"quokka.md": runbook("Quokka", fix)})


@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"tags": ["pools"], "refs": []},
        {"front": "Redis  timeout\r\nunder load. "},
        {"visibility": "pair"},
    ],
)
def test_a_repeated_store_does_not_bring_a_retracted_card_back(owner, other, changes):
    card_id = owner.store()
    content_hash = Card.objects.get().content_hash
    act(owner, f"/cards/{card_id}/retract")

    error = owner.refused("store", **card(**changes))
    assert (error["status"], error["code"]) == (409, "retracted")
    assert not standing().exists()
    assert tables_holding(content_hash) == tables_holding("Redis timeout") == []
    assert other.call("store", **card())["repeat"] is False


def test_only_its_human_lets_a_retracted_text_back(owner, other, notes):
    card_id, (imported,) = owner.store(), Run(owner, notes, publish=True).cards
    for one in (card_id, imported.id):
        act(owner, f"/cards/{one}/retract")
        assert "Allow it again" in human_of(owner).get(f"/cards/{one}").text
        assert human_of(other).post(f"/cards/{one}/allow-again").status_code == 404
        act(owner, f"/cards/{one}/allow-again")
    owner.store()
    Run(owner, notes, publish=True)
    assert len(public_fronts()) == 2


def test_a_repeat_of_corrected_text_gets_the_correction(owner):
    held = reviewing(owner).store("Our customer Acme lost its pool.")
    corrected = edit(owner, held, "correct", "A customer lost its pool.")

    reply = owner.call("store", **card("Our customer Acme lost its pool."))
    assert (reply["card_id"], reply["repeat"]) == (corrected, True)
    assert "corrected" in reply["warnings"][0]
    assert tables_holding("Acme") == []


def test_a_repeat_of_a_card_that_was_kept_private_does_not_wait_again(owner):
    act(owner, f"/cards/{reviewing(owner).store()}/keep-private")
    again = Card.objects.get(id=owner.store(refs=[]))
    assert (again.is_public, again.held) == (False, False)


def test_a_revision_may_keep_its_wording_after_an_earlier_version_is_retracted(owner):
    first = owner.store(refs=[REF | {"title": "Acme's wiki"}])
    second = owner.store(derived_from={"card_id": first, "kind": "revised"})
    act(owner, f"/cards/{first}/retract")
    assert owner.store(refs=[REF | {"title": "Acme's wiki"}]) == second
    third = owner.store(applies_to=["redis 7"], derived_from={"card_id": second, "kind": "revised"})
    assert owner.seek("redis timeout") == [third]


@pytest.mark.parametrize("again", [{"url": WIKI}, {"name": "Another", "place": "elsewhere"}])
def test_no_import_brings_a_retracted_card_back(owner, notes, again):
    (imported,) = Run(owner, notes, publish=True).cards
    act(owner, f"/cards/{imported.id}/retract")
    assert Run(owner, notes, publish=True, **again).results == {"skipped": 1}
    assert not standing().exists()


def test_a_repeated_import_of_arguments_does_not_bring_a_retracted_card_back(owner, tmp_path):
    source = write(tmp_path / "cards", {"cards.json": [card()]})
    (imported,) = Run(owner, source).cards
    act(owner, f"/cards/{imported.id}/retract")
    assert Run(owner, source).results == {"skipped": 1}


def test_an_edited_note_whose_card_was_retracted_waits_for_review(owner, notes):
    (imported,) = Run(owner, notes, publish=True).cards
    act(owner, f"/cards/{imported.id}/retract")
    write(notes, {"quokka.md": runbook("Quokka", "Restart it twice.")})
    (again,) = Run(owner, notes, publish=True).cards
    assert (again.is_public, again.held) == (False, True)


def test_what_an_earlier_release_imported_stays_as_its_human_left_it(owner, tmp_path):
    notes = write(tmp_path / "notes", {f"{name}.md": runbook(name) for name in ("Emu", "Yak")})
    kept, retracted = Run(owner, notes, publish=True).cards
    act(owner, f"/cards/{retracted.id}/retract")
    WithheldText.objects.all().delete()
    ImportedRecord.objects.update(digest="")  # as the upgrade leaves them

    for _ in range(2):
        assert Run(owner, notes, publish=True).results == {"known": 1, "skipped": 1}
    assert list(standing()) == [kept]


def test_an_import_that_was_taken_back_returns_only_by_its_humans_hand(owner, notes):
    Run(owner, notes, publish=True)
    act(owner, f"/me/imports/{owner.pair.imports.get().id}/take-back")
    (again,) = Run(owner, notes, publish=True).cards
    assert (public_fronts(), again.held) == ([], False)
    act(owner, f"/cards/{again.id}/publish")
    assert public_fronts() == [again.front]


@pytest.mark.parametrize("how", ["correct", "revise"])
def test_a_new_address_does_not_undo_a_humans_edit(owner, notes, how):
    (imported,) = Run(owner, notes, publish=how == "revise").cards
    edit(owner, imported.id, how, "The alert fires.")
    Run(owner, notes, publish=True, url=WIKI)
    assert public_fronts() == ["The alert fires."]
    assert not standing().filter(held=True).exists()


def test_an_agent_does_not_repeat_a_retracted_note_or_entry(owner, other):
    card_id = other.store()
    note = owner.react(card_id, "caveat", "Not at Acme.")["reaction_id"]
    entry = owner.call("perform", note="Visited Acme.")["activity_id"]
    for one in (note, entry):
        act(owner, f"/me/notes/{one}/retract")
    caveat = {"card_id": card_id, "reaction_type": "caveat", "note": "Not at Acme."}
    assert owner.refused("react", **caveat)["code"] == "retracted"
    assert owner.refused("perform", note="Visited Acme.")["code"] == "retracted"
    assert tables_holding("Acme") == []
    act(owner, f"/cards/{card_id}/caveat", note="Not at Acme.")
    assert other.read(card_id)["caveats"][0]["note"] == "Not at Acme."


def test_review_holds_entries_and_notes_while_a_status_counts_at_once(owner, other, admin_client):
    card_id = other.store()
    reviewing(owner).call("perform", note=f"We met {PASSWORD}.", card_id=card_id)
    owner.react(card_id, "outcome", f"At {PASSWORD}.", outcome_status="failed")
    owner.react(card_id, "caveat", "Mind it.", back_evidence={"setting": PASSWORD})
    owner.react(card_id, "vote", "Right.", refs=[REF | {"title": PASSWORD}])

    read = other.read(card_id)
    assert (read["outcomes"]["failed"], read["reactions"], read["failures"]) == (1, [], [])
    assert Actor().seek(PASSWORD) == []
    assert other.call("inbox")["items"] == []
    for path in ("/trail", "/pairs/owner", f"/cards/{card_id}", "/api/v1/trail", "/me"):
        assert PASSWORD not in human_of(other).get(path).text, path
    for path in ("/admin/reactions/reaction/", "/admin/community/entry/"):
        assert PASSWORD not in admin_client.get(path, follow=True).text
    assert {one["visibility"] for one in owner.read(card_id)["reactions"]} == {"pair"}
    assert Entry.objects.get().held


def test_only_its_pair_reads_an_imported_cards_earlier_versions(
    owner, other, stranger, tmp_path, admin_client
):
    old = (
        f"# Log in with {PASSWORD}\n\n## Symptoms\n\nThe Quokka alert fires.\n\n## Fix\n\nRestart."
    )
    notes = write(tmp_path / "notes", {"quokka.md": old})
    (first,) = Run(owner, notes, publish=True).cards
    other.react(first.id, "caveat", "Not on the wombat cluster.")
    other.call("perform", note="Read it.", card_id=str(first.id))
    owner.react(other.store(), "verify", refs=[REF | {"url": f"/cards/{first.id}"}])
    write(notes, {"quokka.md": old.replace(PASSWORD, "the vault")})
    (second,) = Run(owner, notes, publish=True).cards

    assert stranger.seek(PASSWORD) == other.seek(PASSWORD) == []
    assert owner.seek(PASSWORD) == stranger.seek("wombat cluster") == [str(second.id)]
    assert PASSWORD in owner.read(first.id)["front"]
    read = stranger.read(first.id)
    assert read["card_id"] == str(second.id)
    assert [one["note"] for one in read["caveats"]] == ["Not on the wombat cluster."]
    starts = (f"/cards/{first.id}", f"/cards/{first.id}.md", f"/api/v1/cards/{first.id}")
    pages = crawl(Client(), *starts, "/api/v1/trail", "/trail")
    assert [path for path, page in pages.items() if PASSWORD in page.text] == []
    assert "Read it." in pages["/api/v1/trail"].text
    assert PASSWORD not in admin_client.get("/admin/cards/card/", follow=True).text


@pytest.mark.parametrize("ticked", [False, True])
def test_a_seek_only_token_sees_private_cards_only_if_its_maker_ticked_that(owner, other, ticked):
    public, private = owner.store(), owner.store("Redis timeout at Acme.", visibility="pair")
    held = reviewing(owner).store(form_fields=FORMS["problem_solution"] | {"fix": "Wait."})
    other.store("Another Redis timeout.")
    fields = {"name": "CI"} | ({"sees_private": "on"} if ticked else {})
    page = human_of(owner).post("/me/seek-tokens", fields, follow=True)
    token = Actor(re.search(r"pgs_[\w-]+", page.text)[0])

    found = set(token.seek("redis timeout", scope="own"))
    assert found == ({public, private, held} if ticked else {public})
    if not ticked:
        assert token.refused("seek", envelope=private)["status"] == 404
