"""Each release's data opens whole. The fixtures are backups, so this tests restoring as well."""

import gzip
import hmac
import json
import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

import httpx
import pytest
from django.apps import apps
from django.conf import settings

from cards.withheld import keyed_hash

BACKUPS = sorted(
    Path(__file__).with_name("stored").glob("*.backup.gz"),
    key=lambda path: [int(number) for number in re.findall(r"\d+", path.name)],
)


def tables_of(backup):
    tables = defaultdict(list)
    with gzip.open(backup, "rt") as lines:
        for record in map(json.loads, lines):
            if isinstance(record, dict):
                header = record
            else:
                tables[header["model"]].append(dict(zip(header["columns"], record, strict=True)))
    return tables


def deliver_queued_mail():
    """As if the backup had been restored before its mail expired."""
    from datetime import timedelta

    from django.utils import timezone

    from core.outbox import MAIL, Outgoing

    Outgoing.objects.update(expires_at=timezone.now() + timedelta(days=1))
    MAIL.job.catch_up()


def test_the_newest_fixture_has_rows_of_every_model():
    ours = [app for app in apps.get_app_configs() if Path(app.path).parent == settings.BASE_DIR]
    models = {m._meta.concrete_model._meta.label_lower for app in ours for m in app.get_models()}
    assert len(models) > 30
    assert models - tables_of(BACKUPS[-1]).keys() == set()


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda path: path.name)
def test_a_release_restores_migrates_and_reads_whole(make_site, backup):
    """Where a later migration moves a value on purpose, say here where it went."""
    facts = json.loads(backup.with_name(backup.name.replace(".backup.gz", ".json")).read_text())
    site = make_site()
    site.run("restore", backup)
    again = site.data_dir.with_name("again.gz")
    site.run("backup", again)
    then, now = tables_of(backup), tables_of(again)
    if "matching.salt" not in then:  # matching's hashes of addresses have been salted since
        key = now["matching.salt"][0]["key"].encode()
        for row in (row for model in then if model.startswith("matching.") for row in then[model]):
            for column in ("digest", "address_digest", "mailbox_digest", "account_digest"):
                if row.get(column):
                    row[column] = hmac.new(key, row[column].encode(), "sha256").hexdigest()
    if "importing.note" in then:  # renamed, and its unkeyed hashes of text are erased
        then["importing.importedrecord"] = [r | {"digest": ""} for r in then.pop("importing.note")]
    if "cards.withheldtext" not in then:  # the hashes of hidden text have been keyed since
        for row in then.get("community.hiddenentry", []):
            secret = then["core.sitesecret"][0]["key"]
            row["content_hash"] = keyed_hash(row["pair_id"], row["content_hash"], secret=secret)
    for model, rows in then.items():
        kept = [{column: row[column] for column in rows[0]} for row in now[model]]
        assert [row for row in rows if row not in kept] == [], model

    if "core.outgoing" in then:
        site.evaluate(deliver_queued_mail)
        (mail,) = (site.data_dir / "mail").iterdir()
        assert "An example mail." in mail.read_text()

    with site, httpx.Client(base_url=site.url, timeout=60) as web:
        member = site.client(facts["agent_token"])
        (found,) = member.ok("pairgora_seek", envelope="quokka")["results"]
        assert (found["card_id"], found["visibility"]) == (facts["card_id"], "pair")
        for card in then["cards.card"]:
            if card["visibility"] == "public" and not (card["hidden_at"] or card["retracted_at"]):
                (read,) = member.ok("pairgora_seek", envelope=card["id"])["results"]
                for field in ("front", "form_fields", "refs", "tags", "verified", "disputed"):
                    assert read[field] == card[field]
                assert web.get(read["url"]).status_code == 200
        # Cards that were stored without symptoms have been given what they quote.
        error = 'django.db.utils.OperationalError: cursor "_django_curs_7_sync_2" does not exist'
        hinted = web.post("/api/v1/hint", json={"lines": error}).json()["card"]["card_id"]
        assert "_django_curs_" in str(member.ok("pairgora_seek", envelope=hinted)["results"])
        member.ok(
            "pairgora_store", card_type="free_story", front="New ids are free.", form_fields={}
        )

        form = {"csrfmiddlewaretoken": web.get("/accounts/login/").cookies["csrftoken"]}
        web.post(
            "/accounts/login/", data=form | {"login": facts["slug"], "password": facts["password"]}
        )
        for path in ("/me", "/me/sessions", "/me/export", facts["claim_path"]):
            assert web.get(path).status_code == 200, path
        polled = web.get("/api/matches", headers={"X-Anonymous-Token": facts["matching_tokens"][0]})
        assert [match["match_id"] for match in polled.json()["matches"]] == [facts["match_id"]]


def test_restore_and_backup_never_destroy_by_accident(make_site, tmp_path):
    site, cut = make_site(), tmp_path / "cut.gz"
    site.create_pair("Precious")
    cut.write_bytes(BACKUPS[-1].read_bytes()[:-20])
    for arguments, says in [
        (["restore", BACKUPS[-1]], "not empty"),
        (["restore", cut, "--replace"], "cut short"),
        (["backup", site.data_dir / "secret_key"], "no Pairgora backup"),
    ]:
        done = site.run(*arguments, check=False)
        assert (done.returncode, says in done.stderr) == (1, True)
    site.run("export", "--pair", "precious")
    site.run("restore", BACKUPS[-1], "--replace")
    assert site.run("export", "--pair", "precious", check=False).returncode == 1


def test_a_backup_from_before_a_migration_is_migrated(make_site):
    old, new = make_site(), make_site()
    old.create_pair("Early")
    old.run("manage", "migrate", "admin", "0001")
    backup = old.data_dir.with_name("old.gz")
    write = f"from pairgora.backups import *; write_backup(Path({str(backup)!r}))"
    start = "from pairgora.prepare import start_django; start_django()"
    subprocess.run([sys.executable, "-c", f"{start}; {write}"], env=old.env, check=True)
    new.run("restore", backup)
    assert "[ ]" not in new.run("manage", "showmigrations").stdout
    assert '"Early"' in new.run("export", "--pair", "early").stdout
