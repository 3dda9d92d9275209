"""Seek with PAIRGORA_SEMANTIC on, with the real model."""

import pytest

from cards.models import Embedding
from cards.search import embed_backlog
from cards.search.engines import vectors
from cards.search.stages import semantic
from community.retraction import retract_card
from tests.cards.search.conftest import FRONTS
from tests.core.test_embeddings import require_model

FRONT, PARAPHRASE = "The process is killed for using too much RAM", "out-of-memory crash"


@pytest.fixture
def on(settings):
    require_model()
    settings.PAIRGORA_SEMANTIC = True


@pytest.fixture
def engine():
    """Only the embedded one finds by meaning alone."""


def test_a_paraphrase_finds_a_new_card_only_with_embeddings(bare, on, settings):
    card, *_ = bare.add_many([FRONT, *FRONTS[:4]])
    assert bare.seek(PARAPHRASE) == [card]
    assert bare.seek("How do I feed a sourdough starter?") == []
    assert bare.seek(PARAPHRASE, tags=["other"]) == []
    settings.PAIRGORA_SEMANTIC = False
    assert bare.seek(PARAPHRASE) == []


def test_private_cards_stay_private(bare, on):
    card = bare.add(FRONT, visibility="pair")
    assert (bare.seek(PARAPHRASE), bare.seek(PARAPHRASE, bare.author)) == ([], [card])


def test_cards_that_wait_for_their_vector_are_found_by_text(bare, on, monkeypatch):
    monkeypatch.setattr(semantic, "INLINE_CHANGES", 1)
    bare.add("Redis forgets its keys")
    embed_backlog()
    waiting, card = bare.add_many([FRONT, FRONTS[0]])
    assert bare.seek("redis connections time out")[0] == card
    assert bare.seek(PARAPHRASE) == []
    embed_backlog()
    assert bare.seek(PARAPHRASE) == [waiting]


def test_a_retraction_erases_the_vector_even_while_embeddings_are_off(bare, on, settings):
    first, second, _ = bare.add_many([FRONT, *FRONTS[:2]])
    embed_backlog()
    retract_card(bare.author, first.id)
    assert (bare.seek(PARAPHRASE), Embedding.objects.count()) == ([], 2)
    settings.PAIRGORA_SEMANTIC = False
    retract_card(bare.author, second.id)
    assert Embedding.objects.count() == 1


def test_vectors_of_another_model_are_not_used_and_are_replaced(bare, on, monkeypatch):
    monkeypatch.setattr(semantic, "INLINE_CHANGES", 0)
    card = bare.add(FRONT)
    embed_backlog()
    assert bare.seek(PARAPHRASE) == [card]
    monkeypatch.setattr(vectors, "model_key", lambda: "another")
    assert bare.seek(PARAPHRASE) == []
    embed_backlog()
    assert bare.seek(PARAPHRASE) == [card]
    assert list(Embedding.objects.values_list("model", flat=True)) == ["another"]


def test_the_vector_covers_a_fix_that_stands_far_down(bare, on):
    problem = "The nightly job stops at step four and the report is late again. " * 15
    fixes = "Give the container more RAM, as it is killed", "Renew the expired TLS certificate"
    fields = ({"problem": problem, "fix": fix} for fix in fixes)
    cards = [bare.add("The nightly job stops", form_fields=one) for one in fields]
    for focus, card in zip(("out-of-memory", "https cert outdated"), cards, strict=True):
        assert bare.seek(f"nightly job stops, {focus}")[0] == card


def test_private_lookalikes_of_another_pair_hide_no_paraphrase(bare, on, monkeypatch):
    monkeypatch.setattr(semantic, "_NEIGHBOURS_READ", 4)
    card = bare.add(FRONT)
    bare.add_many([PARAPHRASE] * 30, visibility="pair")
    embed_backlog()
    assert bare.seek(PARAPHRASE) == [card]


def test_with_opensearch_embeddings_reorder_what_words_found(shared, bare, on, settings):
    fronts = "The worker is killed for using too much RAM", "The worker is slow"
    memory, _ = bare.add_many(fronts)
    embed_backlog()
    assert bare.seek("worker out-of-memory")[0] == memory
    settings.PAIRGORA_SEMANTIC = False
    assert bare.seek("worker out-of-memory")[:1] != [memory]


def test_without_a_model_seek_uses_text_and_says_so_once(bare, settings, tmp_path, caplog):
    settings.PAIRGORA_SEMANTIC, settings.PAIRGORA_EMBEDDING_MODEL = True, str(tmp_path)
    vectors.model_outage.is_logged = False
    card = bare.add(FRONT)
    embed_backlog()
    assert bare.seek("killed process") == bare.seek("RAM") == [card]
    assert caplog.text.count("text alone") == 1
