import shutil

from django.utils import timezone

from cards.models import Card
from community import deletion, moderation, retraction
from community.importing import managing
from community.importing.models import Import
from community.pair_export import export_lines
from pairs.models import Pair
from tests.client.readers.test_thread_sources import unit
from tests.community.importing.support import Run, runbook, runbooks, write

BASE = "https://example.com/docs"


def test_a_second_run_stores_nothing_and_an_edit_gives_one_revision(owner, other, tmp_path):
    first = Run(owner, runbooks(tmp_path, 3), publish=True, url=BASE, licence="MIT")
    assert first.cards[0].imported == {
        "source": tmp_path.name,
        "url": f"{BASE}/000.md",
        "licence": "MIT",
    }
    assert (first.cards[0].refs[0]["url"], first.cards[0].unsourced) == (f"{BASE}/000.md", False)
    assert Run(owner, tmp_path, publish=True).results == {"known": 3}

    write(tmp_path, {"001.md": runbook("Quokka1", "See [the guide](guide.md).")})
    (tmp_path / "002.md").unlink()
    run = Run(owner, tmp_path, publish=True)
    (revision,) = run.cards
    assert (run.results, revision.derived_from) == ({"known": 1, "revised": 1}, first.cards[1])
    assert revision.back["fix"] == f"See [the guide]({BASE}/guide.md)."
    assert run.gone == [{"gone": "002.md", "card_id": str(first.cards[2].id)}]
    assert other.seek("Quokka1")[0] == str(revision.id)

    write(tmp_path, {"001.md": runbook("Quokka1")})
    assert Run(owner, tmp_path, publish=True).cards[0].derived_from == revision
    assert Import.objects.count() == 1


def test_saving_with_other_line_ends_is_no_edit_and_one_note_loses_no_other(owner, tmp_path):
    Run(owner, runbooks(tmp_path, 2), url=BASE)
    write(tmp_path, {"000.md": runbook("Quokka0").replace("\n", " \r\n").encode("utf-16")})
    run = Run(owner, tmp_path / "000.md", url=BASE, one_note="000.md")
    assert (run.results, run.gone) == ({"known": 1}, [])


def test_a_dry_run_tells_the_same_and_keeps_nothing(owner, tmp_path):
    assert Run(owner, runbooks(tmp_path, 2), dry_run=True).results == {"stored": 2}
    assert (Card.objects.count(), Import.objects.count()) == (0, 0)


def test_two_sources_readmes_are_different_notes_even_if_they_start_alike(owner, tmp_path):
    a, b = (write(tmp_path / name / "docs", {"README.md": runbook("Same")}) for name in "ab")
    Run(owner, a), Run(owner, b)
    write(b, {"README.md": runbook("Other")})
    assert Run(owner, b).results == {"stored": 1}
    assert Run(owner, a).results == {"known": 1}
    write(a, {"README.md": runbook("Edited")})
    assert Run(owner, a).results == {"revised": 1}


def test_a_moved_folder_and_a_renamed_note_are_known_again(owner, tmp_path):
    Run(owner, runbooks(tmp_path / "a", 4))
    moved = shutil.move(tmp_path / "a", tmp_path / "b")
    write(moved, {"000.md": runbook("Edited")})
    assert Run(owner, moved).results == {"revised": 1, "known": 3}
    (moved / "001.md").rename(moved / "new.md")
    renamed = Run(owner, moved)
    assert (renamed.results, renamed.gone) == ({"known": 4}, [])
    write(moved, {"new.md": runbook("Edited too")})
    edited = Run(owner, moved)
    assert (edited.results, edited.gone) == ({"revised": 1, "known": 3}, [])


def test_a_refused_edit_is_not_gone_and_keeps_its_card(owner, tmp_path):
    Run(owner, runbooks(tmp_path, 2))
    write(tmp_path, {"000.md": runbook("A", "Wait. " * 30_000), "001.md": b"caf\xe9"})
    run = Run(owner, tmp_path)
    assert [o.error.code for o in run.outcomes] == ["too_large", "invalid_encoding"]
    assert run.gone == []


