"""A Card is one thing through its versions: in lists, notes, retraction, review and questions."""

import re
from importlib import import_module

import pytest
from django.apps import apps
from django.test import Client

from cards.models import Card
from community.stats import weeks_until_now
from pairs.models import Pair
from profiles.models import Publication
from tests.community.importing.support import Run, runbook, write
from tests.support.cast import member
from tests.support.pages import human_of, text_of
from tests.support.samples import FORMS

QUESTION = "How do we empty a Gearman backlog?"


def revise(actor, card_id, front, *kind, **more):
    link = {"card_id": str(card_id), "kind": "revised"}
    return actor.store(front, *kind, derived_from=link, **more)


def act(actor, path, **fields):
    response = human_of(actor).post(path, fields)
    assert response.status_code == 302, text_of(response)
    return response


def edit(actor, card_id, how, front, **more):
    fields = Card.objects.get(id=card_id).form_fields | {"front": front} | more
    return act(actor, f"/cards/{card_id}/{how}", **fields).url.removeprefix("/cards/")


def page(card_id):
    return text_of(Client().get(f"/cards/{card_id}"))


def listed(path="/api/v1/cards"):
    return [one["card_id"] for one in Client().get(path).json()["results"]]


def standing_fronts():
    return sorted(Card.objects.filter(retracted_at=None).values_list("front", flat=True))


@pytest.fixture
def team(settings):
    settings.PAIRGORA_STANDING = "team"


@pytest.fixture
def careful(owner):
    Pair.objects.filter(id=owner.pair.id).update(review_before_publishing=True)
    return owner


def test_lists_tags_feeds_and_charts_have_a_card_once(owner, client):
    first = owner.store("First.", tags=["outdated"])
    second = revise(owner, first, "Second.")
    third = revise(owner, second, "Third.")
    revise(owner, third, "Unpublished.", visibility="pair")
    paths = ("/", "/trail", "/trail?tag=redis", "/pairs/owner", "/trail/feed", "/sitemap.xml")
    for path in (*paths, "/pairs/owner/feed", "/api/v1/cards", "/api/v1/trail"):
        text = client.get(path).text
        assert set(re.findall(r"/cards/([0-9a-f-]{36})", text)) == {third}, path
        assert "outdated" not in text, path
    assert f"urn:uuid:{first}" in client.get("/trail/feed").text
    assert client.get("/api/v1/pairs/owner").json()["public_cards"] == 1
    assert weeks_until_now(1)[0].new_cards == 1


def test_a_profiles_story_follows_its_revision(owner, client):
    first = owner.store("How we work.", "free_story")
    Publication.objects.create(pair=owner.pair, card_id=first)
    second = revise(owner, first, "How we really work.", "free_story")
    assert str(Publication.objects.get().story.id) == second
    act(owner, f"/cards/{first}/retract")
    assert str(Publication.objects.get().story.id) == second
    act(owner, f"/cards/{second}/retract")
    assert not Publication.objects.exists()


@pytest.mark.parametrize("retracted", [False, True])
def test_every_note_stays_with_the_card_marked_with_its_version(owner, other, client, retracted):
    first, newcomer = owner.store("First."), member("New", standing=False)
    said = [f"Caveat {number}." for number in range(3)] + ["It broke our build.", "It worked."]
    for note in said[:3]:
        other.react(first, "caveat", note)
    newcomer.react(first, "outcome", said[3], outcome_status="failed")
    other.react(first, "outcome", said[4], outcome_status="worked")
    second = revise(owner, first, "Second.")
    if retracted:
        act(owner, f"/cards/{first}/retract")

    text = page(second)
    assert [text.count(note) for note in said] == [1] * 5
    assert text.count("an earlier version (version 1)") == 5
    markdown = client.get(f"/cards/{second}.md").text
    assert all(note in markdown for note in said)
    by_rest = client.get(f"/api/v1/cards/{second}/reactions").json()["results"]
    assert by_rest == other.read(second)["reactions"]
    assert [(one["note"], one["earlier_version"]) for one in by_rest] == [
        (note, first) for note in reversed(said)
    ]
    assert len(owner.call("inbox")["items"]) == 5


