"""Changes that wait in memory must read as they will once they are in the index."""

import random

import pytest
from django.utils import timezone

from cards.search import catch_up, rebuild
from cards.search.engines.choice import current_engine
from cards.search.engines.corpus import Corpus
from cards.search.engines.embedded import files
from cards.search.text.terms import terms_of
from pairs.accounts import register_pair
from tests.cards.search.conftest import Shelf

WORDS = ["redis", "kafka", "gradle", "webpack", "safari", "celery", "nginx", "docker"]


def as_read(view, reader):
    corpus = Corpus(view, reader)
    terms = terms_of(" ".join(WORDS))
    counts = corpus.count(terms).tolist()
    found = [
        sorted(corpus.candidates(dict.fromkeys(terms, 1.0), labels, 100))
        for labels in ([], [frozenset(["verified"])], [frozenset(["sound"])])
    ]
    return corpus.size, round(corpus.mean_length, 2), counts, found


@pytest.mark.parametrize("seed", range(3))
def test_changes_in_memory_read_like_a_new_index(bare, seed):
    chance, other = random.Random(seed), register_pair("Other")

    def front():
        return " ".join(chance.sample(WORDS, 3))

    cards = [bare.add(front(), visibility=chance.choice(["public", "pair"])) for _ in range(12)]
    catch_up()
    acts = [
        lambda card: cards.append(bare.add(front(), pair=chance.choice([bare.author, other]))),
        lambda card: cards.append(bare.revise(card, front(), pair=card.pair)),
        lambda card: bare.change(card, verified=chance.random() < 0.7),
        lambda card: bare.change(card, disputed=chance.random() < 0.5),
        lambda card: bare.change(card, visibility="public"),
        lambda card: bare.change(card, hidden_at=chance.choice([None, timezone.now()])),
    ]
    readers, history = (None, bare.author, other), []
    for _ in range(40):
        chance.choice(acts)(chance.choice(cards))
        view = current_engine().view(wait=True)
        history.append((view, [as_read(view, reader) for reader in readers]))

    assert view.lag == 40
    for earlier, then in history:  # a seek may still be reading one of these
        assert [as_read(earlier, reader) for reader in readers] == then
    rebuild()
    rebuilt = current_engine().view(wait=True)
    assert rebuilt.lag == 0
    assert [as_read(rebuilt, reader) for reader in readers] == history[-1][1]


def test_each_card_is_still_itself_after_many_writes_of_the_index(bare):
    cards = {}
    for number in range(12):  # enough for the engine to merge its segments
        words = [f"{word}{number}x{at}" for at, word in enumerate(WORDS[: 1 + number % 4])]
        cards |= {word: bare.add(f"The {word} queue stalls") for word in words}
        bare.change(next(iter(cards.values())), verified=number % 2 == 0)
        catch_up()
        assert {word: bare.seek(word)[0] for word in cards} == cards


def test_a_view_reads_on_when_its_files_are_mapped_anew_or_gone(db, monkeypatch):
    monkeypatch.setattr(files, "_READS_FOR_A_MAPPING", 2)
    keys = [card.id.hex for card in Shelf(on_disk=True).add_many(WORDS)]
    catch_up()
    index = current_engine().view(wait=True).index
    assert {entry.key for entry in index.by_key(keys[:4])} == set(keys[:4])
    rebuild()  # which deletes the folder
    assert {entry.key for entry in index.by_key(keys)} == set(keys)
