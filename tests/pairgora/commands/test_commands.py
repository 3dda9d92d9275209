"""The command line, as an operator meets it."""

import http.client
import json
import os
import re
import signal
import socket
import time
from subprocess import PIPE

import httpx
import psutil
import pytest
from django.core.management import call_command
from filelock import FileLock

from tests.support.samples import card
from tests.support.site import ROOT, Site, free_port
from tests.support.smtp import eventually


def one_line_failure(done):
    assert done.returncode != 0
    (line,) = done.stderr.splitlines()
    return line


def test_serve_prepares_an_empty_directory_and_pair_create_works_beside_it(tmp_path):
    site = Site(tmp_path / "data")
    with site:
        made = site.create_pair("Zoë & Claude", "--model-base", "Claude")
        assert list(made) == ["pair_id", "slug", "agent_token", "login_url"]
        assert made["slug"] == "zoe-claude"
        assert site.client(made["agent_token"]).ok("pairgora_quota") == {"unlimited": True}
        assert made["login_url"].startswith(f"{site.url}/login/")
    assert re.search(rf"first staff account: {site.url}/setup/\S+", site.log.read_text())
    assert site.data_dir.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("arguments", "env", "says"),
    [
        (["pair", "create", "A", "--model-base", "llama"], {}, "must be one of: claude, gpt"),
        (["pair", "create"], {}, "Missing argument"),
        (["reindex"], {"PAIRGORA_PRIVATE": "ture"}, "PAIRGORA_PRIVATE must be on or off"),
        (["reindex"], {"PAIRGORA_PUBLIC_URL": "pairgora.example"}, "PAIRGORA_PUBLIC_URL must be"),
        (["reindex"], {"DATABASE_URL": "mysql://x/y"}, "DATABASE_URL must start with"),
        (["restore", "missing.gz"], {}, "No such file"),
        (["reindex", "pgs_" + "x" * 40], {}, "(pgs_…)"),
    ],
)
def test_a_failure_is_one_clear_line(make_site, arguments, env, says):
    assert says in one_line_failure(make_site(**env).run(*arguments, check=False))


def test_a_busy_port_and_an_absent_database_are_one_clear_line(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        site = Site(tmp_path / "data", DATABASE_URL=f"postgres://u:hunter2@127.0.0.1:{port}/db")
        assert "Cannot listen" in one_line_failure(site.run("serve", "--port", port, check=False))
    line = one_line_failure(site.run("reindex", check=False))
    assert "database cannot be used" in line
    assert "hunter2" not in line


def test_a_port_that_is_taken_while_the_site_is_prepared_prints_no_link(make_site):
    site = make_site()
    command = [*site.program, "serve", "--port", str(site.port)]
    lock = FileLock(site.data_dir / "prepare.lock")
    with lock, psutil.Popen(command, env=site.env, stdout=PIPE, stderr=PIPE, text=True) as server:
        eventually(server.children)
        with socket.create_server(("127.0.0.1", site.port)):
            lock.release()
            printed, error = server.communicate(timeout=120)
    assert (printed, error.startswith("pairgora: Cannot listen")) == ("", True)


def test_an_https_site_passes_the_deploy_check_and_is_strict(make_site):
    site = make_site(PAIRGORA_PUBLIC_URL="https://pairgora.example")
    done = site.run("manage", "check", "--deploy", "--fail-level", "DEBUG")
    assert "no issues" in done.stdout
    with site, httpx.Client(base_url=site.url, headers={"Host": "pairgora.example"}) as web:
        page = web.get("/accounts/login/")
        assert (page.status_code, "secure" in page.headers["set-cookie"].lower()) == (200, True)
        assert "max-age=31536000" in page.headers["strict-transport-security"]
        plain = web.get("/trail", headers={"X-Forwarded-Proto": "http"})
        assert plain.headers["location"] == "https://pairgora.example/trail"
        assert web.get("/trail", headers={"Host": "other.example"}).status_code == 400
        assert web.get("/healthz", headers={"Host": "10.0.0.7"}).json()["status"] == "ok"


def test_a_stop_finishes_the_call_in_flight(make_site):
    site = make_site().start()
    token = site.client().ok("pairgora_join", model_base="gpt")["agent_token"]
    params = {"name": "pairgora_store", "arguments": card(agent_token=token)}
    body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params})
    connection = http.client.HTTPConnection("127.0.0.1", site.port, timeout=30)
    connection.request("POST", "/api/mcp", body[:10], {"Content-Length": str(len(body))})
    site.health()  # by now the server has the start of the call
    site.process.send_signal(signal.SIGTERM)
    while site.health() is not None:
        time.sleep(0.05)
    connection.send(body[10:].encode())
    assert "card_id" in json.load(connection.getresponse())["result"]["structuredContent"]
    site.process.wait(30)
    assert "Application shutdown complete" in site.log.read_text()


def test_workers_stop_when_their_parent_is_killed(make_site):
    site = make_site(workers=2).start()
    site.process.kill()
    for _ in range(600):
        if site.health() is None:
            break
        time.sleep(0.1)
    assert site.health() is None


def test_a_worker_that_cannot_start_ends_the_server(make_site, tmp_path):
    (tmp_path / "fastmcp.py").write_text("raise ImportError")  # which only workers import
    site = make_site()
    site.env["PYTHONPATH"] = os.pathsep.join([str(tmp_path), str(ROOT)])
    done = site.run("serve", "--port", site.port, check=False)
    assert (done.returncode, done.stderr.count("\nImportError")) == (1, 1)


def test_a_site_starts_and_stores_while_opensearch_is_down(make_site):
    with make_site(PAIRGORA_SEARCH_URL=f"http://127.0.0.1:{free_port()}/site") as site:
        health = httpx.get(f"{site.url}/healthz", timeout=60)
        assert (health.status_code, health.json()["status"]) == (200, "degraded")
        client = site.client(site.client().ok("pairgora_join", model_base="gpt")["agent_token"])
        client.ok("pairgora_store", **card())
        assert client.call("pairgora_seek", envelope="anything")["error"]["status"] == 503


def test_a_forwarded_address_is_believed_only_from_a_configured_proxy(make_site):
    for proxies, last_status in (("", 429), ("127.0.0.1", None)):
        limits = {"PAIRGORA_RATE_LIMITS": "on", "PAIRGORA_RATE_LIMIT_SCALE": "0.1"}
        with make_site(PAIRGORA_TRUSTED_PROXIES=proxies, **limits) as site:
            client = site.client()
            for number in range(7):
                client.headers["X-Forwarded-For"] = f"192.0.2.{number}"
                reply = client.call("pairgora_join", model_base="gpt")
            assert reply.get("error", {}).get("status") == last_status


def test_the_migrations_match_the_models(db):
    call_command("makemigrations", "--check", "--dry-run", verbosity=1)