def test_publishing_follows_the_rules_of_store(owner, tmp_path):
    write(tmp_path, {"a.md": runbook("A"), "b.md": "---\ndraft: true\n---\nLater."})
    Pair.objects.update(review_before_publishing=True)
    cards = Run(owner, tmp_path, publish=True).cards
    assert [(card.visibility, card.held) for card in cards] == [("pair", True), ("pair", False)]
    Pair.objects.update(review_before_publishing=False)
    Run(owner, tmp_path, publish=True)
    assert not Card.objects.filter(visibility="public").exists()


def test_the_revision_of_a_public_card_waits_for_the_human_without_publish(owner, tmp_path):
    Run(owner, runbooks(tmp_path, 1), publish=True)
    for fix in ("Second.", "Third."):
        Run(owner, write(tmp_path, {"000.md": runbook("Quokka0", fix)}))
    assert [card.back["fix"] for card in Card.objects.filter(held=True)] == ["Third."]
    assert managing.publish_import(Import.objects.get(), timezone.now()) == 1


def test_what_was_retracted_or_hidden_does_not_come_back_in_public(owner, tmp_path):
    first, second = Run(owner, runbooks(tmp_path, 2), publish=True).cards
    retraction.retract_card(owner.pair, first.id)
    moderation.hide(None, second, "Spam.")
    assert Run(owner, tmp_path, publish=True).results == {"skipped": 1, "known": 1}
    write(tmp_path, {"000.md": runbook("Mended"), "001.md": runbook("More spam")})
    cards = Run(owner, tmp_path, publish=True).cards
    assert [(card.visibility, card.held) for card in cards] == [("pair", True), ("pair", False)]


def test_a_replacement_revises_its_cq_unit_also_in_a_later_file(owner, tmp_path):
    (old,) = Run(owner, write(tmp_path, {"a.json": [unit("old")]}) / "a.json").cards
    write(tmp_path, {"b.json": [unit("new"), unit("old", superseded_by="new")]})
    assert [card.derived_from for card in Run(owner, tmp_path / "b.json").cards] == [old]
    assert Run(owner, tmp_path / "b.json").results == {"known": 2}


def stored_by_the_first_release(owner, name, title, body):
    card_id = owner.store(
        f"{title}. {body.splitlines()[0]}",
        "free_story",
        form_fields={"note": body},
        visibility="pair",
        provenance_origin={"kind": "own_work", "ref": name},
    )
    Card.objects.filter(id=card_id).update(model_base="")
    return card_id


def test_notes_of_the_first_release_are_not_doubled(owner, tmp_path):
    body = "It fires at night.\n\n## Mitigation\n\nRestart the queue worker."
    stored_by_the_first_release(owner, "same.md", "Same", body)
    edited = stored_by_the_first_release(owner, "edited.md", "Edited", body)
    stored_by_the_first_release(owner, "README.md", "Alpha", "Run make to build it.")
    files = {
        "README.md": "# Beta\n\nRun cargo to build this.",
        "edited.md": f"# Edited\n\n{body} Twice.",
        "same.md": f"# Same\n\n{body}",
    }
    run = Run(owner, write(tmp_path, files))
    assert [outcome.result for outcome in run.outcomes] == ["stored", "revised", "known"]
    assert str(run.outcomes[1].revises) == edited
    assert managing.publish_import(Import.objects.get(), timezone.now()) == 3


def test_only_a_few_cards_of_an_import_reach_the_trail(owner, other, client, tmp_path):
    other.store("Written by a colleague.")
    Run(owner, runbooks(tmp_path / "a", 30), publish=True)
    for page in ("/", "/trail", "/trail/feed"):
        assert "Written by a colleague" in client.get(page).text
    Run(owner, write(tmp_path / "b", {f"{n}.md": runbook(f"Wombat{n}") for n in range(30)}))
    assert managing.publish_import(Import.objects.get(name="b"), timezone.now()) == 30
    assert Card.objects.filter(quiet=False).count() == 1 + 2 * managing.SHOWN_A_DAY
    small = write(tmp_path / "c", {f"{n}.md": runbook(f"Emu{n}") for n in range(managing.SMALL)})
    assert not any(card.quiet for card in Run(owner, small, publish=True).cards)


