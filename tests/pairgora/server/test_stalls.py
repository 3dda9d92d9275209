"""Clients that stall, and what /healthz makes of stuck threads and a read-only disk."""

import asyncio
import errno
import os
import socket
import threading
import time

import pytest
import uvicorn
from starlette.responses import Response
from starlette.testclient import TestClient

from core import thread_pools
from core.asgi import read_body
from pairgora.server import connections
from pairgora.server.health import healthz

PATIENCE = 0.4
HEAD = b"POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 1000\r\n\r\n"


async def slow_app(scope, receive, send):
    await read_body(scope, receive)
    await asyncio.sleep(2 * PATIENCE)
    await Response(bytes(50_000_000 if scope["path"] == "/big" else 0))(scope, receive, send)


@pytest.fixture(scope="module")
def bare_server():
    config = uvicorn.Config(
        slow_app, port=0, http=connections.TimedConnection, lifespan="off", log_config=None
    )
    server = uvicorn.Server(config)
    thread = threading.Thread(target=server.run)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(connections, "SEND_SECONDS", PATIENCE)
        patch.setattr(connections, "READ_SECONDS", PATIENCE)
        thread.start()
        while not server.started:
            time.sleep(0.01)
        yield server
        server.should_exit = True
        thread.join()


@pytest.fixture
def link(bare_server):
    with socket.create_connection(bare_server.servers[0].sockets[0].getsockname(), 30) as link:
        yield link


@pytest.mark.parametrize(
    ("sent", "answer"), [(b"", b""), (HEAD[:25], b""), (HEAD + b"half", b"HTTP/1.1 408")]
)
def test_a_half_sent_request_is_closed(link, sent, answer):
    link.sendall(sent)
    assert link.makefile("rb").read()[:12] == answer


def test_so_is_one_that_trickles(link):
    def trickle():
        for byte in HEAD + bytes(1000):
            link.sendall(bytes([byte]))
            time.sleep(0.05)

    with pytest.raises(ConnectionError):
        trickle()


def test_a_slow_answer_and_an_idle_connection_are_left_alone(link):
    for _ in range(2):
        link.sendall(HEAD + bytes(1000))
        assert link.recv(1000).startswith(b"HTTP/1.1 200")
        time.sleep(1.5 * PATIENCE)
    link.sendall(HEAD[:25])
    assert link.recv(1000) == b""


def test_an_answer_that_nobody_reads_is_dropped(bare_server, link):
    link.sendall(b"GET /big HTTP/1.1\r\nHost: x\r\n\r\n")
    assert link.recv(12) == b"HTTP/1.1 200"
    time.sleep(3 * PATIENCE)
    assert len(link.makefile("rb").read()) < 40_000_000


def failing_parts():
    reply = TestClient(healthz).get("/")
    parts = [name for name, state in reply.json().items() if state != "ok"]
    assert reply.status_code == (503 if parts else 200)
    return parts


def test_health_sees_stuck_threads(transactional_db, monkeypatch):
    monkeypatch.setattr(thread_pools.READS, "patience", 0)
    all_stuck, free = threading.Barrier(thread_pools.READS.threads + 1), threading.Event()

    async def fill_the_lane():
        jobs = [lambda: (all_stuck.wait(), free.wait())] * thread_pools.READS.threads
        await asyncio.gather(*map(thread_pools.READS.run, jobs))

    filler = threading.Thread(target=asyncio.run, args=[fill_the_lane()])
    filler.start()
    try:
        all_stuck.wait(30)
        assert failing_parts() == ["status", "threads"]
    finally:
        free.set()
        filler.join()
    assert failing_parts() == []


def test_health_sees_a_read_only_data_directory(transactional_db, settings, monkeypatch):
    assert failing_parts() == []
    usual = os.open

    # Permissions do not stop root, and a mount needs privileges.
    def read_only(path, flags, *more, **named):
        if str(path).startswith(str(settings.PAIRGORA_DATA_DIR)) and flags & os.O_RDWR:
            raise OSError(errno.EROFS, "Read-only file system")
        return usual(path, flags, *more, **named)

    monkeypatch.setattr(os, "open", read_only)
    assert failing_parts() == ["status", "disk"]
