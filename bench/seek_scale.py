"""Seek on large sites. docs/benchmarks.md gives the method.

python -m bench.seek_scale REPORTS [--only sizes|start] [--sites FOLDER]
"""

import argparse
import statistics
from collections import defaultdict
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from bench.seek_data import focus_of, read_rows, seconds, seek, sites_folder
from tests.support.opensearch import OpenSearch
from tests.support.site import Site

TIMED_QUERIES = 200
STARTS = 5


def fill(folder, size):
    """Runs in a site: each Card has one report's title, and half the lines of two others."""
    import gzip
    import json
    import random

    from cards.changes import log_changes
    from cards.models import Card
    from cards.search import catch_up
    from core.db import writing
    from pairs.accounts import register_pair

    with gzip.open(f"{folder}/corpus.jsonl.gz", "rt", encoding="utf-8") as lines:
        reports = [json.loads(line) for line in lines]
    chance, have = random.Random(size), Card.objects.count()
    usual = {"card_type": "problem_solution", "visibility": "public", "unsourced": True}

    def card(pair):
        first, second, third = chance.sample(reports, 3)
        lines = f"{second['body']}\n{third['body']}".split("\n")
        fields = {"problem": "\n".join(chance.sample(lines, len(lines) // 2))}
        return Card(pair=pair, front=first["title"], form_fields=fields, **usual)

    for start in range(have, size, 10_000):
        with writing():
            pair = register_pair(f"Benchmark {start}")
            cards = Card.objects.bulk_create(card(pair) for _ in range(min(10_000, size - start)))
            log_changes(card.id for card in cards)

    catch_up()


def filled(folder: Path, reports: Path, size: int, **env: str) -> Site:
    site = Site(folder, **env)
    site.evaluate(fill, str(reports.resolve()), size)
    return site


def print_ratio(name: str, one: float, other: float, unit: str) -> None:
    print(f"{name}: {one / other:.2f} times ({one:.4g} {unit}, {other:.4g} {unit})", flush=True)


def measure_sizes(given: argparse.Namespace, folder: Path, focuses: list[str]) -> None:
    """The two sites take turns, so that the machine's mood hits both alike."""
    sizes = large, small = given.cards, given.cards // 10
    sites = {size: filled(folder / f"cards-{size}", given.reports, size) for size in sizes}
    times = defaultdict(list)
    with sites[large], sites[small]:
        clients = {size: sites[size].client() for size in sizes}
        for focus in focuses:
            for size in sizes:
                times[size].append(1000 * seconds(partial(seek, clients[size], focus)))
        memory = [max(sites[size].worker_memory()) / 1e6 for size in sizes]
    name = f"at {large:,} Cards to {small:,}"
    print_ratio(f"Median seek {name}", *(statistics.median(times[size]) for size in sizes), "ms")
    print_ratio(f"A worker's memory {name}", *memory, "MB")


def measure_start(given: argparse.Namespace, folder: Path, focuses: list[str]) -> None:
    """Each start is a new instance, with an empty data directory."""
    sizes = given.cards // 10, given.cards // 1000
    times = defaultdict(list)
    with OpenSearch() as server, ExitStack() as stack:
        envs = {}
        for size in sizes:
            env = envs[size] = {"PAIRGORA_SEARCH_URL": server.new_index_url()}
            first = filled(folder / f"cards-{size}", given.reports, size, **env)
            env["DATABASE_URL"] = f"sqlite:///{first.data_dir}/pairgora.sqlite3"

        def start(site: Site) -> None:
            if not seek(stack.enter_context(site).client(), focuses[0]):
                raise SystemExit("The first seek found nothing.")

        for number, size in enumerate(sizes * STARTS):
            site = Site(folder / f"instance-{number}", **envs[size])
            times[size].append(seconds(partial(start, site)))
            site.stop()
    name = f"With OpenSearch, a start until the first seek, at {sizes[0]:,} Cards to {sizes[1]:,}"
    print_ratio(name, *(statistics.median(times[size]) for size in sizes), "s")


PARTS = {"sizes": measure_sizes, "start": measure_start}


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.seek_scale", description=__doc__)
    parser.add_argument("reports", type=Path, help="holds corpus.jsonl.gz and queries.jsonl.gz")
    parser.add_argument("--only", nargs="+", choices=PARTS, help="by default all parts")
    parser.add_argument("--cards", type=int, default=1_000_000, help="of the largest site")
    parser.add_argument("--sites", type=Path, help="keeps the filled sites for the next run")
    given = parser.parse_args()
    focuses = [focus_of(query) for query in read_rows(given.reports, "queries")][:TIMED_QUERIES]
    with sites_folder(given.sites) as folder:
        for name in given.only or PARTS:
            PARTS[name](given, folder, focuses)


if __name__ == "__main__":
    main()
