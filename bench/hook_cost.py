"""What a failure costs the hook and the site.

python -m bench.hook_cost FAILURES CORPUS [--cards 100000] [--against COMMIT] [--only PART]

FAILURES is a set of `bench.hook`, and CORPUS one of `bench.seek`. The part `hook` times the
installed hook at `--cards` Cards against a bare Python start. The part `server` compares the
server's CPU for a failure with no Card with an earlier commit's, each with its own hook.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import urllib.request
from contextlib import ExitStack
from itertools import count
from pathlib import Path

from bench.seek_data import load, read_rows, seconds
from tests.support.hook_forms import PATIENCE, InstalledHook, after_command
from tests.support.site import LAST_RELEASE, Json, Site, released

ROUNDS = 21
ERROR = "ledger refused the batch: signing key is withdrawn"
PASSING = "collected 40 items\n\ntests/test_errors.py ........ [100%]\n\n=== 40 passed in 1.2s ==="

_sessions = map(str, count())


def fill(folder, size):
    """Runs in a site: each Card has two symptoms, a report's line and a title with a new name."""
    import gzip
    import json
    import random

    from cards.changes import log_changes
    from cards.models import Card, CardSymptom
    from cards.symptoms import own_rows, usable_symptoms
    from core.db import writing
    from pairs.accounts import register_pair

    with gzip.open(f"{folder}/corpus.jsonl.gz", "rt", encoding="utf-8") as file:
        reports = [json.loads(line) for line in file]
    lines = [line for one in reports for line in one["body"].split("\n") if 40 < len(line) < 120]
    chance = random.Random(size)
    usual = {"card_type": "free_story", "visibility": "public", "unsourced": True}

    def card(pair):
        title, name = (
            chance.choice(reports)["title"],
            "".join(chance.choices("bdgklmprstaeiou", k=9)),
        )
        excerpts = [chance.choice(lines), f"{title}: '{name}'"]
        return Card(pair=pair, front=name, given_symptoms=excerpts, **usual)

    for start in range(0, size, 10_000):
        with writing():
            pair = register_pair(f"Benchmark {start}")
            cards = Card.objects.bulk_create(card(pair) for _ in range(min(10_000, size - start)))
            CardSymptom.objects.bulk_create(
                row for one in cards for row in own_rows(one, usable_symptoms(one.given_symptoms))
            )
            log_changes(one.id for one in cards)
    return CardSymptom.objects.count()


def measure_hook(given: argparse.Namespace, scratch: Path, failures: list[Json]) -> None:
    """Wall time, with the site's answer. Each round runs all sides in turn."""
    site = Site(scratch / "large")
    token = site.create_pair("User")["agent_token"]
    symptoms = site.evaluate(fill, str(given.corpus.resolve()), given.cards)
    log = "\n".join(failure["output"] for failure in failures)[:10_000]
    with site:
        stored = {"card_type": "free_story", "front": "A story.", "symptoms": [ERROR]}
        card_id = site.client(token).ok("pairgora_store", **stored)["card_id"]
        site.client(token).ok("pairgora_seek", envelope={"focus": "waits for the search index"})
        hook = InstalledHook(scratch / "home", "claude-code", site.url, token)
        first = seconds(lambda: hook.ran("make", log))
        (table,) = (scratch / "home").rglob("phrases")
        print(f"{given.cards} Cards, {symptoms} symptoms: {table.stat().st_size / 1e6:.1f} MB")
        print(f"The first run, which fetches the table: {first:.2f} s")

        def with_hint(output: str) -> None:
            assert card_id in hook.ran("make", output, 2, next(_sessions))

        bare = [sys.executable, "-I", "-S", "-c", "import json, urllib.request"]
        jobs = {
            "a bare start": lambda: subprocess.run(bare, env=hook.env, check=True),
            "10 KB and no Card": lambda: hook.ran("make", log, 2, next(_sessions)),
            "10 KB and a hint": lambda: with_hint(f"{log}\n{ERROR}"),
            "a success": lambda: hook.ran("pytest", PASSING, 0),
            "a success in a pipe": lambda: hook.ran("pytest | tail", PASSING, 0),
        }
        rounds = [{name: seconds(job) for name, job in jobs.items()} for _ in range(ROUNDS)]
        for name in jobs:
            ratio = statistics.median(one[name] / one["a bare start"] for one in rounds)
            taken = statistics.median(one[name] for one in rounds)
            print(f"{name}: {ratio:.2f} times ({taken * 1000:.0f} ms)")
        noise = "".join(f"[{n}/90000] Compiling src/part_{n}.c\n" for n in range(130_000))
        taken = seconds(lambda: with_hint(f"{noise}{ERROR}\n{noise}"))
        print(f"10 MB, with the error in the middle: {taken:.2f} s")


