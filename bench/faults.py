"""Kills, a database crash, a lost and a damaged index, a full disk and a backup, under load.

With --opensearch the index is there, and it is OpenSearch that is killed and loses its index.
"""

import argparse
import errno
import gzip
import json
import os
import random
import shutil
import signal
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from bench.deployment import Deployment, deploy, seeded
from bench.traffic import Traffic, audit, times_written
from tests.support.opensearch import OpenSearch
from tests.support.services import Postgres
from tests.support.site import Site, scratch_database

OUTAGE_SECONDS = 5
RECOVERY_LIMIT = 120
MAX_DISK_BYTES = 2 * 1024**3
# What a client may see: a server that runs answers 503, and a killed one cannot answer.
CLEAR, KILLED = {"503"}, {"503", "no connection", "proxy's error page"}


def kill(deployment: Deployment, times: int) -> None:
    """The restart is a supervisor's part. Nothing is repaired in between."""
    chance = random.Random(times)
    for number in range(times):
        time.sleep(chance.uniform(1, 2.5))
        site = deployment.sites[number % len(deployment.sites)]
        site.stop(signal.SIGKILL)
        site.start()


def crash_database(postgres: Postgres) -> None:
    postgres.stop("immediate")
    time.sleep(OUTAGE_SECONDS)
    postgres.start()


def delete_index(site: Site) -> None:
    shutil.rmtree(site.data_dir / "index", ignore_errors=True)


def damage_index(site: Site) -> None:
    """Overwrite the middle third of every file, in place."""
    for path in list((site.data_dir / "index").rglob("*")):
        with suppress(FileNotFoundError, IsADirectoryError), path.open("r+b") as file:
            third = path.stat().st_size // 3
            file.seek(third)
            file.write(random.Random(third).randbytes(third))


def truncate_index(site: Site) -> None:
    """This kills each worker that reads on, because the files are mapped into its memory."""
    for path in list((site.data_dir / "index").rglob("*")):
        with suppress(FileNotFoundError, IsADirectoryError):
            os.truncate(path, 0)


def kill_search(search: OpenSearch) -> None:
    search.kill()
    search.start()  # which takes long enough to be an outage


def fill_disk(disk: Path) -> None:
    with TemporaryDirectory(dir=disk) as folder, Path(folder, "filler").open("wb", 0) as filler:
        until = time.monotonic() + 3 * OUTAGE_SECONDS
        while time.monotonic() < until:  # takes whatever the server frees, too
            try:
                filler.write(bytes(1024 * 1024))
            except OSError as error:
                if error.errno != errno.ENOSPC:
                    raise
                time.sleep(0.01)


def _rebuilds(deployment: Deployment) -> int:
    return sum(site.log.read_text().count("Rebuilding the search") for site in deployment.sites)


def survive(traffic: Traffic, name: str, fault: Callable[[], None], allowed: set[str]) -> bool:
    """Recovered means healthy, and then 3 s in which Cards are stored and no call fails."""
    before, builds = len(traffic.failures), _rebuilds(traffic.deployment)
    fault()
    ended = time.monotonic()
    while time.monotonic() - ended < RECOVERY_LIMIT:
        healthy = all(site.health() == 200 for site in traffic.deployment.sites)
        failures, cards = len(traffic.failures), len(traffic.cards)
        time.sleep(3)
        if healthy and len(traffic.failures) == failures and len(traffic.cards) > cards:
            break
    took = time.monotonic() - ended
    seen = Counter(traffic.failures[before:])
    recovered = f"recovered within {took:.0f} s" if took < RECOVERY_LIMIT else "NOT RECOVERED"
    recovered += f", {_rebuilds(traffic.deployment) - builds} index rebuilds"
    print(f"  {name}: {recovered}; clients saw {dict(seen) or 'no failure'}", flush=True)
    return took < RECOVERY_LIMIT and set(seen) <= allowed


