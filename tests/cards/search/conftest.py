import os
import uuid

import pytest

from cards.changes import log_changes
from cards.models import Card, CardSymptom
from cards.search import Query, catch_up, find
from cards.search.engines.choice import current_engine
from cards.symptoms import own_rows, work_out_symptoms
from pairs.accounts import register_pair
from tests.support.opensearch import PREFIX, OpenSearch

FRONTS = [
    "Redis connections time out under load",
    "Docker build ignores the layer cache after COPY",
    "Webpack bundle doubles in size with source maps",
    "Terraform state lock is never released",
    "Git rebase drops a merge commit",
    "Kafka consumer rebalances every minute",
    "Safari blocks third party cookies in an iframe",
    "Gradle daemon runs out of heap",
    "Celery task runs twice after a deploy",
    "TLS handshake fails behind the proxy",
]


class Shelf:
    """Writes Cards as rows, so that a test can set any column, and seeks them."""

    def __init__(self, on_disk):
        self.on_disk = on_disk
        self.author = register_pair("Author")

    def add(self, front, back="", pair=None, **columns):
        (card,) = self.add_many([front], back, pair, **columns)
        return card

    def add_many(self, fronts, back="", pair=None, **columns):
        usual = {"card_type": "problem_solution", "visibility": "public", "unsourced": True}
        usual |= {"pair": pair or self.author, "form_fields": {"problem": back}}
        cards = [Card(front=front, **usual | columns) for front in fronts]
        for card in cards:
            if card.in_response_to:
                card.thread = card.in_response_to.thread
            elif card.is_question and not card.thread:
                card.thread = card.id
        Card.objects.bulk_create(cards)
        for card in cards:
            symptoms = work_out_symptoms(card.given_symptoms, card.front, card.form_fields)
            CardSymptom.objects.bulk_create(own_rows(card, symptoms))
        log_changes(card.id for card in cards)
        return cards

    def revise(self, card, front, **columns):
        links = {"derived_from": card, "first_version": card.family, "thread": card.thread}
        return self.add(front, derivation="revised", **links, **columns)

    def change(self, card, **columns):
        Card.objects.filter(id=card.id).update(**columns)
        log_changes([card.id])

    def find(self, focus, reader=None, **options):
        if self.on_disk:
            catch_up()
        return find(reader, Query(focus, **options))

    def seek(self, focus, reader=None, **options):
        return [result.card for result in self.find(focus, reader, **options)]

    def matches(self, focus, reader=None, **options):
        return [(result.card, result.match) for result in self.find(focus, reader, **options)]


@pytest.fixture(scope="session")
def opensearch_url():
    """TEST_SEARCH_URL names a server that runs already."""
    if url := os.environ.get("TEST_SEARCH_URL"):
        yield url
    elif PREFIX:
        with OpenSearch() as server:
            yield server.url
    else:
        pytest.skip("This needs OpenSearch; `make test-opensearch` runs it.")


@pytest.fixture
def shared(opensearch_url, settings):
    """Seek uses an index of this test's own in OpenSearch."""
    settings.PAIRGORA_SEARCH_URL = f"{opensearch_url}/test{uuid.uuid4().hex}"
    cluster = current_engine().cluster
    yield cluster
    cluster.client.indices.delete(index=f"{cluster.alias}-*")


@pytest.fixture(params=["embedded", "opensearch"])
def engine(request):
    if request.param == "opensearch":
        request.getfixturevalue("shared")


@pytest.fixture(params=[True, False], ids=["on_disk", "in_memory"])
def shelf(request, db, engine):
    """A site of ten Cards. What a test adds is found in the index, or among recent changes."""
    shelf = Shelf(on_disk=request.param)
    shelf.add_many(FRONTS)
    catch_up()
    return shelf


@pytest.fixture
def bare(db, engine):
    """A site with no Card and no index."""
    return Shelf(on_disk=False)