def served_hook(site: Site, home: Path, token: str) -> tuple[list[str], dict[str, str]]:
    """Install the hook that a site of any release serves. Return its command and environment."""
    home.mkdir()
    env, program = {"HOME": str(home), PATIENCE: "20"}, home / "pairgora-hook.py"
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    program.write_bytes(direct.open(f"{site.url}/pairgora-hook.py").read())
    install = [sys.executable, program, "install", "claude-code", "--url", site.url]
    subprocess.run([*install, "--token", token], env=env, check=True, capture_output=True)
    return [sys.executable, "-I", "-S", str(home / ".claude/pairgora/hook.py"), "claude-code"], env


def measure_server(given: argparse.Namespace, scratch: Path, failures: list[Json]) -> None:
    """The sites take turns. What each spends while it is the other's turn is taken off."""
    with ExitStack() as stack:
        earlier = Site(scratch / "earlier", source=stack.enter_context(released(given.against)))
        sites, hooks = {given.against: earlier, "now": Site(scratch / "now")}, {}
        for name, site in sites.items():
            token = load(site, read_rows(given.corpus, "corpus")).token
            stack.enter_context(site)
            hooks[name] = served_hook(site, scratch / f"home-{name}", token)

        def cpu() -> dict[str, float]:
            workers = {name: site.worker_processes()[0] for name, site in sites.items()}
            return {name: sum(worker.cpu_times()[:2]) for name, worker in workers.items()}

        def run(name: str, some: list[Json]) -> None:
            command, env = hooks[name]
            for one in some:
                event = after_command("claude-code", "s", one["command"], one["output"], 1)
                subprocess.check_output(command, input=json.dumps(event).encode(), env=env)

        unexplained = [one for one in failures if not one["relevant"]]
        spent, spent_idle = dict.fromkeys(sites, 0.0), dict.fromkeys(sites, 0.0)
        taken = dict.fromkeys(sites, 0.0)
        for name in sites:
            run(name, unexplained[:5])
        for name in [*sites] * 2:
            before = cpu()
            taken[name] += seconds(lambda name=name: run(name, unexplained))
            for each, total in cpu().items():
                (spent if each == name else spent_idle)[each] += total - before[each]
        each_ms = {}
        for name, other in (tuple(sites), tuple(sites)[::-1]):
            idle = spent_idle[name] / taken[other] * taken[name]
            each_ms[name] = (spent[name] - idle) * 1000 / (2 * len(unexplained))
        then, now = each_ms.values()
        print(f"Server CPU with no Card: {now / then:.2f} times ({now:.2f} ms, {then:.2f} ms)")


def main() -> None:
    parts = {"hook": measure_hook, "server": measure_server}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("failures", type=Path)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--cards", type=int, default=100_000)
    parser.add_argument("--against", default=LAST_RELEASE)
    parser.add_argument("--only", choices=parts)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        for name in [given.only] if given.only else parts:
            parts[name](given, Path(scratch), read_rows(given.failures, "failures"))


if __name__ == "__main__":
    main()
