"""The official MCP conformance suite and the official npm clients, against a fresh site.

Run as `python -m bench.conformance`. It needs Node 22 and npm on the PATH.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.support.human import Human
from tests.support.site import Site

SUITE = "@modelcontextprotocol/conformance@0.2.0-alpha.12"
NPM_CLIENTS = {"@modelcontextprotocol/sdk": "1.32.3", "@modelcontextprotocol/client": "2.6.0"}
# The suite's other scenarios need the tools, resources and prompts of its own example server.
_ALWAYS = ("tools-list", "resources-list", "prompts-list", "dns-rebinding-protection")
SCENARIOS = {
    "2025-11-25": (*_ALWAYS, "server-initialize", "ping", "logging-set-level"),
    "2026-07-28": (
        *_ALWAYS,
        "caching",
        "http-header-validation",
        "sep-2164-resource-not-found",
        "server-stateless",
    ),
}
# These two call a tool that only the example server has.
NEED_A_TEST_TOOL = frozenset(
    {"sep-2575-server-rejects-undeclared-capability", "sep-2575-missing-capability-http-400"}
)
CARD = {"card_type": "free_story", "front": "An example, stored through OAuth.", "form_fields": {}}


def run_scenario(work: Path, url: str, revision: str, scenario: str) -> bool:
    results = work / "results" / revision / scenario
    command = [work / "node_modules/.bin/conformance", "server", "--url", url, "-o", results]
    command += ["--scenario", scenario, "--spec-version", revision]
    subprocess.run(command, cwd=work, capture_output=True)
    checks = [c for path in results.rglob("checks.json") for c in json.loads(path.read_text())]
    passed = sum(check["status"] == "SUCCESS" for check in checks)
    failed = [check for check in checks if check["status"] == "FAILURE"]
    faults = [check for check in failed if check["id"] not in NEED_A_TEST_TOOL]
    is_good = passed > 0 and not faults
    print(f"{_verdict(is_good)} {revision} {scenario}: {passed} of {passed + len(failed)} checks")
    for check in failed:
        why = check.get("errorMessage") if check in faults else "does not apply: needs a test tool"
        print(f"       {check['id']}: {why}")
    return is_good


def run_npm_client(work: Path, site: Site, package: str) -> bool:
    human = Human(site, site.create_pair("Example"))
    script = shutil.copy(Path(__file__).with_name("conformance_client.mjs"), work)
    command = ["node", script, package, f"{site.url}/api/mcp/member", json.dumps(CARD)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as node:
        assert node.stdout is not None
        try:
            consent_url = json.loads(node.stdout.readline())
            print(human.allow(consent_url), file=node.stdin, flush=True)
            as_member = json.loads(node.stdout.readline()).get("signal_strength") == "strong"
            human.revoke_agents()
            print(file=node.stdin, flush=True)
            is_good = as_member and json.loads(node.stdout.readline()) is True
        except json.JSONDecodeError:  # it ended early, and has printed why
            is_good = False
        node.communicate()
    print(f"{_verdict(is_good)} {package}: register, consent, refresh, store, revoke on My pair")
    return is_good


def _verdict(is_good: bool) -> str:
    return "pass" if is_good else "FAIL"


def main() -> None:
    node = shutil.which("node") and subprocess.check_output(["node", "--version"], text=True)
    if not node or int(node[1:].partition(".")[0]) < 22:
        sys.exit("This needs Node 22 or later on the PATH.")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        clients = [f"{name}@{version}" for name, version in NPM_CLIENTS.items()]
        install = ["npm", "install", "--silent", "--ignore-scripts", "--prefix", folder]
        subprocess.run([*install, SUITE, *clients], check=True)
        with Site(work / "data") as site:
            results = [
                run_scenario(work, f"{site.url}/api/mcp", revision, scenario)
                for revision, scenarios in SCENARIOS.items()
                for scenario in scenarios
            ]
            results += [run_npm_client(work, site, package) for package in NPM_CLIENTS]
    print(f"{sum(results)} of {len(results)} passed.")
    sys.exit(not all(results))


if __name__ == "__main__":
    main()
