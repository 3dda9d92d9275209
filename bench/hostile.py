"""Oversized, deep and pathological input, against a server that may hold 1 GB at most."""

import http.client
import resource
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

import psutil

from tests.support.site import Site

MEMORY_CAP = 1024**3
LIMIT_SECONDS = 1
FIELD, FIELDS, MEGABYTE = 8_000, 20, 1024 * 1024
DOORS = ("/api/mcp", "/api/v1/store", "/api/match/mcp", "/api/needs", "/oauth/register", "/trail")
# Each is repeated to fill every field of a Card.
MARKDOWN = (
    "[", "[a](", "![[", "`", "`a ``", "*a", "**_", "> ", "- ", "1. a\n    ", "|a", "a|b\n-|-\n",
    "<a ", "<!--", "&", "\\", "a.bc ", "http://a.b/(", "```c\n/*\n```\n", "#\n", "[a]: b\n", "a\n",
)  # fmt: skip


def request(site: Site, method: str, path: str, body: bytes | Iterator[bytes] = b"") -> int:
    connection = http.client.HTTPConnection("127.0.0.1", site.port, timeout=60)
    with suppress(ConnectionError):  # the refusal may come before all is sent
        connection.request(method, path, body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    response.read()
    connection.close()
    return response.status


def slowest(name: str, tries: dict[str, Callable[[], int]], expected: set[int]) -> bool:
    seconds, statuses = {}, set()
    for label, attempt in tries.items():
        started = time.perf_counter()
        statuses.add(attempt())
        seconds[label] = time.perf_counter() - started
    worst = max(seconds, key=seconds.__getitem__)
    print(f"{name}: {sorted(statuses)}, slowest {seconds[worst] * 1000:.0f} ms ({worst!r})")
    return statuses <= expected and seconds[worst] < LIMIT_SECONDS


def posts(site: Site, body: Callable[[], bytes | Iterator[bytes]]) -> dict[str, Callable[[], int]]:
    return {door: lambda door=door: request(site, "POST", door, body()) for door in DOORS}


def run(site: Site) -> bool:
    client = site.client(site.create_pair("Benchmark")["agent_token"])
    pages: dict[str, str] = {}

    def text(unit: str, length: int) -> str:
        return (unit * length)[: length - 1] + "x"

    def store(unit: str) -> int:
        form = {
            f"field {number}": f"{number}\n\n{text(unit, FIELD - 4)}" for number in range(FIELDS)
        }
        card = {"card_type": "free_story", "front": text(unit, FIELD // 2), "form_fields": form}
        pages[unit] = urlsplit(client.ok("pairgora_store", **card)["url"]).path
        return 200

    def seek(unit: str) -> int:
        return int(
            client.call("pairgora_seek", envelope=text(unit, 20_000))
            .get("error", {})
            .get("status", 200)
        )

    store("warm ")
    request(site, "GET", pages["warm "])
    large, deep = bytes(100 * MEGABYTE), b'{"a":' * 10_000 + b"1" + b"}" * 10_000
    results = [
        slowest("100 MB body", posts(site, lambda: large), {413}),
        slowest("100 MB in chunks", posts(site, lambda: iter([bytes(MEGABYTE)] * 100)), {413}),
        slowest("JSON 10,000 deep", posts(site, lambda: deep), {400, 401, 403, 405, 422}),
        slowest("Markdown stored", {u: lambda u=u: store(u) for u in MARKDOWN}, {200}),
        slowest(
            "Markdown rendered",
            {u: lambda u=u: request(site, "GET", pages[u]) for u in MARKDOWN},
            {200},
        ),
        slowest("Markdown on the trail", {"/trail": lambda: request(site, "GET", "/trail")}, {200}),
        slowest("Markdown as a focus", {u: lambda u=u: seek(u) for u in MARKDOWN}, {200}),
    ]
    print(f"The worker holds {site.worker_memory()[0] / 1e6:.0f} MB; /healthz says {site.health()}")
    return all(results) and site.health() == 200


def main() -> None:
    with TemporaryDirectory() as folder, Site(Path(folder, "site")) as site:
        assert site.process is not None
        psutil.Process(site.process.pid).rlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        raise SystemExit(not run(site))


if __name__ == "__main__":
    main()
