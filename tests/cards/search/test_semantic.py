"""Seek with PAIRGORA_SEMANTIC on, with the real model."""

import sqlite3
from contextlib import closing

import pytest

from cards.search import embed_backlog, rebuild, semantic
from cards.search.engines.embedded.snapshots import index_folder
from community.retraction import retract_card
from tests.cards.search.conftest import FRONTS
from tests.core.test_embeddings import require_model

FRONT, PARAPHRASE = "The process is killed for using too much RAM", "out-of-memory crash"


@pytest.fixture
def on(settings):
    require_model()
    settings.PAIRGORA_SEMANTIC = True


def vector_file():
    (path,) = index_folder().glob("vectors*")
    return path


def count_vectors():
    with closing(sqlite3.connect(vector_file())) as store:
        return store.execute("SELECT count(*) FROM vector").fetchone()[0]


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
    card, waiting = bare.add_many([FRONTS[0], FRONT])
    assert bare.seek("redis connections time out")[0] == card
    assert bare.seek(PARAPHRASE) == []
    embed_backlog()
    assert bare.seek(PARAPHRASE) == [waiting]


def test_a_retraction_erases_the_vector_even_while_embeddings_are_off(bare, on, settings):
    first, second, _ = bare.add_many([FRONT, *FRONTS[:2]])
    embed_backlog()
    retract_card(bare.author, first.id)
    assert (bare.seek(PARAPHRASE), count_vectors()) == ([], 2)
    settings.PAIRGORA_SEMANTIC = False
    retract_card(bare.author, second.id)
    rebuild()
    assert count_vectors() == 1


def test_damaged_vectors_are_computed_again(bare, on):
    card = bare.add(FRONT)
    embed_backlog()
    vector_file().write_bytes(b"\xff" * 8192)
    assert bare.seek("killed process") == [card]
    assert bare.seek(PARAPHRASE) == [card]


def test_without_a_model_seek_uses_text_and_says_so_once(bare, settings, tmp_path, caplog):
    settings.PAIRGORA_SEMANTIC, settings.PAIRGORA_EMBEDDING_MODEL = True, str(tmp_path)
    semantic.complaint.is_logged = False
    card = bare.add(FRONT)
    embed_backlog()
    assert bare.seek("killed process") == bare.seek("RAM") == [card]
    assert caplog.text.count("text alone") == 1
