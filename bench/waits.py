"""The p99 of seek while the write lock is held and during each long act, against its p99 without.

One client on each worker seeks throughout. The acts are done on the website, as a human would.
"""

import argparse
import random
import socket
import statistics
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import cycle
from pathlib import Path
from urllib.parse import urlsplit

from bench.deployment import Deployment, deploy, seeded
from bench.seek_data import focus_of
from bench.waits_data import plant
from tests.support.human import Human, field_of
from tests.support.site import Client, Json, client_of_each_worker, write_lock

TARGET = 3
SIZES = {"activities": 50_000, "pairs": 200, "notices": 5_000, "revisions": 500}
LOCK_SECONDS = 10
WAITING_STORES = 12
DOWNLOADS = 6
CALM_SECONDS = 3  # before each act
AFTERMATH_SECONDS = 2  # what an act leaves to background jobs counts as part of it
PAUSE_SECONDS = 0.01
SEEKS_IN_TURN = 300


def p99(seconds: list[float]) -> float:
    return statistics.quantiles(seconds, n=100, method="inclusive")[98]


def timed_seek(client: Client, token: str, focus: str) -> float:
    started = time.perf_counter()
    client.ok("pairgora_seek", envelope=focus, agent_token=token)
    return time.perf_counter() - started


class Trial:
    def __init__(self, deployment: Deployment, planted: Json) -> None:
        self.deployment, self.site = deployment, deployment.sites[0]
        self.people, self.private_cards = planted["people"], planted["private_cards"]
        self.clients = [one for site in deployment.sites for one in client_of_each_worker(site)]
        self.foci = [focus_of(query) for query in deployment.queries]
        self.author = self.human("author")

    def human(self, name: str) -> Human:
        path = urlsplit(self.people[name]["login_url"]).path
        return Human(self.site, {"login_url": path})

    @contextmanager
    def seeking(self) -> Iterator[list[float]]:
        seconds: list[float] = []
        over = threading.Event()

        def seek(client: Client) -> None:
            chance, tokens = random.Random(), cycle(self.deployment.tokens)
            while not over.wait(PAUSE_SECONDS):
                seconds.append(timed_seek(client, next(tokens), chance.choice(self.foci)))

        with ThreadPoolExecutor() as pool:
            seekers = [pool.submit(seek, client) for client in self.clients]
            try:
                yield seconds
            finally:
                over.set()
        for seeker in seekers:
            seeker.result()

    def hold_the_lock(self) -> None:
        def store(number: int) -> None:
            site = self.deployment.sites[number % len(self.deployment.sites)]
            story = {"card_type": "free_story", "front": f"Waited {number}.", "form_fields": {}}
            site.client(self.deployment.tokens[number]).ok("pairgora_store", **story)

        with ThreadPoolExecutor(WAITING_STORES) as pool, write_lock(self.site):
            stores = pool.map(store, range(WAITING_STORES))
            time.sleep(LOCK_SECONDS)
        list(stores)

    def delete_an_account(self) -> None:
        self.human("leaver").send("/me/delete", username=self.people["leaver"]["username"])

    def revoke_pairs(self) -> None:
        chosen = {"action": "revoke_standing", "_selected_action": self.people["voucher"]["id"]}
        staff, path = self.human("staff"), "/admin/pairs/pair/"
        asked = staff.post(path, staff.browser.get(path), **chosen)
        done = staff.post(path, asked, reason="A ring.", seen=field_of(asked, "seen"), **chosen)
        assert done.is_redirect, done.status_code

    def publish_cards(self) -> None:
        for card_id in self.private_cards:
            self.author.send(f"/cards/{card_id}/publish", form_at=f"/cards/{card_id}")
            time.sleep(0.3)

    def retract_cards(self) -> None:
        for card_id in self.private_cards:
            self.author.send(f"/cards/{card_id}/retract")
            time.sleep(0.3)

    def pause_downloads(self) -> None:
        cookie = f"Cookie: sessionid={self.human('exporter').browser.cookies['sessionid']}"
        with ExitStack() as stack:
            readers = [stack.enter_context(socket.socket()) for _ in range(DOWNLOADS)]
            for reader in readers:
                reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
                reader.settimeout(120)
                reader.connect(("127.0.0.1", self.site.port))
                request = f"GET /me/export HTTP/1.1\r\nHost: 127.0.0.1\r\n{cookie}\r\n\r\n"
                reader.sendall(request.encode())
            assert {reader.recv(12) for reader in readers} == {b"HTTP/1.1 200"}
            time.sleep(CALM_SECONDS)
            for path in ("/rules", "/api/v1/cards"):
                self.author.browser.get(path).raise_for_status()

    def in_turn(self, *seekers: tuple[str, list[str]]) -> list[list[float]]:
        """The times of each token's seeks for its foci, which alternate with the others'."""
        rounds = [
            [timed_seek(self.clients[0], token, foci[n % len(foci)]) for token, foci in seekers]
            for n in range(SEEKS_IN_TURN)
        ]
        return [list(times) for times in zip(*rounds, strict=True)]


def measure(trial: Trial, only: str) -> bool:
    acts: dict[str, Callable[[], None]] = {
        f"the write lock held, and {WAITING_STORES} stores waiting": trial.hold_the_lock,
        f"deleting an account with {SIZES['activities']:,} activities": trial.delete_an_account,
        f"revoking {SIZES['pairs']} pairs": trial.revoke_pairs,
        "publishing `pair` Cards": trial.publish_cards,
        "retracting Cards": trial.retract_cards,
        f"{DOWNLOADS} paused downloads of as many activities": trial.pause_downloads,
    }
    with trial.seeking():
        time.sleep(CALM_SECONDS)  # to warm up
    calm: list[float] = []
    rows = {}
    for name, act in acts.items():
        if only in name:
            with trial.seeking() as before:
                time.sleep(CALM_SECONDS)
            with trial.seeking() as during:
                act()
                time.sleep(AFTERMATH_SECONDS)
            calm += before
            rows[name] = [during, calm]
    unread, (one, other, third, *_) = trial.people["unread"]["token"], trial.deployment.tokens
    rows[f"{SIZES['notices']:,} unread inbox items"] = trial.in_turn(
        (unread, trial.foci), (one, trial.foci)
    )
    rows[f"a Card with {SIZES['revisions']} revisions"] = trial.in_turn(
        (other, ["quokka queue stalls"]), (third, ["numbat queue stalls"])
    )
    for name, (during, without) in rows.items():
        print(
            f"  {p99(during) / p99(without):.2f} times ({p99(during) * 1000:.0f} ms of "
            f"{len(during):,} seeks, against {p99(without) * 1000:.0f} ms): {name}"
        )
    return all(p99(during) <= TARGET * p99(without) for during, without in rows.values())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of reports and queries")
    parser.add_argument("--only", choices=["sqlite", "postgres"])
    parser.add_argument("--cards", type=int, help="import only this many of the reports")
    parser.add_argument("--act", default="", help="only the acts whose names hold this")
    given = parser.parse_args()
    passed = True
    for kind in [given.only] if given.only else ["sqlite", "postgres"]:
        print(f"{kind}:", flush=True)
        with seeded(kind, given.data, cards=given.cards) as seed:
            planted = seed.site.evaluate(plant, SIZES)
            with deploy(seed) as deployment:
                passed &= measure(Trial(deployment, planted), given.act)
    raise SystemExit(not passed)


if __name__ == "__main__":
    main()
