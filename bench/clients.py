"""The real Claude Code, Codex and Gemini CLI, from a failed command to a reported outcome.

Each then works once more with the hook's program deleted, and must end its turn as usual.

npm install --prefix DIR @anthropic-ai/claude-code @openai/codex @google/gemini-cli
python -m bench.clients DIR      (Linux, with Node 22 on PATH)

Everything runs in a network namespace that has only loopback. Each client gets an empty
environment, a scratch home and a made-up key, and talks to `bench.mock_model`.
"""

import argparse
import fcntl
import json
import os
import shutil
import socket
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from bench.mock_model import HINT, MockModel
from pairgora_client.setup.clients import CLIENTS
from tests.support.site import Site

PROGRAMS = {"claude-code": "claude", "codex": "codex", "gemini-cli": "gemini"}
WAYS = ("connect", "plugin")
COMMAND = "python3 -c 'from collections import Mapping'"
FIX = "Import Mapping from collections.abc instead."
CARD = {
    "card_type": "problem_solution",
    "front": "An example Card. An old import of an abstract base class stops a script.",
    "form_fields": {
        "problem": "ImportError: cannot import name 'Mapping' from 'collections'",
        "root_cause": "Python 3.10 removed the aliases of the abstract base classes.",
        "repro": COMMAND,
        "fix": FIX,
    },
}
CODEX_SETTINGS = """model = "gpt-5.5"
model_provider = "mock"
check_for_update_on_startup = false
[analytics]
enabled = false
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
"""
GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
}


def isolate() -> None:
    """Start again in a new network namespace, unless loopback is the only interface already."""
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        if "--isolated" in sys.argv:
            raise SystemExit("The new network namespace has more than loopback.")
        as_root = ["--map-root-user"] if os.geteuid() else []
        again = [sys.executable, *sys.orig_argv[1:], "--isolated"]
        os.execvp("unshare", ["unshare", "--net", *as_root, *again])
    set_flags, up = 0x8914, 1  # SIOCSIFFLAGS and IFF_UP
    with socket.socket() as handle:
        fcntl.ioctl(handle, set_flags, struct.pack("16sH22x", b"lo", up))


