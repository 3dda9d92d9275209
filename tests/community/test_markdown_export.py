"""The public Cards as a folder of Markdown, and that folder as a source. All Cards are made up."""

from pathlib import Path
from tempfile import mkdtemp

import pytest
from django.db import transaction
from hypothesis import assume, example, given, settings
from hypothesis import strategies as st

from cards.duplicates import original_of
from cards.models import Card
from cards.questions import mark_as_solution, question_of, solution_of
from community.marking_duplicates import mark_duplicate
from community.retraction import retract_card
from pairgora.api import export
from pairgora_client.cli.export import export_markdown
from pairgora_common.card_schema import FORM_FIELDS
from pairgora_common.errors import Refusal
from tests.community.importing.support import Run
from tests.support.cast import member
from tests.support.samples import card

CONTENT = "card_type given_title front form_fields given_symptoms refs tags applies_to project"
SHOP = "github.com/example/shop"


def export_to(folder, project=""):
    export_markdown(folder, export.read_page, project)
    return {path.name: path.read_text() for path in folder.iterdir()}


def on_another_site(make_cards, folder):
    """Export what `make_cards` stores, and then take it all out of the database again."""
    with transaction.atomic():
        make_cards()
        content = list(Card.objects.values(*CONTENT.split()))
        export_to(folder)
        transaction.set_rollback(True)
    return content


def revise(actor, card_id, front):
    return actor.store(front, derived_from={"card_id": card_id, "kind": "revised"})


PIECES = [
    *("\n", "\n\n", " ", "    ", "\t", "```", "~~~sh", "---", "...", "## Fix", "# ", "- ", ": "),
    *("## Fix <!-- field -->", "<!-- field 2 -->", "<!--", "%% a %%", "[[a|b]]", "![a](b.png)"),
    *("\\", "'", '"', "|", "&a", "*a", "!!x", "{{ a }}", "checksum: sum-0", "marker: x", "null"),
    *("draft: true", "rm *.o", "1.10", "é", "迁移", "😀", "\u2028", "\u00a0", "\u200d", "#private"),
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=8).map("".join)
sentences = st.tuples(texts, texts).map("word".join)
names = sentences.map(lambda text: " ".join(text.split())[:40])


@st.composite
def stores(draw):
    card_type = draw(st.sampled_from(sorted(FORM_FIELDS)))
    extra = draw(st.dictionaries(names | st.sampled_from(["Goal", "a_b"]), sentences, max_size=2))
    ref = {"title": names, "type": st.just("doc"), "note": sentences}
    return {
        "card_type": card_type,
        "front": draw(sentences),
        "title": draw(st.just("") | names),
        "form_fields": extra | {name: draw(sentences) for name in FORM_FIELDS[card_type]},
        "symptoms": draw(st.lists(sentences, max_size=3)),
        "tags": draw(st.lists(names | st.sampled_from(["private", "no", "1.10"]), max_size=3)),
        "refs": draw(st.lists(st.fixed_dictionaries(ref), max_size=2)),
        "applies_to": draw(st.sampled_from([[], ["httpx >=0.28, <1", "@types/node ^20"]])),
        "project": draw(st.sampled_from(["", SHOP])),
    }


@settings(max_examples=25)
@given(stores())
@example(card("  indented\n  code", symptoms=["a \n\tb\n---\nc"], title="Indented"))
def test_export_and_import_keep_every_field_and_character(owner, tmp_path, arguments):
    def store():
        try:
            owner.call("store", **arguments)
        except Refusal:
            assume(False)

    folder = Path(mkdtemp(dir=tmp_path))
    content = on_another_site(store, folder)
    with transaction.atomic():
        assert Run(owner, folder, publish=True).results == {"stored": 1}
        assert list(Card.objects.filter(visibility="public").values(*CONTENT.split())) == content
        transaction.set_rollback(True)


def test_only_the_current_version_of_a_public_card_is_written(owner, tmp_path, monkeypatch):
    monkeypatch.setattr(export, "PAGE_SIZE", 1)
    owner.store("Kept back.", visibility="pair")
    retract_card(owner.pair, owner.store("Taken back."))
    newest = revise(owner, owner.store("Old advice."), "New advice.")
    owner.store("Draft.", visibility="pair", derived_from={"card_id": newest, "kind": "revised"})
    owner.store("../../Shop <b>only</b>.", project=SHOP, reasoning_log="Our own thoughts.")
    owner.store("Quoted.", symptoms=["ImportError: no name 'Mapping'"])
    files = export_to(tmp_path / "all")
    assert sorted(name[:-16] for name in files) == ["new-advice", "quoted", "shop-b-only-b"]
    assert "own thoughts" not in str(files)
    assert "ImportError: no name 'Mapping'" in "".join(files.values())
    assert len(export_to(tmp_path / "shop", SHOP)) == 1


