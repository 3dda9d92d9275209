"""The listed command, in each shell: it hints, and whatever is missing it never blocks."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from pairgora_client.setup.clients import CLIENTS
from pairgora_client.setup.plugins import PLUGIN_CLIENTS
from tests.client.support import FAILURE, guest_token, run
from tests.support.hook_forms import (
    FILES,
    PYTHON,
    SH,
    InstalledHook,
    after_command,
    after_turn,
    listed_command,
)
from website.connect_snippets import client_snippets

REAL_PYTHON = Path(PYTHON).resolve()


@pytest.fixture(params=["sh", "PowerShell"])
def shell(request):
    if request.param == "sh":
        return SH
    if not (powershell := shutil.which("pwsh")):
        pytest.skip("No PowerShell: put pwsh on PATH, as `make test-hook` does.")
    return powershell, "-NoProfile", "-NonInteractive", "-Command"


@pytest.fixture
def env(home):
    """An environment whose PATH has no Python."""
    for tool in ("cat", "dirname"):  # conda's pwsh is a script that calls dirname
        link(home / "bin" / tool, shutil.which(tool))
    quiet = {"POWERSHELL_TELEMETRY_OPTOUT": "1", "POWERSHELL_UPDATECHECK": "Off"}
    return {"PATH": str(home / "bin"), **quiet}


def link(path, target):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.unlink(missing_ok=True)
    path.symlink_to(target)
    return path


@pytest.mark.parametrize("client", FILES)
def test_it_hints_from_paths_with_spaces_and_is_silent_without_any_part(
    server, known_card, home, shell, env, client
):
    python = link(home / "Program Files" / "python3", REAL_PYTHON)
    user = home / "Mira O'Example’s $home"
    hook = InstalledHook(user, client, server.url, python=python)
    hook.command, hook.env = [*shell, hook.command[-1]], hook.env | env
    assert known_card in hook.ran("npm run build", FAILURE)

    program = (user / FILES[client].partition("/")[0]) / "pairgora" / "hook.py"
    for part in (program, python, user / ".pairgora" / "connections.json"):
        moved = part.rename(home / "moved")
        assert hook.ran("npm run build", f"{FAILURE}\n{'.' * 200_000}", session=part.name) == ""
        moved.rename(part)


@pytest.mark.parametrize("client", PLUGIN_CLIENTS)
def test_a_plugins_command_hints_and_is_silent_without_any_part(
    server, known_card, home, shell, env, client
):
    run("plugin", client, str(home / "My Plugins"), "--url", server.url)
    (hook_list,) = home.rglob("hooks.json")
    root = str(hook_list.parents[1])
    python = link(home / "bin" / "python", REAL_PYTHON)  # on Windows there is no python3
    hook = InstalledHook(home / "user", client, "http://127.0.0.1:9")
    hook.command = [*shell, listed_command(hook_list).replace("${extensionPath}", root)]
    hook.env |= env | {"CLAUDE_PLUGIN_ROOT": root}
    assert known_card in hook.ran("npm run build", FAILURE)

    for part in (hook_list.with_name("hook.py"), python):
        moved = part.rename(home / "moved")
        assert hook.ran("npm run build", FAILURE, session=part.name) == ""
        moved.rename(part)


def test_it_survives_an_upgrade_of_the_python_under_a_virtual_environment(
    server, known_card, home, env
):
    cellar = home / "Cellar" / "python"
    (cellar / "3.11.2" / "bin").mkdir(parents=True)
    shutil.copy(REAL_PYTHON, cellar / "3.11.2" / "bin" / "python3")
    link(cellar / "3.11.2" / "lib", REAL_PYTHON.parents[1] / "lib")
    stable = link(home / "brew" / "bin" / "python3", cellar / "3.11.2" / "bin" / "python3")
    subprocess.run([stable, "-m", "venv", "--without-pip", home / "venv"], check=True)
    hook = InstalledHook(home, "claude-code", server.url, python=home / "venv" / "bin" / "python")

    (cellar / "3.11.2").rename(cellar / "3.11.3")
    link(stable, cellar / "3.11.3" / "bin" / "python3")
    shutil.rmtree(home / "venv")
    assert known_card in hook.ran("npm run build", FAILURE, **env)

    stable.unlink()
    link(home / "bin" / "python3", REAL_PYTHON)
    assert known_card in hook.ran("npm run build", FAILURE, session="another", **env)


def test_damaged_bytecode_or_a_damaged_program_never_blocks(server, known_card, home):
    hook = InstalledHook(home, "claude-code", server.url)
    cached = list(home.glob(".pairgora/__pycache__/*.pyc"))
    assert cached
    for file in cached:
        file.write_bytes(file.read_bytes()[:40])
    assert known_card in hook.ran("npm run build", FAILURE)
    program = CLIENTS["claude-code"].hook_program()
    program.write_bytes(program.read_bytes()[:5000])
    assert hook.ran("npm run build", FAILURE, session="another") == hook.turn_ended() == ""


def test_each_subagent_gets_a_hint_once_also_from_the_powershell_tool(server, known_card, home):
    hook = InstalledHook(home, "claude-code", server.url)
    event = after_command("claude-code", "s", "npm run build", FAILURE, 1)
    event["tool_name"] = "PowerShell"
    agents = [{"agent_id": "a1"}, {"agent_id": "a2"}, {}, {"agent_id": "a1"}, {}]
    assert [known_card in hook.send(event | agent) for agent in agents] == [1, 1, 1, 0, 0]


def test_vs_code_gets_the_question_at_the_end_of_a_turn_in_its_own_form(server, known_card, home):
    token = guest_token(server)
    hook = InstalledHook(home, "vscode", server.url, token)
    hook.ran("npm run build", FAILURE)
    server.client(token).ok("pairgora_seek", envelope={"focus": known_card})
    reply = json.loads(hook.send(after_turn("claude-code", "s")))["hookSpecificOutput"]
    assert (reply["hookEventName"], reply["decision"]) == ("Stop", "block")
    assert known_card in reply["reason"]


def test_the_connect_pages_line_installs_the_hook(server, home, shell, env):
    link(home / "bin" / "python3", REAL_PYTHON)
    if not (curl := shutil.which("curl")):
        pytest.skip("The line for sh needs curl.")
    link(home / "bin" / "curl", curl)
    lines = client_snippets(server.url, "pgr_example")[0].hook_lines
    line = lines.sh if shell == SH else lines.powershell
    subprocess.run([*shell, line], cwd=home, env=env | {"HOME": str(home)}, check=True)
    assert "hook.py" in listed_command(home / FILES["claude-code"])
