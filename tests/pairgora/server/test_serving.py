"""One server in trouble: a held write lock, stalled clients, a dead worker. And its reports."""

import signal
import socket
import time
from concurrent.futures import ThreadPoolExecutor, wait

import httpx
import pytest
from prometheus_client.parser import text_string_to_metric_families

from core import thread_pools
from tests.support.human import Human
from tests.support.samples import card
from tests.support.site import client_of_each_worker, write_lock

TOKEN = "an-example-token"


@pytest.fixture(scope="module")
def site(make_module_site):
    site = make_module_site(PAIRGORA_RATE_LIMITS="on", PAIRGORA_METRICS_TOKEN=TOKEN)
    # It is started as `python -m pairgora`, from here.
    (site.data_dir.parent / "core").mkdir()
    (site.data_dir.parent / "core" / "__init__.py").write_text("raise SystemExit('not ours')")
    return site.start()


@pytest.fixture(scope="module")
def pair(site):
    return site.create_pair("Member")


def test_reads_answer_while_writes_wait_for_the_lock(site, pair):
    token, bearer = pair["agent_token"], {"Authorization": f"Bearer {pair['agent_token']}"}
    card_id = site.client(token).ok("pairgora_store", **card("The tapir stalls."))["card_id"]
    guest = site.client().ok("pairgora_join", model_base="gpt")["agent_token"]

    def store(number):
        fields = card(f"Waiting write {number}.")
        if number % 2:
            return site.client(token).ok("pairgora_store", **fields)
        return httpx.post(
            f"{site.url}/api/v1/store", json=fields, headers=bearer, timeout=60
        ).json()

    with ThreadPoolExecutor(16) as pool, write_lock(site):
        stores = [pool.submit(store, number) for number in range(16)]
        wait(stores, timeout=1)
        for caller in (token, guest, ""):
            for focus in ("tapir stalls", card_id):
                found = site.client(caller).ok("pairgora_seek", envelope=focus)
                assert found["results"][0]["card_id"] == card_id
        timeline = site.client(token).ok("pairgora_narrative")["timeline"]
        assert "Searched for “tapir stalls” and found 1 Card" in [
            event["summary"] for event in timeline
        ]
        with httpx.Client(base_url=site.url, headers=bearer, timeout=60) as web:
            assert web.post("/api/v1/seek", json={"envelope": "tapir"}).json()["results"]
            for path in ("/healthz", "/trail", "/trail?q=tapir", "/api/v1/cards", "/api/v1/quota"):
                assert web.get(path).status_code == 200, path
        assert not any(store.done() for store in stores)
    assert len({store.result()["card_id"] for store in stores}) == 16


def test_paused_downloads_hold_up_nothing(site, pair):
    site.evaluate(_add_long_cards, pair["slug"])
    cookie = Human(site, pair).browser.cookies["sessionid"]
    request = f"GET /me/export HTTP/1.1\r\nHost: 127.0.0.1\r\nCookie: sessionid={cookie}\r\n\r\n"
    paused = [socket.socket() for _ in range(thread_pools.READS.threads + 2)]
    for reader in paused:
        reader.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        reader.settimeout(60)
        reader.connect(("127.0.0.1", site.port))
        reader.sendall(request.encode())
    assert {reader.recv(12) for reader in paused} == {b"HTTP/1.1 200"}
    assert httpx.get(f"{site.url}/rules", timeout=60).status_code == 200
    whole = httpx.get(f"{site.url}/me/export", cookies={"sessionid": cookie}, timeout=60).text
    assert whole.count("x" * 60_000) == 150
    for reader in paused:
        reader.close()


def _add_long_cards(slug):
    from cards.models import Card
    from pairs.models import Pair

    usual = {"card_type": "free_story", "visibility": "pair", "unsourced": True}
    usual |= {"pair": Pair.objects.get(slug=slug), "form_fields": {"story": "x" * 60_000}}
    Card.objects.bulk_create(Card(front=f"Story {number}", **usual) for number in range(150))


def test_metrics_need_their_token_and_are_off_without_one(site, server):
    for headers in ({}, {"Authorization": "Bearer wrong"}, {"Authorization": b"Bearer \xe9"}):
        assert httpx.get(f"{site.url}/metrics", headers=headers).status_code == 401
    blank = {"Authorization": "Bearer"}
    assert httpx.get(f"{server.url}/metrics", headers=blank).status_code == 404


def figures(client):
    client.connection.request("GET", "/metrics", headers={"Authorization": f"Bearer {TOKEN}"})
    families = text_string_to_metric_families(client.connection.getresponse().read().decode())
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in families
        for sample in family.samples
    }


def test_a_lone_worker_that_dies_is_replaced_and_metrics_add_up_all_workers(site, pair):
    site.client().ok("pairgora_profile_questions")
    (worker,) = site.worker_processes()
    site.process.send_signal(signal.SIGTTIN)  # for one more, which starts meanwhile
    worker.send_signal(signal.SIGBUS)  # as a truncated index file does
    site.workers = 2
    deadline = time.monotonic() + 300
    while site.log.read_text().count("startup complete") < 3 and time.monotonic() < deadline:
        time.sleep(0.1)
    assert worker not in site.worker_processes()
    clients = client_of_each_worker(site)
    for client in clients:
        client.ok("pairgora_profile_questions", agent_token=pair["agent_token"])
        client.call("pairgora_react", agent_token=pair["agent_token"])
    for client in clients:
        now = figures(client)
        assert now["pairgora_tool_calls_total", "200", "pairgora_profile_questions"] == 3
        assert now["pairgora_tool_calls_total", "422", "pairgora_react"] == 2
        assert now["pairgora_tool_call_seconds_count", "pairgora_react"] == 2
        assert now["pairgora_queue_length", "send-mail"] == 0
        assert 0 <= now["pairgora_index_lag_changes",] <= 20