def rows_of(backup: Path) -> Counter[str]:
    rows: Counter[str] = Counter()
    model = ""
    with gzip.open(backup, "rt") as lines:
        for record in map(json.loads, lines):
            if isinstance(record, dict):
                model = record.get("model", "")
            else:
                rows[model + json.dumps(record, sort_keys=True)] += 1
    return rows


def restores_whole(deployment: Deployment, backup: Path, markers: list[str]) -> bool:
    """Restore into both databases; a backup of each copy must hold the very same rows."""
    whole, rows = True, rows_of(backup)
    with ExitStack() as stack:
        postgres = deployment.postgres or stack.enter_context(Postgres())
        targets = {"sqlite": "", "postgres": stack.enter_context(scratch_database(postgres.url))}
        for name, url in targets.items():
            copy, again = Site(backup.with_name(name), DATABASE_URL=url), backup.with_name("again")
            copy.run("restore", backup)
            copy.run("backup", again)
            same, held = rows_of(again) == rows, times_written(copy)
            lost = sum(held[marker] != 1 for marker in markers)
            print(
                f"  backup under load, restored into {name}: {rows.total():,} rows, "
                f"{'identical' if same else 'DIFFERENT'}; {lost} of {len(markers):,} earlier "
                "writes missing"
            )
            whole &= same and not lost
    return whole


def run(
    deployment: Deployment, kills: int, disk: Path, backup: Path, search: OpenSearch | None = None
) -> bool:
    site, postgres = deployment.sites[-1], deployment.postgres
    faults: list[tuple[str, Callable[[], None], set[str]]] = [
        (f"{kills} kills", lambda: kill(deployment, kills), KILLED),
        ("disk full", lambda: fill_disk(disk), CLEAR),
    ]
    if search:
        index_url = site.env["PAIRGORA_SEARCH_URL"]
        faults += [
            ("OpenSearch killed", lambda: kill_search(search), CLEAR),
            ("its index deleted", lambda: search.delete_indexes(index_url), CLEAR),
        ]
    else:
        faults += [
            ("index deleted", lambda: delete_index(site), CLEAR),
            ("index damaged", lambda: damage_index(site), CLEAR),
            ("index truncated", lambda: truncate_index(site), KILLED),
        ]
    if postgres:
        faults.append(("PostgreSQL crashed", lambda: crash_database(postgres), CLEAR))
    with Traffic(deployment) as traffic:
        results = [survive(traffic, *fault) for fault in faults]
        earlier = [*traffic.cards, *traffic.notes]
        results.append(survive(traffic, "backup", lambda: _back_up(site, backup), set()))
    return all([*results, audit(traffic), restores_whole(deployment, backup, earlier)])


def _back_up(site: Site, path: Path) -> None:
    site.run("backup", path)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of reports and queries")
    parser.add_argument("disk", type=Path, help="a small file system of its own, to be filled")
    parser.add_argument("--kills", type=int, default=20)
    parser.add_argument("--only", choices=["sqlite", "postgres"])
    parser.add_argument("--opensearch", action="store_true")
    parser.add_argument("--cards", type=int, help="import only this many of the reports")
    given = parser.parse_args()
    if not given.disk.is_mount() or shutil.disk_usage(given.disk).total > MAX_DISK_BYTES:
        parser.error("disk must be a mount of at most 2 GB: mount -t tmpfs -o size=400m tmpfs DIR")
    passed = True
    for kind in [given.only] if given.only else ["sqlite", "postgres"]:
        print(f"{kind}:", flush=True)
        with ExitStack() as stack:
            search = stack.enter_context(OpenSearch()) if given.opensearch else None
            index_url = search.new_index_url() if search else ""
            seed = stack.enter_context(seeded(kind, given.data, cards=given.cards))
            site = stack.enter_context(deploy(seed, disk=given.disk, PAIRGORA_SEARCH_URL=index_url))
            backup = Path(stack.enter_context(TemporaryDirectory()), "backup")
            passed &= run(site, given.kills, given.disk, backup, search)
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
