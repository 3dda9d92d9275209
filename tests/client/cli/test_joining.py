"""`pairgora connect` with no client named. tests/browser has the sign-in in Chromium."""

import subprocess

import pytest

from pairgora_client.cli import sign_in
from pairgora_client.setup.clients import CLIENTS
from pairgora_client.setup.configfiles import server_of
from pairgora_client.setup.connections import saved_connections
from tests.client.support import run
from tests.support.human import Human


@pytest.fixture(scope="module")
def human(server):
    return Human(server, server.create_pair("Joiner"))


@pytest.fixture(autouse=True)
def decisions(human, home, monkeypatch):
    """The human's answers, one for each page that the command opens in their browser."""
    waiting = []

    def answer(url):
        human.post(url, human.browser.get(url), decision=waiting.pop(0) if waiting else "deny")

    (home / "bin").mkdir()
    for tool in ("git", "cat"):
        (home / "bin" / tool).symlink_to(f"/usr/bin/{tool}")
    monkeypatch.setenv("PATH", str(home / "bin"))
    monkeypatch.setenv("BROWSER", "the test's")
    monkeypatch.setattr(sign_in.webbrowser, "open", answer)
    yield waiting
    assert waiting == []


def test_it_finds_the_clients_signs_in_asks_about_the_hook_and_gives_a_verdict(
    server, home, human, decisions
):
    assert "Found no agent client" in run("connect", "--url", server.url, code=1)
    (home / ".claude").mkdir()
    (home / "bin" / "codex").touch(0o755)
    assert "Would write" in run("connect", "--url", server.url, "--dry-run")
    assert "was denied" in run("connect", "--url", server.url, code=1)
    assert saved_connections() == {}

    decisions.append("allow")
    said = run("connect", "--url", server.url, input="y\n")
    assert said.startswith("Found Claude Code, Codex.")
    assert said.count(f"The hook reaches {server.url} as a member.") == 2
    assert said.endswith("Found no problem.\n")
    tokens = {one.token for one in saved_connections().values()}
    assert len(tokens) == 2
    assert not any(token in said for token in tokens)

    again = run("connect")
    assert not any(words in again for words in ("Wrote", "sign in", "Add the hook?"))

    human.revoke_agents()
    decisions.append("allow")
    assert "Signed in as Joiner." in run("connect")
    run("connect", "--remove")
    assert saved_connections() == {}


def test_a_client_whose_file_is_in_git_signs_in_by_itself(server, home, decisions):
    subprocess.run(["git", "init", "--quiet", home / ".codex"], check=True)
    decisions.append("allow")
    said = run("connect", "--url", server.url)
    assert "No answer, so the hook is left out" in said
    assert server_of(CLIENTS["codex"]) == {"url": f"{server.url}/api/mcp/member"}
    assert f"The hook reaches {server.url} as a member." in run("connect", "--hooks")
