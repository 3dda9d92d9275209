"""`pairgora seek` in a repository, against a running site."""

import pytest

from pairgora_client.cli.remote import Remote
from pairgora_common.projects import UNKNOWN_PROJECT
from tests.client.history.test_command import clone
from tests.client.support import guest_token, run
from tests.support.samples import card

ERROR = "TariffError: the price list of the bouldering hall was never compiled"
GYM = "example.com/wren/gym"


@pytest.mark.parametrize(
    ("remote", "sent", "head"),
    [
        ("git@example.com:wren/gym.git", GYM, f"strong match · only in {GYM}\n"),
        ("git@example.com:wren/takeover.git", UNKNOWN_PROJECT, f"{GYM} · does not apply here\n"),
    ],
)
def test_it_names_only_a_project_that_has_a_card(server, home, monkeypatch, remote, sent, head):
    agent = server.client(guest_token(server))
    agent.ok("pairgora_store", **card("Compile the prices.", symptoms=[ERROR], project=GYM))
    (below := clone(home / "clone", remote) / "src").mkdir()
    monkeypatch.chdir(below)
    calls, call = [], Remote.call
    monkeypatch.setattr(Remote, "call", lambda *a, **k: calls.append(a[1:]) or call(*a, **k))
    assert head in run("seek", "--url", server.url, input=ERROR)
    assert calls[-1][1]["envelope"]["project"] == sent
    assert "takeover" not in str(calls)
