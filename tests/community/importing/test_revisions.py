"""An edit is a revision, however its file arrives."""

import pytest

from cards.models import Card
from community.importing.models import Import, Upload
from tests.community.importing.support import Run, runbook, upload, write, zipped
from tests.support.pages import human_of, text_of

BASE = "https://example.com/runbooks"
NOTES = {
    "README.md": "# Runbooks\n\nOne page for each alert.",
    "disk.md": runbook("DiskFull"),
    "db/locks.md": runbook("LockWait"),
    "db/README.md": "# Databases\n\nAsk the storage team first.",
    "db/lag.md": runbook("ReplicaLag"),
}
EDIT = {"db/locks.md": runbook("LockWait", "Kill the oldest session.")}


def inside(folder, files):
    return {f"{folder}/{name}": text for name, text in files.items()}


def confirm(browser, preview):
    return text_of(browser.post(preview.request["PATH_INFO"], follow=True))


def current_fix(title):
    newest = Card.objects.filter(front__startswith=title).latest("created_at")
    return newest.form_fields["fix"]


@pytest.mark.parametrize(
    ("name", "files", "results"),
    [
        ("runbooks (1)", NOTES | EDIT, {"known": 4, "revised": 1}),
        (
            "all",
            inside("runbooks", NOTES | EDIT) | {"README.md": "# Ops\n\nAll that we know."},
            {"known": 4, "revised": 1, "stored": 1},
        ),
        ("db", {"locks.md": EDIT["db/locks.md"], "lag.md": NOTES["db/lag.md"]}, None),
        ("locks.md", EDIT["db/locks.md"], {"revised": 1}),
        ("locks (1).md", EDIT["db/locks.md"], {"revised": 1}),
        ("moved", {f"new-{n.replace('/', '-')}": t for n, t in (NOTES | EDIT).items()}, None),
    ],
)
def test_an_edited_note_is_known_under_any_path(owner, tmp_path, name, files, results):
    first = Run(owner, write(tmp_path / "runbooks", NOTES), url=BASE, publish=True).cards
    path = tmp_path / "elsewhere" / name
    write(path, files) if isinstance(files, dict) else write(path.parent, {name: files})
    run = Run(owner, path, place="", is_named=False, publish=True)
    (revision,) = (card for card in run.cards if card.title == "LockWait.")
    assert revision.derived_from in first
    assert run.results == results if results else "stored" not in run.results
    assert [gone["gone"] for gone in run.gone] == (["db/README.md"] if name == "db" else [])
    if name != "moved":
        assert revision.refs[0]["url"] == f"{BASE}/db/locks.md"
        again = Run(owner, write(tmp_path / "runbooks", EDIT), publish=True)
        assert (again.results, Import.objects.count()) == ({"known": 5}, 1)


def test_a_subfolders_readme_revises_its_own_card(owner, tmp_path):
    Run(owner, write(tmp_path, NOTES), url=BASE)
    write(tmp_path, {"db/README.md": NOTES["db/README.md"] + " They are on call."})
    (revision,) = Run(owner, tmp_path / "db/README.md", url=f"{BASE}/db").cards
    assert (revision.derived_from.title, revision.refs[0]["url"], Import.objects.get().url) == (
        "Databases.",
        f"{BASE}/db/README.md",
        BASE,
    )


def test_a_similar_note_is_no_edit_while_its_model_is_there_or_in_another_project(owner, tmp_path):
    Run(owner, write(tmp_path / "a", NOTES), project="example.com/acme/shop")
    copy = {"staging/locks.md": EDIT["db/locks.md"], "disk.md": None, "cpu.md": runbook("CpuHot")}
    run = Run(owner, write(tmp_path / "a", copy))
    assert (run.results, len(run.gone)) == ({"known": 4, "stored": 2}, 1)
    assert {card.project for card in run.cards} == {"example.com/acme/shop"}
    other = Run(owner, write(tmp_path / "b", NOTES | EDIT), project="example.com/acme/blog")
    assert (other.results, Import.objects.count()) == ({"stored": 5}, 2)


def test_a_source_with_a_name_of_its_own_is_another_source(owner, tmp_path):
    Run(owner, write(tmp_path, NOTES), place="", name="Berlin")
    run = Run(owner, write(tmp_path, EDIT), place="", name="Lisbon")
    assert ("revised" in run.results, Import.objects.count()) == (False, 2)


def test_a_preview_lists_what_is_gone_and_a_stale_one_rolls_nothing_back(owner, other, tmp_path):
    browser = human_of(owner)
    Run(owner, write(tmp_path / "runbooks", NOTES))
    source = Import.objects.get()
    assert f"upload?import={source.id}" in browser.get(source.get_absolute_url()).text
    assert human_of(other).get(f"/me/imports/upload?import={source.id}").status_code == 404

    def preview(fix, query=""):
        files = {"db/locks.md": runbook("LockWait", fix), "db/lag.md": NOTES["db/lag.md"]}
        return upload(browser, zipped(tmp_path / "x.zip", files | {"README.md": "New."}), query)

    oldest, older, newest = (
        preview("One."),
        preview("Two."),
        preview("Three.", f"?import={source.id}"),
    )
    assert "Gone from the source · 2" in text_of(newest)
    assert all(name in text_of(newest) for name in ("disk.md", "db/README.md"))
    confirm(browser, oldest)
    assert "1 revised" in confirm(browser, newest)
    assert "1 skipped" in confirm(browser, older)
    assert (current_fix("LockWait"), Import.objects.count(), Upload.objects.count()) == (
        "Three.",
        1,
        0,
    )