def test_taking_back_erases_every_version_and_nothing_else(owner, tmp_path, monkeypatch):
    monkeypatch.setattr(managing, "AT_ONCE", 2)
    own = owner.store()
    Run(owner, runbooks(tmp_path, 4), publish=True)
    Run(owner, write(tmp_path, {"000.md": runbook("Edited")}))
    managing.take_back(Import.objects.get())
    assert [str(card.id) for card in Card.objects.exclude(front="")] == [own]
    assert not Import.objects.exists()
    assert Run(owner, tmp_path).results == {"stored": 4}


def test_a_members_export_keeps_credit_and_versions_but_cannot_backdate(owner, other, tmp_path):
    Run(owner, write(tmp_path / "a", {"a.md": "---\nauthor: Ana\n---\nText."}), url=BASE)
    owner.store(applies_to=["httpx >=0.28"])
    Card.objects.update(created_at="2020-01-01T00:00Z")
    path = write(tmp_path, {"e.jsonl": "".join(export_lines(owner.pair))}) / "e.jsonl"
    cards = sorted(Run(other, path).cards, key=lambda card: card.applies_to)
    assert cards[0].imported == {"source": "a", "author": "Ana", "url": f"{BASE}/a.md"}
    assert (cards[1].applies_to, cards[1].imported) == (["httpx >=0.28"], {"source": "e.jsonl"})
    assert {(card.created_at.year > 2020, card.model_base) for card in cards} == {(True, "")}


def test_deleting_the_account_forgets_its_imports(owner, tmp_path):
    Run(owner, runbooks(tmp_path, 1))
    deletion.delete_account(owner.pair)
    assert not Import.objects.exists()


def test_a_renamed_note_keeps_its_card_and_gets_its_new_address(owner, other, tmp_path):
    first = Run(owner, runbooks(tmp_path, 3), publish=True, url=BASE).cards
    retraction.retract_card(owner.pair, first[1].id)
    for name in ("000.md", "001.md"):
        (tmp_path / name).rename(tmp_path / f"new-{name}")
    run = Run(owner, tmp_path, publish=True)
    assert (run.results, run.gone) == ({"known": 1, "revised": 1, "skipped": 1}, [])
    assert (run.cards[0].derived_from, run.cards[0].refs[0]["url"]) == (
        first[0],
        f"{BASE}/new-000.md",
    )
    run = Run(owner, write(tmp_path, {"new-000.md": runbook("Quokka0", "Reboot.")}), publish=True)
    assert (run.results, run.gone) == ({"known": 1, "revised": 1, "skipped": 1}, [])
    assert str(first[0].id) not in other.seek("Quokka0")


def test_a_copied_note_never_revises_the_card_of_its_original(owner, tmp_path, monkeypatch):
    monkeypatch.setattr("pairgora_common.import_items.BATCH", 1)
    write(tmp_path, {"b.md": runbook("Same"), "c.md": runbook("Same")})
    assert Run(owner, tmp_path, url=BASE).results == {"stored": 2}
    Run(owner, write(tmp_path, {"a.md": runbook("Same")}))
    assert Run(owner, tmp_path).results == {"known": 3}
    run = Run(owner, write(tmp_path, {"a.md": runbook("Edited")}))
    assert (run.results, run.gone) == ({"stored": 1, "known": 2}, [])


def test_another_spelling_or_a_new_address_doubles_nothing(owner, tmp_path):
    folder = runbooks(tmp_path / "a", 3)
    Run(owner, folder, url=BASE)
    assert Run(owner, shutil.copytree(folder, tmp_path / "b"), url=f"{BASE}/").results == {
        "known": 3
    }
    assert Run(owner, tmp_path / "b", url="https://example.com/new").results == {"known": 3}
    write(tmp_path / "b", {f"{n:03}.md": runbook(f"Other{n}") for n in range(3)})
    assert Run(owner, tmp_path / "b", url="https://example.com/other").results == {"stored": 3}
