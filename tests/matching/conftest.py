import json
from functools import cache

import pytest
from django.core import mail
from django.test import Client

from core.embeddings import ModelUnavailable, embed
from matching.worker import Worker, pool
from tests.matching.support import LEARNER, TEACHER, MockJudge, accept, proposal_ids
from tests.support.matching_client import Person

# The real model, but asked once for each text.
_vectors_of = cache(pool.vectors_of)


@pytest.fixture(scope="session")
def model():
    try:
        embed(["probe"])
    except ModelUnavailable:
        pytest.skip("all-MiniLM-L6-v2 can be had neither from the model hub nor from its cache.")


@pytest.fixture
def person(db, settings):
    """Makes users of the HTTP API in this process."""
    settings.PAIRGORA_RATE_LIMITS = False

    def read_mail(to):
        return [message.body for message in mail.outbox if message.to == [to]]

    def make(address, ip_address="127.0.0.1"):
        client = Client(enforce_csrf_checks=True, REMOTE_ADDR=ip_address)

        def send(method, path, body, headers):
            text = "" if body is None else json.dumps(body)
            response = client.generic(method, path, text, "application/json", headers=headers)
            return response.status_code, response.json()

        return Person(address if "@" in address else f"{address}@example.com", send, read_mail)

    return make


@pytest.fixture
def ann(person):
    return person("ann")


@pytest.fixture
def bob(person):
    return person("bob")


@pytest.fixture
def catch_up(db, model, monkeypatch):
    monkeypatch.setattr(pool, "vectors_of", _vectors_of)
    return Worker().catch_up


@pytest.fixture
def couple(ann, bob, catch_up):
    """Ann and Bob have each published a need, and the worker has run."""
    ann.need = ann.publish(*LEARNER, safe_tags=["piano", "seeks teacher"], teaser="For a beginner")
    bob.need = bob.publish(*TEACHER)
    catch_up()


@pytest.fixture
def proposal(ann, couple):
    (match_id,) = proposal_ids(ann)
    return match_id


@pytest.fixture
def revealed(ann, bob, proposal):
    accept(ann, proposal)
    accept(bob, proposal)
    return proposal


@pytest.fixture
def judge(settings):
    server = MockJudge()
    settings.PAIRGORA_JUDGE_URL, settings.PAIRGORA_JUDGE_MODEL = server.url, "mock-judge"
    yield server
    server.close()
