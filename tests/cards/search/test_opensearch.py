"""What only the shared index has to do. The other files run on both engines."""

import base64
import json
import socket
import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from cards.models import Change
from cards.search import catch_up, check_index, find_similar, index_lag, rebuild
from cards.search.engines import change_log
from cards.search.engines.choice import current_engine
from cards.search.engines.embedded.snapshots import index_folder
from cards.search.engines.interface import EngineError
from cards.search.engines.opensearch.cluster import Cluster
from cards.search.engines.opensearch.engine import FLUSH_SECONDS
from pairgora_common.errors import Refusal
from tests.cards.search.conftest import FRONTS
from tests.support.samples import card as arguments
from tests.support.site import free_port


@pytest.fixture
def engine():
    """Each test chooses."""


@pytest.fixture
def redis(shared, bare):
    card = bare.add_many(FRONTS)[0]
    assert bare.seek("redis") == [card]
    return card


def indexes(cluster):
    return set(cluster.client.indices.get_alias(index=f"{cluster.alias}-*"))


def test_an_instance_keeps_no_index_and_opensearch_no_word(shared, redis):
    assert not index_folder().exists()
    hits = shared.search({"size": 20})["hits"]["hits"]
    stored = b"".join(base64.b64decode(hit["_source"].get("entry", "")) for hit in hits)
    assert (len(hits), b"kafka" in stored.lower()) == (len(FRONTS) + 1, False)


def test_changes_are_found_at_once_and_written_soon(bare, redis, time_machine):
    card = bare.add("Varnish restarts")
    current_engine().maintain()
    assert (bare.seek("varnish"), index_lag()) == ([card], 1)
    time_machine.move_to(card.created_at.timestamp() + FLUSH_SECONDS + 5)
    current_engine().maintain()
    assert (bare.seek("varnish"), index_lag()) == ([card], 0)


def test_a_rebuild_swaps_with_no_gap(shared, bare, redis, monkeypatch):
    old, during = indexes(shared), []

    def meanwhile():
        if not during:
            during.extend([bare.add("Varnish restarts"), bare.seek("redis")])

    monkeypatch.setattr(change_log, "_give_way", meanwhile)
    rebuild()
    assert during[1] == [redis]
    assert (bare.seek("varnish"), index_lag()) == ([during[0]], 0)
    assert len(indexes(shared)) == len(indexes(shared) - old) == 1


def test_a_deleted_index_and_one_of_another_history_are_rebuilt(shared, bare, redis):
    shared.client.indices.delete(index=f"{shared.alias}-*")
    current_engine().maintain()
    assert shared.progress().position == change_log.latest_position()
    Change.objects.all().delete()
    card = bare.add("Varnish restarts")
    assert bare.seek("varnish redis") in ([card, redis], [redis, card])


def test_while_it_is_down_seeks_get_503_and_stores_go_on(settings, bare, owner):
    settings.PAIRGORA_SEARCH_URL = f"http://127.0.0.1:{free_port()}/none"
    card = bare.add(FRONTS[0])
    for call in check_index, catch_up, lambda: bare.seek("redis"):
        with pytest.raises(Refusal) as caught:
            call()
        assert caught.value.status == 503
    assert find_similar(None, card) == []
    assert owner.call("store", **arguments())["similar"] == []


def test_a_store_does_not_wait_for_a_cluster_that_hangs(settings, bare, monkeypatch):
    monkeypatch.setattr("cards.search.engines.opensearch.cluster.READ_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings.PAIRGORA_SEARCH_URL = f"http://127.0.0.1:{silent.getsockname()[1]}/none"
        follower = current_engine()
        follower.wake = threading.Event()
        follower.maintain()
        monkeypatch.setattr(follower.cluster, "client", None)  # any call would fail the test
        assert find_similar(None, bare.add(FRONTS[0])) == []


def test_credentials_are_sent_over_tls_only_to_a_trusted_server(tmp_path):
    key, certificate, seen = tmp_path / "key.pem", tmp_path / "ca.pem", []
    make = "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run([*make.split(), *names], check=True, capture_output=True)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            seen.append((self.path.partition("?")[0], self.headers["Authorization"]))
            self.send_response(200)
            self.end_headers()
            self.wfile.write(b'{"took": 1}')

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"https://seek:p%40ss@127.0.0.1:{server.server_port}/cards"
        with pytest.raises(EngineError):
            Cluster(url).search({"size": 0})
        assert Cluster(f"{url}?ca={certificate}").search({"size": 0}) == {"took": 1}
        server.shutdown()
    assert seen == [("/cards/_search", "Basic " + base64.b64encode(b"seek:p@ss").decode())]


@pytest.mark.parametrize("status", [429, 400])
def test_an_item_that_opensearch_is_too_busy_for_is_sent_again(monkeypatch, status):
    answers, sent = iter([200, status, 404, 200]), []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            lines = self.rfile.read(int(self.headers["Content-Length"])).splitlines()
            sent.append([json.loads(line)["delete"]["_id"] for line in lines])
            items = [{"delete": {"_id": key, "status": next(answers)}} for key in sent[-1]]
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.end_headers()
            self.wfile.write(json.dumps({"items": items}).encode())

    monkeypatch.setattr("time.sleep", lambda _: None)
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        cluster = Cluster(f"http://127.0.0.1:{server.server_port}/cards")
        try:
            if status == 429:
                cluster.write("cards", [(key, None) for key in "abc"])
                assert sent == [["a", "b", "c"], ["b"]]
            else:
                with pytest.raises(EngineError, match="400"):
                    cluster.write("cards", [(key, None) for key in "abc"])
        finally:
            server.shutdown()


def test_two_workers_share_one_index(shared, settings, make_site):
    site = make_site(workers=2, PAIRGORA_SEARCH_URL=settings.PAIRGORA_SEARCH_URL)
    token = site.create_pair("Author")["agent_token"]
    with site:
        for number in range(6):  # each call on a new connection, so that both workers answer
            stored = site.client(token).ok("pairgora_store", **arguments(f"Error E{number:04}X."))
            found = site.client().ok("pairgora_seek", envelope={"focus": f"E{number:04}X"}, limit=1)
            assert [result["card_id"] for result in found["results"]] == [stored["card_id"]]
    assert len(indexes(shared)) == 1
    assert not (site.data_dir / "index").exists()
