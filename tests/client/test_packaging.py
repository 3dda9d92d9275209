"""The client's own distribution. `bench.installs` installs it and uses it."""

import json
import subprocess
import sys
import tomllib

import pytest

from tests.support.site import ROOT

# As if only the client were installed: an import of one of these fails.
WITHOUT_SERVER = """
import sys
sys.modules.update(dict.fromkeys(["django", "pairgora", "core", "cards", "httpx"]))
from pairgora_client.cli import main
main()
"""


def project(folder):
    return tomllib.loads((folder / "pyproject.toml").read_text())["project"]


def run(*arguments):
    command = [sys.executable, "-c", WITHOUT_SERVER, *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_the_server_the_client_and_the_registry_entry_agree():
    server, client = project(ROOT), project(ROOT / "client")
    entry = json.loads((ROOT / "server.json").read_text())
    assert server["version"] == client["version"] == entry["version"]
    assert set(client["dependencies"]) <= set(server["dependencies"])
    assert len(entry["description"]) <= 100


def test_the_clients_commands_load_without_the_server():
    listed = run("--help").stdout
    assert all(f" {name} " in listed for name in ("connect", "doctor", "seek", "plugin", "import"))
    assert " serve " not in listed


@pytest.mark.parametrize("arguments", [("serve", "--port", "1"), ("import", ".", "--pair", "a")])
def test_a_server_command_says_in_one_line_what_to_install(arguments):
    done = run(*arguments)
    (line,) = done.stderr.splitlines()
    assert done.returncode == 1
    assert "install the package `pairgora`" in line
