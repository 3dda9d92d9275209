"""Measure seek through `pairgora_seek` on a running server. docs/benchmarks.md gives the method.

python -m bench.seek REPORTS --failures FOLDER --notes FOLDER... --chinese FOLDER [--only PART...]
"""

import argparse
import json
import statistics
from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import cycle, islice
from pathlib import Path

from bench.seek_baseline import baseline
from bench.seek_data import focus_of, load_once, read_rows, seconds, seek, sites_folder
from tests.support.opensearch import OpenSearch
from tests.support.site import LAST_RELEASE, Client, Json, Site, released

TIMED_QUERIES = 200
LONG_SHOT_BYTES = 1500
LONG_FOCUS, LONG_EVERY = 200_000, 10


def print_halves(name: str, values: Sequence[float | None], *, count: bool = False) -> None:
    """Seek was tuned on the values at even places. None is left out."""
    figures = []
    for half in values, values[::2], values[1::2]:
        some = [value for value in half if value is not None]
        mean = statistics.fmean(some or [0])
        figures.append(f"{sum(some)} of {len(some)}" if count else f"{mean:.3f}")
    print(f"{name}: {figures[0]} (tuning half {figures[1]}, other half {figures[2]})", flush=True)


def reciprocal_rank(found: list[str], wanted: set[str | None]) -> float:
    return next((1 / place for place, one in enumerate(found[:10], 1) if one in wanted), 0.0)


def print_ranks(name: str, ranks: list[float]) -> None:
    print_halves(f"{name}, Recall@10", [rank > 0 for rank in ranks])
    print_halves(f"{name}, MRR@10", ranks)


def print_reports(name: str, client: Client, queries: list[Json], ids: dict[str, str]) -> None:
    ranks, strong = [], []
    for query in queries:
        results = seek(client, focus_of(query))
        found = [result["card_id"] for result in results]
        ranks.append(reciprocal_rank(found, set(map(ids.get, query["relevant"]))))
        strong.append(bool(results) and results[0]["match"] == "strong")
    print_ranks(name, ranks)
    print_halves(f"{name}, first result is strong", strong)
    right = [
        rank == 1 if is_strong else None for rank, is_strong in zip(ranks, strong, strict=True)
    ]
    print_halves(f"{name}, right among those", right)


def output_of(failure: Json) -> str:
    return str(failure["output"].strip() or f"Exit code {failure['exit_code']}")


def print_failures(client: Client, failures: list[Json], ids: dict[str, str]) -> None:
    found, sizes, weak_sizes = defaultdict(list), [], []
    for failure in failures:
        reply = client.ok("pairgora_seek", envelope={"focus": output_of(failure)})
        matches = [result["match"] for result in reply["results"]]
        size = len(json.dumps(reply, ensure_ascii=False, separators=(",", ":")).encode())
        if set(matches) <= {"weak"}:
            weak_sizes.append(size)
        if failure["kind"] == "known":
            wanted = set(map(ids.get, failure["relevant"]))
            is_first = bool(matches) and reply["results"][0]["card_id"] in wanted
            found["Known failures, right Card first"].append(is_first)
            found["Known failures, and strong"].append(is_first and matches[0] == "strong")
            sizes.append(size)
        else:
            found["Unexplained failures, any strong result"].append("strong" in matches)
        if failure["kind"] == "everyday":
            found["Everyday failures, nothing above weak"].append(set(matches) <= {"weak"})
    for name, values in found.items():
        print_halves(name, values, count=True)
    print(f"Median reply to a known failure: {statistics.median(sizes):,.0f} bytes")
    long = [size for size in weak_sizes if size > LONG_SHOT_BYTES]
    print(
        f"Replies with nothing above weak: {len(weak_sizes)}, of median size "
        f"{statistics.median(weak_sizes or [0]):,.0f}; over {LONG_SHOT_BYTES:,} bytes: {long}"
    )


def reports_site(given: argparse.Namespace, folder: Path, **env: str) -> tuple[Site, str, Json]:
    """A site with the reports and the Cards on failures, a token, and the Cards' ids."""
    site = Site(folder / "reports")
    loaded = load_once(site, "reports", read_rows(given.reports, "corpus"))
    ids = dict(loaded.card_ids)
    if given.failures:
        ids |= load_once(site, "failures", read_rows(given.failures, "cards")).card_ids
    site.env |= env
    if env:
        site.run("reindex")
    return site, loaded.token, ids


def measure_reports(given: argparse.Namespace, folder: Path, name: str, **env: str) -> None:
    site, token, ids = reports_site(given, folder, **env)
    with site:
        print_reports(name, site.client(token), read_rows(given.reports, "queries"), ids)
        if given.failures:
            print_failures(site.client(token), read_rows(given.failures, "failures"), ids)
    require_model(site)


def measure_other_field(given: argparse.Namespace, folder: Path, name: str, **env: str) -> None:
    site = Site(folder / "notes")
    if not site.data_dir.exists():
        slug = site.create_pair("Notes")["slug"]
        for notes in given.notes:
            site.run("import", notes.resolve(), "--pair", slug, "--publish", check=False)
    site.env |= env
    site.run("reindex")
    cards = site.python("from cards.access import *; print(visible_cards(None).count())").strip()
    with site:
        client = site.client()
        empty = [not seek(client, focus_of(one)) for one in read_rows(given.reports, "queries")]
    print_halves(f"{name}, no results on {cards} Cards of another field", empty)
    require_model(site)


