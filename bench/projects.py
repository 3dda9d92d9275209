"""A project's own failure, from one agent's transcript to a colleague's hint, with real clients.

python -m bench.projects DIR      (DIR as for `bench.clients`)
"""

import argparse
import json
import tempfile
from pathlib import Path

from bench.clients import PROGRAMS, Trial, isolate
from bench.history import make_repository
from bench.mock_model import HINT, Json, MockModel, ScriptedModel
from tests.support.human import Human
from tests.support.site import Site

REPOSITORY = {
    "files": {
        "tariffs/winter/gym_tariffs.py": "RATE = 12\n",
        "Makefile": "test:\n\t@PYTHONPATH=tariffs/$(SEASON) python3 -c 'import gym_tariffs'\n",
    }
}
FAILURE = "ModuleNotFoundError: No module named 'gym_tariffs'"


def card_from(failure: Json) -> Json:
    """The Card that an agent would write from an entry of `pairgora history --json`."""
    return {
        "card_type": "problem_solution",
        "front": "An example Card. The tests need to be told a season.",
        "project": failure["project"],
        "symptoms": failure["lines"][:1],
        "form_fields": {
            "problem": "The tests stop at their first import.",
            "root_cause": "Each season has a module of its own.",
            "repro": failure["command"],
            "fix": f"Name the season, as in {failure['passing_command']}.",
        },
        "visibility": "pair",
    }


def journey(client: str, site: Site, folder: Path, packages: Path) -> dict[str, bool]:
    def agent(name: str, pair: Json, remote: str, model: MockModel) -> Trial:
        trial = Trial(client, folder / name, packages, model)
        make_repository(trial, remote, REPOSITORY)
        trial.set_up("connect", site.url, pair["agent_token"])
        return trial

    author, colleague = (site.create_pair(f"{name} {client}") for name in ("Author", "Colleague"))
    script = ScriptedModel(["make test", "ls tariffs", "make test SEASON=winter"], folder)
    first = agent("author", author, f"git@example.com:gym/{client}.git", script)
    first.work()
    (failure,) = json.loads(first.pairgora("history", "--json"))["failures"]
    checks = {"history": FAILURE in failure["lines"]}

    card = card_from(failure)
    script.script = [{"tool": "pairgora_store", "arguments": card}]
    first.work()
    envelope = {"focus": FAILURE, "project": failure["project"]}
    own = site.client(author["agent_token"]).ok("pairgora_seek", envelope=envelope, scope="own")
    card_id = own["results"][0]["card_id"]
    Human(site, author).send("/me/review/publish", "/me/review", ticked=card_id)
    checks["left out once covered"] = not json.loads(first.pairgora("history", "--json"))["total"]
    script.shutdown()

    for name, remote, hints in (
        ("hinted in another clone", f"https://example.com/gym/{client}", [card_id]),
        ("silent in another repository", "https://example.com/gym/blog.git", []),
    ):
        model = MockModel("make test", card["form_fields"]["fix"])
        agent(name.replace(" ", "-"), colleague, remote, model).work()
        model.shutdown()
        shown = json.dumps(model.requests)
        checks[name] = FAILURE in shown and set(HINT.findall(shown)) == set(hints)
    return checks


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path, help="the folder that holds node_modules")
    parser.add_argument("--client", choices=PROGRAMS, action="append")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    isolate()
    passed = True
    with tempfile.TemporaryDirectory() as scratch, Site(Path(scratch, "site")) as site:
        for client in given.client or PROGRAMS:
            checks = journey(client, site, Path(scratch, client), given.packages.absolute())
            passed &= all(checks.values())
            told = ", ".join(f"{name} {'ok' if ok else 'FAILED'}" for name, ok in checks.items())
            print(f"{client}: {told}", flush=True)
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
