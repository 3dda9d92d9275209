import json
import subprocess
from datetime import UTC, datetime

import pytest
from typer.testing import CliRunner

from pairgora_client import network
from pairgora_client.cli import build_app
from pairgora_common.errors import Refusal
from tests.client.history.transcripts import Said, Wrote, write
from tests.client.support import guest_token
from tests.support.samples import card
from tests.support.site import free_port

STALE = "ImportError: cannot import name 'Refund' from 'generated'"
MENDED = [("make test", STALE), "make codegen", Wrote("schema.yml"), "make test", Said("Stale.")]
SHOP = "github.com/acme/shop"


def clone(folder, remote):
    subprocess.run(["git", "init", "-q", folder], check=True)
    subprocess.run(["git", "remote", "add", "origin", remote], cwd=folder, check=True)
    return folder


@pytest.fixture
def shop(home, tmp_path, monkeypatch):
    monkeypatch.chdir(clone(tmp_path / "shop", "git@github.com:acme/shop.git"))
    return tmp_path / "shop"


def run(*options):
    result = CliRunner().invoke(build_app(["history", "seek"]), ["history", *options])
    if result.exception:
        raise result.exception
    return result.stdout


def failures(*options):
    return json.loads(run("--json", *options))["failures"]


def needing(variable):
    return [("./serve", f"KeyError: '{variable}'"), f"{variable}=1 ./serve"]


def test_one_failure_is_counted_across_clients_clones_and_sessions(home, shop, tmp_path):
    second = clone(tmp_path / "second", "https://github.com/acme/shop")
    write("claude-code", home, shop, MENDED)
    write("codex", home, second, [("make test", f"ran 3 checks\n{STALE}")])  # never mended
    last = write("gemini-cli", home, shop, MENDED)
    write("codex", home, clone(tmp_path / "blog", "git@github.com:acme/blog.git"), MENDED)
    (found,) = failures()
    assert found.pop("last_seen").startswith("2026-03-01")
    assert found == {
        "project": SHOP,
        "folder": "~/shop",
        "command": "make test",
        "lines": [STALE],
        "commands_between": ["make codegen"],
        "files_changed": ["schema.yml"],
        "passing_command": "make test",
        "agent_said": ["Stale."],
        "sessions": 3,
        "clients": ["claude-code", "codex", "gemini-cli"],
        "failed_runs": 3,
        "seconds": 60,
        "transcript": f"~/{last.relative_to(home)}",
    }
    assert [one["project"] for one in failures("--all")] == [SHOP, "github.com/acme/blog"]


def test_the_same_cure_joins_failures_of_different_tests(home, shop):
    for name in ("test_cart", "test_order"):
        write("codex", home, shop, [("pytest", f"in {name}\n{STALE}"), "make codegen", "pytest"])
    write("codex", home, shop, [("pytest", f"in test_tax\n{STALE}"), "git lfs pull", "pytest"])
    assert [one["sessions"] for one in failures()] == [2, 1]


def test_a_resumed_session_does_not_count_twice(home, shop):
    for _ in range(2):
        write("claude-code", home, shop, MENDED, start=datetime(2026, 3, 1, tzinfo=UTC))
    assert failures()[0]["sessions"] == 1


def test_those_that_recurred_come_first_and_then_those_that_took_longest(home, shop):
    for variable, gap in (("QUICK", 1), ("SLOW", 200), ("TWICE", 1), ("TWICE", 1)):
        write("codex", home, shop, needing(variable), gap=gap)
    assert [one["lines"][0].split("'")[1] for one in failures()] == ["TWICE", "SLOW", "QUICK"]
    assert "These are the first 2" in run("--limit", "2")


def test_since_takes_a_date_or_an_age(home, shop):
    write("codex", home, shop, needing("OLD"), start=datetime(2020, 1, 1, tzinfo=UTC))
    write("codex", home, shop, needing("NEW"), start=datetime.now(UTC))
    for since in ("2020-06-01", "7d", "2 weeks"):
        assert [one["lines"] for one in failures("--since", since)] == [["KeyError: 'NEW'"]]
    with pytest.raises(Refusal, match="such as 2026-03-01"):
        run("--since", "lately")


def test_secrets_home_paths_and_terminal_codes_are_never_printed(home, shop):
    token, password = "ghp_" + "a1B2c3D4e5F6" * 3, "Xk29fLq0Zr7w"
    key = "MIIEowIBAAKCAQEAx7Qp2Lw9Zk3Rb8Vt1Ns6Yd4Hc0Jf5Mg2Ue7Wa9Xi3Ko8Pl1Tq6"
    output = (
        f"error: refused postgres://app:{password}@db.internal/shop in {home}/x\x1b]0;title\x07\n"
        f"-----BEGIN RSA PRIVATE KEY-----\n{key}\n-----END RSA PRIVATE KEY-----"
    )
    steps = [(f"GH={token} make", output), f"login --token {token}", f"GH={token} make"]
    write("claude-code", home, shop, [*steps, Said(f"I used {token}.")])
    for printed in (run(), run("--json")):
        assert "db.internal" in printed
        assert not [one for one in (token, password, key, str(home), "\x1b") if one in printed]


def test_what_cannot_be_read_is_counted(home, shop):
    path = write("claude-code", home, shop, [*MENDED, ("pytset", "pytset: not found")])
    path.write_text(path.read_text() + '{"type": "assis')
    path.with_name("gone.jsonl").symlink_to("nowhere")
    printed = run()
    assert "Found 1 failure worth a Card in 1 transcript." in printed
    assert "Skipped as unreadable: 1 file, 1 line." in printed


def test_an_empty_home_is_no_error(shop):
    assert run().startswith("Found 0 failures worth a Card in 0 transcripts.")


def test_a_failure_that_a_card_covers_here_is_left_out_and_nothing_is_sent(
    home, shop, server, monkeypatch
):
    agent = server.client(guest_token(server))
    for variable, project in (("HERE", SHOP), ("ELSEWHERE", "github.com/acme/blog")):
        error = f"SettingsError: the ledger needs LEDGER_{variable}_DSN before it can start"
        agent.ok("pairgora_store", **card(f"Set {variable}.", symptoms=[error], project=project))
        write("codex", home, shop, [("./serve", error), f"{variable}=1 ./serve"])
    sent, send = [], network.request
    monkeypatch.setattr(
        network,
        "request",
        lambda *a, **options: sent.append(options["body"]) or send(*a, **options),
    )
    report = json.loads(run("--json", "--url", server.url))
    assert [one["passing_command"] for one in report["failures"]] == ["ELSEWHERE=1 ./serve"]
    assert report["left_out"]["covered"] == 1
    assert [json.loads(body) for body in sent] == [{"cursor": "", "symptoms": []}]


def test_a_site_that_is_down_does_not_stop_it(home, shop):
    write("codex", home, shop, MENDED)
    assert len(failures("--url", f"http://127.0.0.1:{free_port()}")) == 1
