"""`pairgora doctor`, against a running site."""

import json
import re
import shutil
import sys

import pytest

from pairgora_client.setup.clients import CLIENTS
from pairgora_client.setup.connections import record_file
from tests.client.support import guest_token, run
from tests.support.site import free_port


def problems(*arguments, **options):
    lines = run("doctor", *arguments, code=1, **options).splitlines()
    return [line for line in lines if line.startswith("  wrong")]


def test_it_names_what_is_wrong(server, home):
    assert "None is connected" in run("doctor", code=1)
    assert "Cannot reach" in run("doctor", "--url", f"http://127.0.0.1:{free_port()}", code=1)
    assert "wrong or revoked" in run("doctor", "--url", server.url, "--token", "pgr_old", code=1)
    run("connect", "codex", "--url", server.url, "--token", guest_token(server), "--hooks")
    healthy = run("doctor")
    assert f"The hook reaches {server.url} as a guest. It looked up a made-up failure" in healthy
    assert "type /hooks" in healthy
    assert "default_tools_approval_mode" in healthy
    (unwritable,) = problems(env={"XDG_STATE_HOME": str(CLIENTS["codex"].hook_list())})
    assert "cannot be written. XDG_STATE_HOME" in unwritable
    assert "may miss hints" in run("doctor", env={"PAIRGORA_HOOK_SECONDS": "0.0001"})
    (table,) = home.rglob("phrases")
    table.write_bytes(table.read_bytes()[:-1])
    assert "table of phrases was damaged, and has been fetched again" in run("doctor")
    table.unlink()
    table.mkdir()
    (unwritable,) = problems()
    assert "stays silent" in unwritable
    assert f"{table}, cannot be written" in unwritable
    table.rmdir()

    run("connect", "codex", "--token-variable", "UNSET_TOKEN")
    CLIENTS["codex"].hook_list().unlink()
    CLIENTS["codex"].skill_file().unlink()
    (home / ".claude.json").write_text("{")
    faults = ("cannot be read", "UNSET_TOKEN", "skill is missing", "UNSET_TOKEN", "lacks entries")
    assert all(fault in line for fault, line in zip(faults, problems(), strict=True))


def test_it_says_why_a_hook_is_silent(server, home):
    run("connect", "claude-code", "--url", server.url, "--hook-token", "pgs_old")
    (problem,) = problems()
    assert "wrong or revoked" in problem

    record_file().unlink()
    (problem,) = problems()
    assert "No site is saved" in problem

    shutil.copytree(home, elsewhere := home.with_name(f"{home.name}-synced"))
    CLIENTS["claude-code"].hook_program().unlink()
    (problem,) = problems(env={"HOME": str(elsewhere)})
    assert f"program, {home}/.claude/pairgora/hook.py, is missing" in problem


def test_it_asks_to_connect_again_for_the_entries_of_the_last_release(server):
    run("connect", "claude-code", "--url", server.url, "--hooks")
    client = CLIENTS["claude-code"]
    old = json.dumps(f"{sys.executable} -I -S {client.hook_program()} claude-code")
    text = re.sub(r'"echo .*exit 0"', lambda _: old, client.hook_list().read_text())
    client.hook_list().write_text(text.replace("Bash|PowerShell", "Bash"))
    client.hook_program().write_text("raise SystemExit('An old hook must not be run.')")
    faults = ("does not fire for PowerShell", "can block the agent", "damaged, or old")
    for fault, line in zip(faults, problems(), strict=True):
        assert fault in line
        assert line.endswith("run: pairgora connect claude-code --hooks")


def test_it_runs_a_plugins_hook_and_names_the_plugins_tools(server, home):
    run("plugin", "claude-code", str(home / "market"), "--url", server.url)
    copy = home / ".claude/plugins/cache/pairgora/pairgora/1"
    shutil.copytree(home / "market/pairgora", copy)
    (home / ".claude/settings.json").write_text('{"enabledPlugins": {"pairgora@pairgora": true}}')
    (home / "bin").mkdir()
    python, path = home / "bin/python3", {"PATH": str(home / "bin")}
    python.symlink_to(sys.executable)
    healthy = run("doctor", env=path)
    assert f"The hook reaches {server.url} with no token" in healthy
    assert "--allowedTools mcp__plugin_pairgora_pairgora." in healthy

    python.unlink()
    as_old = "import runpy, sys; sys.version_info = (3, 8)"
    as_old += "; runpy.run_path(sys.argv[3], None, '__main__')"
    python.write_text(f'#!/bin/sh\nexec {sys.executable} -c "{as_old}" "$@"')
    python.chmod(0o755)
    (problem,) = problems(env=path)
    assert "older than 3.9" in problem


@pytest.mark.parametrize(
    ("client", "reference"), [("vscode", "${input:token}"), ("opencode", "{file:~/.token}")]
)
def test_it_leaves_a_token_that_the_client_fills_in_to_the_client(server, client, reference):
    run("connect", client, "--url", server.url, "--token", "pgr_example")
    path = CLIENTS[client].config_file()
    path.write_text(path.read_text().replace("pgr_example", reference))
    assert "fills in its token itself, which only it can check" in run("doctor", client)
    path.write_text(path.read_text().replace(server.url, f"http://127.0.0.1:{free_port()}"))
    assert "Cannot reach" in run("doctor", client, code=1)