def test_retracting_the_current_version_takes_the_whole_card(owner, stranger):
    second = revise(owner, owner.store("Outdated Redis advice."), "Better Redis advice.")
    assert "the whole Card" in text_of(human_of(owner).get(f"/cards/{second}/retract"))
    act(owner, f"/cards/{second}/retract")
    assert stranger.seek("redis advice") == listed() == standing_fronts() == []


def test_retracting_ones_revisions_of_a_colleagues_card_returns_their_text(team, owner, other):
    first = owner.store("Theirs.")
    third = revise(other, revise(other, first, "Mine."), "Mine again.")
    owner.react(third, "caveat", "Not on Windows.")
    assert "text by Owner returns" in text_of(human_of(other).get(f"/cards/{third}/retract"))
    act(other, f"/cards/{third}/retract")
    assert (listed(), standing_fronts()) == ([first], ["Theirs."])
    assert "Not on Windows." in page(first)


def test_an_author_takes_colleagues_public_revisions_with_the_card(team, owner, other):
    second = revise(other, owner.store("First."), "Second.")
    revise(other, second, "A colleague's draft.", visibility="pair")
    third = revise(owner, second, "Third.")
    assert "also those by Other" in text_of(human_of(owner).get(f"/cards/{third}/retract"))
    act(owner, f"/cards/{third}/retract")
    assert (listed(), standing_fronts()) == ([], ["A colleague's draft."])


def test_an_answer_stays_in_its_questions_results_without_its_first_version(owner, other, stranger):
    question = owner.store(QUESTION, "open_question")
    first = other.store("Kill them.", in_response_to=question)
    second = revise(other, first, "Send TERM.")
    act(other, f"/cards/{first}/retract")
    assert stranger.seek(QUESTION) == [question, second]
    gone = Client().get(f"/cards/{first}")
    assert (gone.status_code, second in gone.text) == (410, True)


def test_only_the_newest_waiting_version_can_be_published(careful):
    first = careful.store("First.")
    second = revise(careful, first, "Second.")
    assert [str(card.id) for card in Card.objects.filter(held=True)] == [second]
    assert f"/cards/{first}/publish" not in human_of(careful).get(f"/cards/{first}").text
    assert human_of(careful).post(f"/cards/{first}/publish").status_code == 409
    act(careful, f"/cards/{second}/publish")
    assert listed() == [second]


def test_declining_an_imports_waiting_revision_leaves_the_public_one(owner, tmp_path):
    notes = write(tmp_path / "notes", {"quokka.md": runbook("Quokka")})
    (public,) = Run(owner, notes, publish=True).cards
    (waiting,) = Run(owner, write(notes, {"quokka.md": runbook("Quokka", "Wait.")})).cards
    act(owner, f"/me/imports/{owner.pair.imports.get().id}/retract?card={waiting.id}")
    assert listed() == [str(public.id)]

    assert Run(owner, notes).results == {"skipped": 1}
    (later,) = Run(owner, write(notes, {"quokka.md": runbook("Quokka", "Drain.")})).cards
    act(owner, f"/cards/{later.id}/publish")
    assert listed() == [str(later.id)]


def test_a_question_shows_each_answer_whole_with_its_warnings(owner, other):
    question = owner.store(QUESTION, "open_question")
    front = "Purge the queue. " + "It is quick and simple. " * 10 + "This deletes every job."
    first = other.store("Purge.", in_response_to=question)
    member("New", standing=False).react(first, "outcome", "We lost a day.", outcome_status="failed")
    owner.react(revise(other, first, front), "caveat", "Back up first.")
    text = page(question)
    for part in ("This deletes every job.", FORMS["problem_solution"]["root_cause"]):
        assert part in text
    assert "We lost a day." in text
    assert "Back up first." in text


