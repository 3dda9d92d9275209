"""Sets of reports and queries, and how they become Cards on a site."""

import gzip
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.site import Client, Json, Site

MAX_FOCUS = 2000
UNKNOWN = "not recorded"


def read_rows(folder: Path, name: str) -> list[Json]:
    """`corpus` rows are `{id, title, body}`; `queries` rows have `relevant` ids as well."""
    (path,) = folder.glob(f"{name}.jsonl*")
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def focus_of(query: Json) -> str:
    return f"{query['title']}\n{query['body']}"[:MAX_FOCUS]


def seek(client: Client, focus: str) -> list[Json]:
    results: list[Json] = client.ok("pairgora_seek", envelope={"focus": focus})["results"]
    return results


def seconds(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


@contextmanager
def sites_folder(kept: Path | None) -> Iterator[Path]:
    with TemporaryDirectory(prefix="pairgora-bench-") as scratch:
        folder = (kept or Path(scratch)).resolve()
        folder.mkdir(parents=True, exist_ok=True)
        yield folder


@dataclass(frozen=True)
class Loaded:
    token: str
    card_ids: dict[str, str]  # by report; one that import refused has none
    seconds: float


def load(site: Site, reports: list[Json]) -> Loaded:
    """Import the reports with `pairgora import`, as Cards of a new pair.

    A report with a `card` is imported as that.
    """
    pair = site.create_pair(f"Benchmark of {len(reports)}")
    path = site.data_dir.with_suffix(".jsonl")
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(one.get("card") or _as_card(one)) + "\n" for one in reports)
    started = time.perf_counter()
    done = site.run("import", path, "--pair", pair["slug"], "--json", check=False)
    seconds = time.perf_counter() - started
    replies = [json.loads(line) for line in done.stdout.splitlines()]
    replies = [reply for reply in replies if "line" in reply]
    if len(replies) != len(reports):
        raise SystemExit(f"The import failed: {done.stderr[-2000:]}")
    card_ids = {reports[r["line"] - 1]["id"]: r["card_id"] for r in replies if "card_id" in r}
    return Loaded(pair["agent_token"], card_ids, seconds)


def load_once(site: Site, name: str, reports: list[Json]) -> Loaded:
    """`load`, unless an earlier run has put these on the same site."""
    record = site.data_dir.with_suffix(f".{name}.json")
    if not record.exists():
        record.write_text(json.dumps(asdict(load(site, reports))))
    return Loaded(**json.loads(record.read_text()))


def _as_card(report: Json) -> Json:
    fields = dict.fromkeys(("root_cause", "repro", "fix"), UNKNOWN)
    fields["problem"] = report["body"].strip() or UNKNOWN
    return {"card_type": "problem_solution", "front": report["title"], "form_fields": fields}
