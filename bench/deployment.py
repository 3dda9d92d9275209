"""Sites full of reports: SQLite with two workers, or PostgreSQL with two instances."""

import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from bench.seek_data import load, read_rows
from tests.support.services import Postgres, two_instances
from tests.support.site import Json, Site, scratch_database

CLIENTS = 64  # each is a pair, so that all stay within a member's rate limits


@dataclass
class Seed:
    """A site that is never served. Deployments are copies of it."""

    site: Site
    postgres: Postgres | None
    tokens: list[str]
    card_ids: list[str]
    queries: list[Json]


@dataclass
class Deployment:
    url: str
    sites: list[Site]
    postgres: Postgres | None
    tokens: list[str]
    card_ids: list[str]
    queries: list[Json]

    def cpu_seconds(self) -> float:
        """Of the workers, so far."""
        workers = [worker for site in self.sites for worker in site.worker_processes()]
        return sum(sum(worker.cpu_times()[:2]) for worker in workers)


@contextmanager
def seeded(
    kind: str, data: Path, *, source: Path | None = None, cards: int | None = None
) -> Iterator[Seed]:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        postgres = stack.enter_context(Postgres()) if kind == "postgres" else None
        url = stack.enter_context(scratch_database(postgres.url)) if postgres else ""
        site = Site(folder / "seed", source=source, DATABASE_URL=url)
        loaded = load(site, read_rows(data, "corpus")[:cards])
        tokens = site.evaluate(_register_members, CLIENTS)
        yield Seed(site, postgres, tokens, [*loaded.card_ids.values()], read_rows(data, "queries"))


def _register_members(count: int) -> list[str]:
    from django.db import connection

    from pairs.accounts import add_agent, issue_token, register_pair
    from reactions.standing import grant_standing

    pairs = [register_pair(f"Load {number}") for number in range(count)]
    for pair in pairs:
        grant_standing(pair)
    tokens = [issue_token(add_agent(pair, "claude")) for pair in pairs]
    if connection.vendor == "postgresql":
        connection.cursor().execute("ANALYZE")  # as autovacuum would, a minute later
    return tokens


@contextmanager
def deploy(
    seed: Seed, *, source: Path | None = None, disk: Path | None = None, **env: str
) -> Iterator[Deployment]:
    """Serve a copy of the seed, with rate limits on. The last instance's data is on `disk`."""
    with ExitStack() as stack:
        logs = Path(stack.enter_context(TemporaryDirectory()))
        home = Path(stack.enter_context(TemporaryDirectory(dir=disk))) if disk else logs
        folders = [logs / "one", home / "two"] if seed.postgres else [home / "one"]
        env = {"PAIRGORA_RATE_LIMITS": "on", **env}
        sites = [Site(path, workers=2 // len(folders), source=source, **env) for path in folders]
        for site in sites:
            shutil.copytree(seed.site.data_dir, site.data_dir)
            site.log = logs / site.log.name
        if seed.postgres:
            template = urlsplit(seed.site.env["DATABASE_URL"]).path[1:]
            database = stack.enter_context(scratch_database(seed.postgres.url, template))
            url = stack.enter_context(two_instances(sites, database))
        else:
            url = stack.enter_context(sites[0]).url
        try:
            yield Deployment(url, sites, seed.postgres, seed.tokens, seed.card_ids, seed.queries)
        finally:
            _print_errors(sites)


def _print_errors(sites: list[Site]) -> None:
    errors = [line for s in sites for line in s.log.read_text().split("\n") if "ERROR" in line]
    for line, times in Counter(line.split("] ", 1)[-1] for line in errors).most_common(5):
        print(f"  logged {times} times: {line}")
