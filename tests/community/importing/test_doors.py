"""The command, the REST route and My pair's pages."""

import json
import os
import re
import subprocess
import sys

import pytest

from cards.models import Card
from community.importing.models import Import, Upload, UploadedItem
from pairgora_client.cli import remote_import
from pairgora_common.errors import Refusal, unavailable
from pairgora_common.import_items import Item, Options
from tests.community.importing.support import Run, runbook, runbooks, upload, write, zipped
from tests.support.pages import human_of, text_of
from tests.support.samples import card


def test_a_token_is_all_that_the_command_needs(server, tmp_path):
    token = server.create_pair("Importer")["agent_token"]
    notes = write(tmp_path / "notes", {"a.md": runbook("NumbatDown").encode("utf-16"), "b.md": ""})

    def run(*flags):
        command = [sys.executable, "-X", "importtime", "-m", "pairgora", "import", notes, *flags]
        env = os.environ | {"PAIRGORA_DATA_DIR": str(tmp_path / "data"), "PAIRGORA_TOKEN": token}
        return subprocess.run(
            [*command, "--url", server.url], env=env, capture_output=True, text=True
        )

    dry = run("--dry-run")
    assert "a.md: new, private problem_solution\n    NumbatDown. The" in dry.stdout
    done = run("--publish", "--json", "--source-url", "https://example.com/n", "--licence", "MIT")
    stored, refused = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, refused["file"], refused["error"]["code"]) == (
        1,
        "b.md",
        "invalid_record",
    )
    assert "1 stored, 0 already there, 1 refused." in done.stderr
    assert "django.db" not in done.stderr
    assert not (tmp_path / "data").exists()
    hit = server.client().ok("pairgora_seek", envelope="NumbatDown")["results"][0]
    assert (hit["card_id"], hit["imported"]["licence"]) == (stored["card_id"], "MIT")


def test_a_break_is_waited_out(monkeypatch):
    answers = [
        {"at": "T", "options": {"name": "n"}},
        unavailable(),
        {"at": "U", "reports": ["second"]},
    ]

    class Flaky:
        token = "t"

        def call(self, *_, **__):
            if isinstance(answer := answers.pop(0) if answers else unavailable(), Refusal):
                raise answer
            return answer

    monkeypatch.setattr(remote_import.time, "sleep", lambda _: None)
    site = remote_import.RemoteSite(Flaky(), Options(name="n"))
    assert [site.start([]), site.store([]), site.started] == [None, ["second"], "T"]
    with pytest.raises(Refusal, match="Run the same command again"):
        site.end([])


def test_the_route_is_for_members_and_names_what_is_wrong(client, owner, guest):
    def send(actor, *items, **options):
        body = {"options": {"name": "n"} | options, "items": items}
        headers = {"Authorization": f"Bearer {actor.token}"} if actor else {}
        return client.post("/api/v1/import", body, "application/json", headers=headers)

    good = Item(kind="arguments", card=card()).to_send()
    assert [send(actor, good).status_code for actor in (None, guest)] == [401, 403]
    for bad in (send(owner, good, url="javascript:x"), send(owner, *[good] * 101), send(owner, 1)):
        assert bad.status_code == 422
    odd = [{}, {"card": {"front": 1}}, {"kind": "exported"}, {"kind": "arguments"}]
    reports = send(owner, *odd, good).json()["reports"]
    assert [report["result"] for report in reports] == ["refused"] * 4 + ["stored"]


def test_an_upload_is_previewed_and_keeps_no_secret(owner, other, tmp_path):
    files = {"a.md": runbook("<b>A</b>"), "b.md": f"Use {owner.token} here.", "c.md": ""}
    browser = human_of(owner)
    preview = upload(browser, zipped(tmp_path / "notes.zip", files))
    assert all(part in text_of(preview) for part in ("New · 2", "Refused · 1", "<b>A</b>"))
    assert not Card.objects.exists()
    assert owner.token not in str(list(UploadedItem.objects.values()))
    address = Upload.objects.get().get_absolute_url()
    human_of(other).post(address)
    assert not Card.objects.exists()
    assert "Imported: 2 new, 1 refused." in text_of(browser.post(address, follow=True))
    assert "imported or discarded" in text_of(browser.post(address, follow=True))
    assert ({card.visibility for card in Card.objects.all()}, Upload.objects.count()) == (
        {"pair"},
        0,
    )

    unknown = upload(browser, write(tmp_path, {"a.csv": "a,b\n1,2"}) / "a.csv")
    assert (unknown.status_code, text_of(unknown).count("Save a table")) == (422, 1)


def test_the_human_publishes_in_part_and_only_what_was_on_the_page(owner, other, tmp_path):
    write(runbooks(tmp_path, 3), {"draft.md": "---\ndraft: true\n---\nLater."})
    first, second, *_ = Run(owner, tmp_path).cards
    browser, page = human_of(owner), Import.objects.get().get_absolute_url()
    seen = {"seen_at": re.search(r'name="seen_at" value="(.+?)"', browser.get(page).text)[1]}
    for act in ("", "/publish", "/retract", "/take-back"):
        assert human_of(other).post(page + act, seen | {"all": ""}).status_code == 404
    public = Card.objects.filter(visibility="public", retracted_at=None)

    browser.post(f"{page}/publish", seen | {"card": [first.id, other.store(visibility="pair")]})
    assert list(public.all()) == [first]
    Run(owner, write(tmp_path, {"late.md": runbook("Late")}))
    browser.post(f"{page}/publish", seen | {"all": ""})
    assert public.count() == 3
    browser.post(browser.post(f"{page}/retract", {"card": second.id})["Location"])
    assert public.count() == 2