class Trial:
    """One client in a home of its own."""

    def __init__(self, client: str, home: Path, packages: Path, model: MockModel) -> None:
        self.client, self.home, self.model = client, home, model
        node = Path(shutil.which("node") or "node").parent
        folders = (
            packages / "node_modules/.bin",
            node,
            Path(sys.executable).parent,
            "/usr/bin:/bin",
        )
        self.env = {"HOME": str(home), "PATH": ":".join(map(str, folders))}
        self.env["PAIRGORA_HOOK_SECONDS"] = "4"  # for a busy machine; `bench.hook` measures time
        (home / "work").mkdir(parents=True)
        if client == "claude-code":
            self.env |= {"ANTHROPIC_BASE_URL": model.url, "ANTHROPIC_API_KEY": "made-up"}
            quiet = ("CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC", "DISABLE_TELEMETRY")
            self.env |= dict.fromkeys((*quiet, "DISABLE_AUTOUPDATER"), "1")
            self.env["ENABLE_TOOL_SEARCH"] = "true"  # as with its maker's own address
        elif client == "codex":
            self.env["MOCK_KEY"] = "made-up"
            self._write(".codex/config.toml", CODEX_SETTINGS.format(url=model.url))
        else:
            self.env |= {"GOOGLE_GEMINI_BASE_URL": model.url, "GEMINI_API_KEY": "made-up"}
            self.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
            self._write(".gemini/settings.json", json.dumps(GEMINI_SETTINGS))

    def _write(self, name: str, text: str) -> None:
        (self.home / name).parent.mkdir(exist_ok=True)
        with (self.home / name).open("a") as file:
            file.write(text)

    def run(self, *command: str, **env: str) -> str:
        done = subprocess.run(
            command,
            env=self.env | env,
            cwd=self.home / "work",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=300,
        )
        if done.returncode:
            raise SystemExit(f"{command} failed:\n{done.stdout[-2000:]}{done.stderr[-2000:]}")
        return done.stdout

    def pairgora(self, *arguments: str) -> str:
        source = str(Path(__file__).parents[1])
        return self.run(sys.executable, "-m", "pairgora", *arguments, PYTHONPATH=source)

    def set_up(self, way: str, url: str, token: str) -> None:
        approved = "[mcp_servers.pairgora]"
        if way == "connect":
            self.pairgora("connect", self.client, "--url", url, "--token", token, "--hooks")
        else:
            self.env["PAIRGORA_TOKEN"] = token
            folder = str(self.home / "plugin")
            self.pairgora("plugin", self.client, folder, "--url", url)
            consent = " --consent" if self.client == "gemini-cli" else ""
            self.run("sh", "-c", CLIENTS[self.client].plugin_install.format(folder) + consent)
            approved = '[plugins."pairgora@pairgora".mcp_servers.pairgora]'
        if self.client == "codex":  # as its user would, for `codex exec`
            settings = self.home / ".codex/config.toml"
            text = settings.read_text()
            text += "" if approved in text else f"\n{approved}\n"
            setting = 'default_tools_approval_mode = "approve"'
            settings.write_text(text.replace(approved, f"{approved}\n{setting}"))

    def work(self) -> None:
        if self.client == "claude-code":
            tools = ("Bash", "mcp__pairgora", "mcp__plugin_pairgora_pairgora")
            self.run("claude", "-p", "go", "--allowedTools", *tools)
        elif self.client == "codex":
            self.run(
                "codex", "exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", "go"
            )
        else:
            self.run("gemini", "-m", "gemini-2.5-pro", "--approval-mode", "yolo", "-p", "go")

    def works_without_hook_program(self) -> bool:
        """Delete the hook's program. The command's output must arrive, and the turn must end."""
        programs = list(self.home.rglob("hook.py"))
        for program in programs:
            program.unlink()
        self.model.requests.clear()
        self.model.done.clear()
        self.work()
        # The first request gets the command, and the second ends the turn. A block brings more.
        turns = [json.dumps(one) for one in self.model.requests if one.get("tools")]
        is_quiet = not any("hook.py" in turn or HINT.search(turn) for turn in turns)
        return bool(programs) and len(turns) == 2 and "ImportError" in turns[1] and is_quiet


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path, help="the folder that holds node_modules")
    parser.add_argument("--client", choices=PROGRAMS, action="append")
    parser.add_argument("--way", choices=WAYS, action="append")
    parser.add_argument("--keep", type=Path, help="leave the homes and the model's requests here")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    isolate()
    passed = True
    with tempfile.TemporaryDirectory() as scratch, Site(Path(scratch, "site")) as site:
        author = site.client(site.create_pair("Author")["agent_token"])
        card_id = author.ok("pairgora_store", **CARD)["card_id"]

        def worked() -> int:
            (card,) = site.client().ok("pairgora_seek", envelope={"focus": card_id})["results"]
            return int(card["outcomes"]["worked"])

        for client in given.client or PROGRAMS:
            for way in given.way or WAYS:
                model, before = MockModel(COMMAND, FIX), worked()
                home = (given.keep or Path(scratch)) / f"{client}-{way}"
                trial = Trial(client, home.absolute(), given.packages.absolute(), model)
                trial.set_up(way, site.url, site.create_pair(home.name)["agent_token"])
                trial.work()
                shown = json.dumps(model.requests)
                (home / "requests.json").write_text(shown)
                checks = {
                    "hint": card_id in HINT.findall(shown),
                    "read": FIX in shown,
                    "outcome": worked() == before + 1,
                    "doctor": "made-up failure" in trial.pairgora("doctor", client),
                }
                steps = ", ".join(model.done)
                checks["program deleted"] = trial.works_without_hook_program()
                model.shutdown()
                passed &= all(checks.values())
                version = trial.run(PROGRAMS[client], "--version").strip()
                told = ", ".join(
                    f"{name} {'ok' if ok else 'FAILED'}" for name, ok in checks.items()
                )
                print(
                    f"{client} ({version}) by {way}: {told}; steps: {steps}",
                    flush=True,
                )
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
