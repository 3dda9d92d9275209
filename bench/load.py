"""64 clients against SQLite with two workers, and against PostgreSQL with two instances.

With --against, an earlier commit serves a copy of the same data, and the two take turns.
"""

import argparse
import statistics
import time
from collections import Counter
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path

from bench.deployment import deploy, seeded
from bench.traffic import Traffic, audit
from tests.support.site import LAST_RELEASE, released

WARM_UP_SECONDS = 2
TURNS = 4


@dataclass
class Side:
    name: str
    traffic: Traffic
    times: list[float] = field(default_factory=list)  # of the calls that ended during a turn
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    memory: list[int] = field(default_factory=list)

    @property
    def rate(self) -> float:
        return len(self.times) / self.seconds

    def take_turn(self, seconds: float) -> None:
        deployment, done = self.traffic.deployment, self.traffic.seconds
        with self.traffic:
            time.sleep(WARM_UP_SECONDS)  # until the queues of seeks and of writes have settled
            before, cpu, started = len(done), deployment.cpu_seconds(), time.perf_counter()
            time.sleep(seconds)
            self.times += done[before:]
            self.seconds += time.perf_counter() - started
            self.cpu_seconds += deployment.cpu_seconds() - cpu
        self.memory.append(max(rss for site in deployment.sites for rss in site.worker_memory()))

    def report(self) -> None:
        cuts = statistics.quantiles(self.times, n=100)
        print(
            f"  {self.name}: {self.rate:.0f} calls a second, "
            f"{self.cpu_seconds / len(self.times) * 1000:.1f} ms of the workers' CPU each, "
            f"median {cuts[49] * 1000:.0f} ms, p99 {cuts[98] * 1000:.0f} ms, "
            f"errors: {dict(Counter(self.traffic.failures)) or 0}\n"
            "    largest worker after each turn, MB:",
            *(f"{rss / 1e6:.0f}" for rss in self.memory),
        )


def measure(kind: str, given: argparse.Namespace) -> bool:
    with ExitStack() as stack:
        earlier = stack.enter_context(released(given.against)) if given.against else None
        seed = stack.enter_context(seeded(kind, given.data, source=earlier, cards=given.cards))
        sources = {"this version": None} | ({given.against: earlier} if earlier else {})
        sides = [
            Side(name, Traffic(stack.enter_context(deploy(seed, source=source))))
            for name, source in sources.items()
        ]
        for turn in range(TURNS):
            for side in sides[:: -1 if turn % 2 else 1]:
                side.take_turn(given.seconds / TURNS)
        for side in sides:
            side.report()
        if earlier:
            print(f"  calls a second, as a ratio: {sides[0].rate / sides[1].rate:.2f}", flush=True)
        return audit(sides[0].traffic) and not sides[0].traffic.failures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of reports and queries")
    parser.add_argument("--seconds", type=int, default=60, help="measured, for each side")
    parser.add_argument("--only", choices=["sqlite", "postgres"])
    parser.add_argument("--against", nargs="?", const=LAST_RELEASE, metavar="COMMIT")
    parser.add_argument("--cards", type=int, help="import only this many of the reports")
    given = parser.parse_args()
    passed = True
    for kind in [given.only] if given.only else ["sqlite", "postgres"]:
        print(f"{kind}, {given.seconds} s:", flush=True)
        passed &= measure(kind, given)
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
