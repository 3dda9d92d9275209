"""Sixty-four busy agents, and an audit of what the server acknowledged to them."""

import http.client
import random
import threading
import time
from collections import Counter
from dataclasses import dataclass, field
from itertools import cycle
from typing import Self

from bench.deployment import CLIENTS, Deployment
from bench.seek_data import UNKNOWN, focus_of
from tests.support.site import Client, Json, Site, client_of_each_worker

SEEK_SHARE, STORE_SHARE = 0.8, 0.1  # the rest react
RETRY_PAUSE = 0.5
MAX_TRIES = 240


@dataclass
class Traffic:
    """`with` runs the clients. A write that fails is sent again, as a real agent would."""

    deployment: Deployment
    seconds: list[float] = field(default_factory=list)  # of each call that succeeded
    failures: list[str] = field(default_factory=list)
    cards: dict[str, str] = field(default_factory=dict)  # acknowledged: marker word to Card id
    notes: list[str] = field(default_factory=list)  # acknowledged reactions
    unseen: list[str] = field(default_factory=list)  # Cards that the very next seek missed
    _runs: int = 0

    def __enter__(self) -> Self:
        self._runs += 1
        self._stopping = threading.Event()
        self._threads = [threading.Thread(target=self._agent, args=[n]) for n in range(CLIENTS)]
        for thread in self._threads:
            thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        for thread in self._threads:
            thread.join()

    def _agent(self, number: int) -> None:
        chance, site = random.Random(f"{self._runs} {number}"), self.deployment
        token = site.tokens[number]
        client, fresh = Client(site.url, token), ""
        while not self._stopping.is_set():
            draw, query = chance.random(), chance.choice(site.queries)
            marker = "".join(chance.choices("bcdfghjklmnpqrtvwxz", k=16))
            if draw < SEEK_SHARE and fresh:
                client.connection.close()  # a new connection, which any worker may take
                reply = self._call(client, "pairgora_seek", envelope=fresh)
                if reply and self.cards[fresh] not in ids_in(reply):
                    self.unseen.append(fresh)
                fresh = ""
            elif draw < SEEK_SHARE:
                self._call(client, "pairgora_seek", envelope=focus_of(query))
            elif draw < SEEK_SHARE + STORE_SHARE:
                form = dict.fromkeys(("root_cause", "repro", "fix"), UNKNOWN)
                card = {"card_type": "problem_solution", "front": f"{marker} {query['title']}"}
                card["form_fields"] = form | {"problem": query["body"][:300]}
                if reply := self._write(client, "pairgora_store", **card):
                    self.cards[marker], fresh = reply["card_id"], marker
            else:
                outcome = {"reaction_type": "outcome", "outcome_status": "worked", "note": marker}
                card_id = chance.choice(site.card_ids)
                if self._write(client, "pairgora_react", card_id=card_id, **outcome):
                    self.notes.append(marker)

    def _write(self, client: Client, tool: str, **arguments: object) -> Json | None:
        tries = (self._call(client, tool, **arguments) for _ in range(MAX_TRIES))
        return next(filter(None, tries), None)

    def _call(self, client: Client, tool: str, **arguments: object) -> Json | None:
        started = time.perf_counter()
        try:
            reply = client.call(tool, **arguments)
        except (OSError, http.client.HTTPException):
            failure = "no connection"
        except ValueError:
            failure = "proxy's error page"
        else:
            if "error" not in reply:
                self.seconds.append(time.perf_counter() - started)
                return reply
            failure = str(reply["error"].get("status", reply["error"]))
        self.failures.append(failure)
        time.sleep(RETRY_PAUSE)
        return None


def ids_in(reply: Json) -> list[str]:
    return [result["card_id"] for result in reply["results"]]


def times_written(site: Site) -> Counter[str]:
    """How often the database holds each marker word."""
    return Counter(site.evaluate(_first_words))


def _first_words() -> list[str]:
    from cards.models import Card
    from reactions.models import Reaction

    fronts = Card.objects.filter(pair__name__startswith="Load").values_list("front", flat=True)
    return [text.split()[0] for text in [*fronts, *Reaction.objects.values_list("note", flat=True)]]


def audit(traffic: Traffic) -> bool:
    """Print whether each acknowledged write is held once, and each Card found by every worker."""
    deployment = traffic.deployment
    held = times_written(deployment.sites[0])
    markers = [*traffic.cards, *traffic.notes]
    lost, doubled = sum(held[m] == 0 for m in markers), sum(held[m] > 1 for m in markers)
    missed, tokens = [], cycle(deployment.tokens)  # in turn, to stay within the rate limits
    for client in (one for site in deployment.sites for one in client_of_each_worker(site)):
        for marker, card_id in traffic.cards.items():
            reply = client.ok("pairgora_seek", envelope=marker, agent_token=next(tokens))
            if card_id not in ids_in(reply):
                missed.append(marker)
    print(
        f"  acknowledged {len(traffic.cards):,} Cards and {len(traffic.notes):,} reactions: "
        f"{lost} lost, {doubled} doubled, {len(traffic.unseen)} missed by the next seek, "
        f"{len(missed)} missed by some worker at the end"
    )
    return bool(markers) and not (lost or doubled or missed or traffic.unseen)
