"""Imports by token against local ones, and a repository of runbooks from end to end.

python -m bench.importing
python -m bench.importing --runbooks RUNBOOKS/content/runbooks
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from tests.support.site import Json, Site

SOURCE_URL = "https://example.com/runbooks"


@dataclass
class Run:
    seconds: float
    cpu: float  # seconds, of the command and the server together
    megabytes: float  # the command's largest resident size
    lines: list[Json]


def write_notes(folder: Path, count: int) -> Path:
    """Made-up runbooks of about 1.2 KB."""
    dice = random.Random(count)
    words = ["".join(dice.choices("aeioubdgklmnprst", k=7)) for _ in range(20_000)]
    folder.mkdir()
    for number in range(count):
        parts = (
            f"## {heading}\n\n{' '.join(dice.choices(words, k=50))}.\n"
            for heading in ("Meaning", "Diagnosis", "Mitigation")
        )
        (folder / f"{number:05}.md").write_text(f"# Alert{number}\n\n" + "\n".join(parts))
    return folder


def _server_cpu(site: Site) -> float:
    workers = psutil.Process(site.process.pid).children() if site.process else []
    return sum(sum(worker.cpu_times()[:2]) for worker in workers)


def run(site: Site, path: Path, *flags: str, kill_after: int = 0) -> Run:
    command = [*site.program, "import", str(path), "--json", "--source-url", SOURCE_URL, *flags]
    started, before, lines = time.perf_counter(), _server_cpu(site), []
    process = subprocess.Popen(command, env=site.env, stdout=subprocess.PIPE)
    assert process.stdout
    for line in process.stdout:
        lines.append(json.loads(line))
        if len(lines) == kill_after:
            process.kill()
            break
    usage = os.wait4(process.pid, 0)[2]
    cpu = usage.ru_utime + usage.ru_stime + _server_cpu(site) - before
    return Run(time.perf_counter() - started, cpu, usage.ru_maxrss / 1024, lines)


@contextmanager
def served(data_dir: Path) -> Iterator[tuple[Site, list[str]]]:
    """A new site with its rate limits on, and the flags that reach it."""
    site = Site(data_dir, PAIRGORA_RATE_LIMITS="on")
    token = site.create_pair("Benchmark")["agent_token"]
    with site:
        yield site, ["--url", site.url, "--token", token]


def _count_cards() -> int:
    from cards.models import Card

    return Card.objects.count()


def _time_the_acts() -> list[float]:
    """Seconds to publish all and to take all back, and the longest that another writer waited."""
    import threading
    import time

    from django.utils import timezone

    from community.importing import managing
    from community.importing.models import Import
    from core.db import writing

    waits, ended = [], threading.Event()

    def write() -> None:
        while not ended.wait(0.02):
            asked = time.perf_counter()
            with writing():
                waits.append(time.perf_counter() - asked)

    source, writer = Import.objects.get(), threading.Thread(target=write)
    writer.start()
    started = time.perf_counter()
    managing.publish_import(source, timezone.now())
    published = time.perf_counter()
    managing.take_back(source)
    ended.set()
    writer.join()
    return [published - started, time.perf_counter() - published, max(waits)]


def scale(work: Path, large: int) -> None:
    few, many = write_notes(work / "few", large // 10), write_notes(work / "many", large)
    with served(work / "small") as (site, remote):
        small = run(site, few, *remote)
    with served(work / "large") as (site, remote):
        big = run(site, many, *remote)
    here = Site(work / "local")
    local = run(here, many, "--pair", here.create_pair("Benchmark")["slug"])
    for what, other in (("local", local), ("a tenth", small)):
        print(
            f"{large:,} by token to {what}: {big.seconds:.0f} s / {other.seconds:.0f} s = "
            f"{big.seconds / other.seconds:.2f}; of CPU {big.cpu:.1f} s / {other.cpu:.1f} s = "
            f"{big.cpu / other.cpu:.2f}"
        )
    print(f"The command's memory: {big.megabytes:.0f} MB, {small.megabytes:.0f} MB for a tenth")
    with served(work / "killed") as (site, remote):
        run(site, many, *remote, kill_after=large // 2)
        halfway = site.evaluate(_count_cards)
        run(site, many, *remote)
        print(f"Killed at {halfway:,} Cards and run again: {site.evaluate(_count_cards):,} Cards")
        publish, take_back, wait = site.evaluate(_time_the_acts)
    print(f"Publish all {publish:.1f} s, take back {take_back:.1f} s; longest wait {wait:.2f} s")


def runbooks(work: Path, original: Path) -> None:
    folder = Path(shutil.copytree(original, work / "runbooks"))
    names = [path for path in sorted(folder.rglob("*.md")) if path.stem != "_index"]
    with served(work / "site") as (site, remote):
        flags = [*remote, "--publish"]
        ids = {line["file"]: line.get("card_id") for line in run(site, folder, *flags).lines}
        client, shaped, first = site.client(remote[-1]), 0, 0
        for path in names:
            card_id = ids[path.relative_to(folder).as_posix()]
            hits = client.ok("pairgora_seek", envelope=path.stem)["results"]
            first += bool(hits) and hits[0]["card_id"] == card_id
            if card_id:
                card = client.ok("pairgora_seek", envelope=card_id)["results"][0]
                shaped += _has_mitigation(card, path.read_text())
        print(f"Of {len(names)} runbooks: {shaped} with fix and ref, {first} found first by name")
        before = site.evaluate(_count_cards)
        run(site, folder, *flags)
        print(f"A second run stored {site.evaluate(_count_cards) - before}")
        names[0].write_text(names[0].read_text() + "\nThen tell the owner.\n")
        revised = sum("revises" in line for line in run(site, folder, *flags).lines)
        print(f"One edit stored {site.evaluate(_count_cards) - before}, revising {revised}")


def _has_mitigation(card: Json, text: str) -> bool:
    """The mitigation's first words are in the Card's fix."""
    start = text.partition("## Mitigation")[2].split()[:3]
    fix = card["form_fields"].get("fix", "")
    return bool(start) and bool(card.get("refs")) and all(word in fix for word in start)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=10_000)
    parser.add_argument("--runbooks", type=Path, help="Notes that are named for their alerts")
    options = parser.parse_args()
    with TemporaryDirectory() as folder:
        if options.runbooks:
            runbooks(Path(folder), options.runbooks)
        else:
            scale(Path(folder), options.records)


if __name__ == "__main__":
    main()