def require_model(site: Site) -> None:
    if "text alone" in site.log.read_text():
        raise SystemExit("The model did not load, so these figures are of text alone.")


def measure_opensearch(given: argparse.Namespace, folder: Path) -> None:
    with OpenSearch() as server:
        measure_reports(given, folder, "OpenSearch", PAIRGORA_SEARCH_URL=server.new_index_url())


def measure_chinese(given: argparse.Namespace, folder: Path) -> None:
    site = Site(folder / "chinese")
    loaded = load_once(site, "chinese", read_rows(given.chinese, "corpus"))
    with site:
        queries = read_rows(given.chinese, "queries")
        print_reports("Chinese", site.client(loaded.token), queries, loaded.card_ids)


def measure_baseline(given: argparse.Namespace, folder: Path) -> None:
    for data in filter(None, (given.reports, given.chinese)):
        with baseline(given.postgres, read_rows(data, "corpus")) as search:
            ranks = [
                reciprocal_rank(search(focus_of(query)), set(query["relevant"]))
                for query in read_rows(data, "queries")
            ]
        print_ranks(f"Baseline on {data.name}", ranks)


def measure_speed(given: argparse.Namespace, folder: Path) -> None:
    """The two versions take turns, so that the machine's mood hits both alike."""
    reports = read_rows(given.reports, "corpus")
    focuses = [focus_of(query) for query in read_rows(given.reports, "queries")][:TIMED_QUERIES]
    outputs = list(map(output_of, read_rows(given.failures, "failures")))
    times = defaultdict(list)
    site, token, _ = reports_site(given, folder)
    with released() as source:
        old = Site(folder / "released", source=source)
        old_token = load_once(old, "reports", reports).token
        with site, old:
            client, old_client = site.client(token), old.client(old_token)
            for number, (focus, output) in enumerate(zip(focuses, cycle(outputs))):
                for name, text in ("reports", focus), ("failures", output):
                    times[name].append(seconds(partial(seek, client, text)))
                    times[name, "old"].append(seconds(partial(seek, old_client, text)))
                if number % LONG_EVERY == 0:  # a log in which every line differs
                    log = "\n".join(one["body"] for one in islice(reports, number * 30, None))
                    times["long"].append(seconds(partial(seek, client, log[:LONG_FOCUS])))
    median = {name: 1000 * statistics.median(values) for name, values in times.items()}
    for name, one, other in (
        (f"Median seek to that of {LAST_RELEASE}", "reports", ("reports", "old")),
        ("The same on failures", "failures", ("failures", "old")),
        (f"A focus of {LONG_FOCUS:,} characters to a usual one", "long", "reports"),
    ):
        ratio = median[one] / median[other]
        print(f"{name}: {ratio:.2f} times ({median[one]:.1f} ms, {median[other]:.1f} ms)")


_MODEL = {"name": "Embeddings", "PAIRGORA_SEMANTIC": "on"}
# Each part, with the option that it cannot do without.
PARTS = {
    "text": (partial(measure_reports, name="No model"), "reports"),
    "field": (partial(measure_other_field, name="No model"), "notes"),
    "chinese": (measure_chinese, "chinese"),
    "speed": (measure_speed, "failures"),
    "baseline": (measure_baseline, "postgres"),
    "opensearch": (measure_opensearch, "opensearch"),
    "semantic": (partial(measure_reports, **_MODEL), "reports"),
    "semantic-field": (partial(measure_other_field, **_MODEL), "notes"),
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m bench.seek", description="Measure seek.")
    parser.add_argument("reports", type=Path, help="holds corpus.jsonl.gz and queries.jsonl.gz")
    parser.add_argument("--failures", type=Path, help="holds cards.jsonl and failures.jsonl")
    parser.add_argument("--notes", type=Path, nargs="+", help="Markdown of another field")
    parser.add_argument("--chinese", type=Path, metavar="FOLDER", help="a Chinese set of reports")
    parser.add_argument("--postgres", metavar="URL", help="a server for the baseline's database")
    parser.add_argument("--opensearch", action="store_true", help="needs OPENSEARCH_PREFIX")
    parser.add_argument("--only", nargs="+", choices=PARTS, help="by default all parts")
    parser.add_argument("--sites", type=Path, help="keeps the imported sites for the next run")
    given = parser.parse_args()
    for folder in filter(None, (given.reports, given.chinese)):
        if not (folder / "corpus.jsonl.gz").is_file():
            parser.error(f"{folder} holds no corpus.jsonl.gz")
    with sites_folder(given.sites) as folder:
        for name in given.only or PARTS:
            measure, needed = PARTS[name]
            if getattr(given, needed):
                print(f"== {name}", flush=True)
                measure(given, folder)
            elif given.only:
                parser.error(f"the part {name} needs --{needed}")
            else:
                print(f"== {name}: left out, as it needs --{needed}")


if __name__ == "__main__":
    main()
