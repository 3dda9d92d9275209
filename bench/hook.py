"""How often the installed hook is right, and what a run of it costs.

python -m bench.hook FAILURES [--beside CORPUS]

FAILURES holds cards.jsonl ({"id", "card"}) and failures.jsonl ({"id", "kind", "command", "output",
"exit_code", "relevant"}). CORPUS is a set of `bench.seek`, whose reports make false hints likelier.
"""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import count
from pathlib import Path

from bench.seek_data import load, read_rows
from tests.support.hook_forms import PATIENCE, InstalledHook, after_command
from tests.support.site import Json, Site

CLIENTS = ("claude-code", "codex", "gemini-cli")
LEAST_RIGHT, MOST_FALSE = 19 / 30, 3 / 70
MOST_FOR_FAILURE, MOST_FOR_SUCCESS, MOST_SECONDS = 3, 1.5, 2
ROUNDS = 31
PASSING = "collected 40 items\n\ntests/test_errors.py ........ [100%]\n\n=== 40 passed in 1.2s ==="

_sessions = map(str, count())


def rows(path: Path) -> list[Json]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def measure_hints(hook: InstalledHook, failures: list[Json], names: dict[str, str]) -> bool:
    missed, false = [], []
    for one in failures:
        said = hook.ran(one["command"], one["output"], one["exit_code"], next(_sessions))
        hinted = re.search(r"[0-9a-f-]{36}", said)
        name = hinted and names.get(hinted[0], "another Card")
        if one["kind"] == "known" and not (name and name in one["relevant"]):
            missed.append(one["id"] + (f" (got {name})" if name else ""))
        elif one["kind"] != "known" and name:
            false.append(f"{one['id']} (got {name})")
    known = sum(one["kind"] == "known" for one in failures)
    right, others = known - len(missed), len(failures) - known
    print(f"{hook.client}: {right} of {known} right, {len(false)} of {others} false")
    print(f"  missed: {', '.join(missed)}\n  false: {', '.join(false)}")
    return right / known >= LEAST_RIGHT and len(false) / others <= MOST_FALSE


def seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def measure_cost(hook: InstalledHook, failure: Json) -> bool:
    """Wall time, the site's answer included. Each round runs all sides in turn."""
    baseline = [sys.executable, "-I", "-S", "-c", "import json, urllib.request"]
    jobs = {
        "failed": lambda: hook.ran(failure["command"], failure["output"], 1, next(_sessions)),
        "succeeded": lambda: hook.ran("pytest", PASSING, 0),
        "succeeded in a pipe": lambda: hook.ran("pytest | tail", PASSING, 0),
    }
    ratios: dict[str, list[float]] = {name: [] for name in jobs}
    for _ in range(ROUNDS):
        unit = seconds(lambda: subprocess.run(baseline, env=hook.env, check=True))
        for name, job in jobs.items():
            ratios[name].append(seconds(job) / unit)
    medians = {name: statistics.median(each) for name, each in ratios.items()}
    noise = "".join(f"[{n}/90000] Compiling src/part_{n}.c: no errors\n" for n in range(220_000))
    output = f"{noise[:5_000_000]}\n{failure['output']}\n{noise[:5_000_000]}"
    huge = json.dumps(after_command(hook.client, next(_sessions), "make", output, 2)).encode()
    said: list[str] = []
    del hook.env[PATIENCE]
    taken = seconds(lambda: said.append(hook.send(huge)))
    told = ", ".join(f"{name} {ratio:.2f} x" for name, ratio in medians.items())
    print(f"{hook.client}: {told}; 10 MB in {taken:.2f} s, {'with' if said[0] else 'no'} hint")
    is_quick = medians.pop("failed") <= MOST_FOR_FAILURE and taken <= MOST_SECONDS
    return is_quick and max(medians.values()) <= MOST_FOR_SUCCESS


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("failures", type=Path)
    parser.add_argument("--beside", type=Path)
    given = parser.parse_args()
    failures = rows(given.failures / "failures.jsonl")
    with tempfile.TemporaryDirectory() as scratch:
        site = Site(Path(scratch, "site"))
        if given.beside:
            load(site, read_rows(given.beside, "corpus"))
        author, user = (site.create_pair(name)["agent_token"] for name in ("Author", "User"))
        with site:
            names = {
                site.client(author).ok("pairgora_store", **one["card"])["card_id"]: one["id"]
                for one in rows(given.failures / "cards.jsonl")
            }
            hooks = [InstalledHook(Path(scratch, one), one, site.url, user) for one in CLIENTS]
            passed = [measure_hints(hook, failures, names) for hook in hooks]
            passed += [measure_cost(hook, failures[0]) for hook in hooks]
    raise SystemExit(not all(passed))


if __name__ == "__main__":
    main()