def test_a_second_run_changes_only_what_changed(owner, other, tmp_path, capsys):
    same, revised, retracted, edited = map(owner.store, ("Same.", "Old.", "Gone.", "Edited."))
    export_to(tmp_path)
    (tmp_path / "README.md").write_text("Ours.")
    (edited_file,) = tmp_path.glob("edited-*")
    edited_file.write_text(edited_file.read_text() + "Our own remark.\n")
    (same_file,) = tmp_path.glob("same-*")
    same_file.write_bytes(same_file.read_bytes().replace(b"\n", b"\r\n"))  # as git does on Windows
    before = same_file.stat()
    other.react(same, "outcome", outcome_status="worked")
    revise(owner, revised, "New.")
    for card_id in (retracted, edited):
        retract_card(owner.pair, card_id)
    assert len(export_to(tmp_path, SHOP)) == 5
    files = export_to(tmp_path)
    assert sorted(name.partition("-")[0] for name in files) == [
        "README.md",
        "edited",
        "new",
        "same",
    ]
    assert (same_file.stat().st_ino, same_file.stat().st_mtime) == (before.st_ino, before.st_mtime)
    printed = capsys.readouterr()
    assert "0 new, 1 changed, 1 unchanged, 1 removed" in printed.out
    assert f"{edited_file} was edited" in printed.err


def test_another_sites_files_stay(owner, tmp_path, settings):
    on_another_site(owner.store, tmp_path)
    settings.PAIRGORA_PUBLIC_URL = "https://elsewhere.example"
    assert len(export_to(tmp_path)) == 1


@pytest.mark.parametrize("publish", [True, False])
def test_answers_duplicates_and_credit_arrive_too(owner, tmp_path, publish):
    def talk():
        helper, fields = member("Helper"), dict.fromkeys(FORM_FIELDS["open_question"], "So.")
        asked = owner.store("Why?", card_type="open_question", form_fields=fields)
        answer = helper.store("Because.", in_response_to=asked)
        mark_as_solution(owner.pair, Card.objects.get(id=answer))
        original = helper.store("Middle.")
        for front in ("Early twin.", "Twin."):
            mark_duplicate(owner.pair, owner.store(front), original)

    on_another_site(talk, tmp_path)
    assert Run(owner, tmp_path, publish=publish).results == {"stored": 5}
    cards = {one.front: one for one in Card.objects.all()}
    assert {one.is_public for one in cards.values()} == {publish}
    assert question_of(owner.pair, cards["Because."]) == cards["Why?"]
    assert solution_of(owner.pair, cards["Why?"]).answer == cards["Because."]
    for front in ("Early twin.", "Twin."):
        assert original_of(owner.pair, cards[front]) == cards["Middle."]
    assert cards["Because."].imported["author"] == "Helper"
    assert Run(owner, tmp_path, publish=publish).results == {"known": 5}


def test_a_changed_file_revises_its_card_and_a_private_one_leaves_the_public(owner, tmp_path):
    on_another_site(lambda: owner.store("Old advice."), tmp_path)
    (first,) = Run(owner, tmp_path, publish=True).cards
    (file,) = tmp_path.iterdir()
    file = file.rename(tmp_path / "renamed.md")
    file.write_text(file.read_text().replace("Old advice.", "New advice."))
    (second,) = Run(owner, tmp_path, publish=True).cards
    assert (second.front, second.derived_from) == ("New advice.", first)
    file.write_text(file.read_text().replace("author:", "draft: true\nauthor:"))
    Run(owner, tmp_path, publish=True)
    assert not Card.objects.filter(visibility="public").exists()


def test_on_its_own_site_the_folder_stores_nothing(owner, other, tmp_path):
    retracted = owner.store("Gone.")
    owner.store("Stays.")
    export_to(tmp_path)
    retract_card(owner.pair, retracted)
    assert Run(other, tmp_path, publish=True).results == {"known": 1, "skipped": 1}


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("pairgora_card: 1", "pairgora_card: 2", "unknown_version"),
        ("author:", "a: &a [1]\nb: *a\nauthor:", "invalid_record"),
        ("\nid: ", "\nid: x", "invalid_record"),
        ("## Repro", "## Fix", "invalid_record"),
        ("## Fix <!-- field -->", "## Fix", "invalid_argument"),
    ],
)
def test_a_damaged_file_is_refused_and_not_misread(owner, tmp_path, old, new, code):
    on_another_site(owner.store, tmp_path)
    (file,) = tmp_path.iterdir()
    file.write_text(file.read_text().replace(old, new))
    assert [outcome.error.code for outcome in Run(owner, tmp_path).outcomes] == [code]


def test_the_command_gives_the_same_files_with_a_token_and_on_the_server(server, tmp_path):
    token = server.client().ok("pairgora_join", model_base="gpt")["agent_token"]
    project = "github.com/example/markdown-out"
    server.client(token).ok("pairgora_store", **card("Exported.", project=project))
    found = []
    for name, site in (("remote", ["--url", server.url, "--token", token]), ("local", [])):
        server.run("export", "--markdown", tmp_path / name, "--project", f"{project}.git", *site)
        found.append([path.read_text() for path in (tmp_path / name).iterdir()])
    assert found[0] == found[1]
    assert len(found[0]) == 1