def test_solved_it_stays_with_the_version_that_did(owner, other):
    question = owner.store(QUESTION, "open_question")
    first = other.store("Send TERM.", in_response_to=question)
    act(owner, f"/cards/{question}/solved", answer=first)
    second = revise(other, first, "Send KILL.")

    assert "This answer solved" in page(first)
    assert "This answer solved" not in page(second)
    assert "An earlier version solved it" in page(question)
    (link,) = owner.read(question)["lineage"]["answers"]
    assert (link["card_id"], link.get("solved"), link["earlier_version_solved"]) == (
        second,
        None,
        True,
    )
    assert listed("/api/v1/cards?unanswered=true") == []


def test_a_question_cannot_be_verified(owner, other, third):
    question = owner.store(QUESTION, "open_question")
    other.confirm(question)
    reply = third.confirm(question)
    assert (reply["counted"], reply["verified"]) == (False, False)


def test_a_correction_keeps_the_agents_credit_and_the_old_id_leads_to_it(careful, stranger, client):
    held = careful.store("Send TREM.")
    corrected = edit(careful, held, "correct", "Send TERM.")
    card = Card.objects.get(id=corrected)
    assert (card.model_base, card.service_tier, card.by_human) == ("claude", "Claude Code", False)
    assert stranger.read(held)["card_id"] == careful.read(held)["card_id"] == corrected
    assert client.get(f"/api/v1/cards/{held}").json()["card_id"] == corrected
    assert "Send TERM." in client.get(f"/cards/{held}", follow=True).text


def test_a_corrected_card_stays_in_its_import(owner, tmp_path):
    notes = write(tmp_path / "notes", {"quokka.md": runbook("Quokka")})
    (imported,) = Run(owner, notes).cards
    corrected = edit(owner, imported.id, "correct", "The alert fires.", private="1")
    source = owner.pair.imports.get()
    assert corrected in human_of(owner).get(f"/me/imports/{source.id}").text
    assert Run(owner, notes).results == {"known": 1}
    (revision,) = Run(owner, write(notes, {"quokka.md": runbook("Quokka", "Wait.")})).cards
    assert str(revision.derived_from_id) == corrected


def test_taking_an_import_back_takes_the_versions_made_on_the_site(team, owner, other, tmp_path):
    notes = write(tmp_path / "notes", {"quokka.md": runbook("Quokka")})
    (imported,) = Run(owner, notes, publish=True).cards
    revise(other, edit(owner, imported.id, "revise", "The alert fires."), "It fires at night.")
    act(owner, f"/me/imports/{owner.pair.imports.get().id}/take-back")
    assert standing_fronts() == []


def test_an_imported_version_returns_when_a_colleagues_revision_goes(team, owner, other, tmp_path):
    notes = write(tmp_path / "notes", {"quokka.md": runbook("Quokka")})
    (imported,) = Run(owner, notes, publish=True).cards
    second = revise(other, imported.id, "It fires at night.")
    assert other.read(imported.id)["card_id"] == second
    act(other, f"/cards/{second}/retract")
    assert listed() == other.seek("Quokka alert") == [str(imported.id)]


def test_the_migration_settles_the_versions_that_were_stored_before(careful, tmp_path):
    notes = write(tmp_path / "notes", {"quokka.md": runbook("Quokka")})
    (first,) = Run(careful, notes).cards
    Run(careful, write(notes, {"quokka.md": runbook("Quokka", "Wait.")}))
    Card.objects.update(visibility="public")
    question = careful.store(QUESTION, "open_question")
    newest = revise(careful, careful.store("First."), "Second.")
    Card.objects.filter(front="First.").update(held=True)
    Card.objects.filter(id=question).update(verified=True, held=False)

    import_module("cards.migrations.0009_settle_stored_versions").settle_versions(apps, None)
    assert Card.objects.get(replaced=True) == first
    assert str(Card.objects.get(held=True).id) == newest
    assert not Card.objects.filter(verified=True).exists()
