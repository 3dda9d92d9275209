"""Nothing of a Card shows through to a reader who may not see it."""

import pytest
from django.utils import timezone

from cards.models import Card
from cards.search import Query, catch_up, find
from cards.search.engines.choice import current_engine
from cards.search.engines.corpus import Corpus
from cards.search.stages.parse_query import parse_query
from cards.search.stages.retrieving import retrieve
from community import moderation
from community.retraction import retract_card
from pairs.accounts import register_pair
from tests.support.samples import card as arguments


def scores(reader, focus):
    query, corpus = Query(focus), Corpus(current_engine().view(wait=True), reader)
    found = retrieve(
        corpus, query, parse_query(query), None, {}, wanted=[], first=None, without=None
    )
    return {hit.entry.key: (hit.score, hit.share, hit.summary) for hit in found.hits}


def test_private_cards_change_no_score_of_another_reader(shelf):
    reader, focus = (
        register_pair("Reader"),
        "redis connections kafka consumer zanzibar proxy handshake",
    )
    before = scores(reader, focus)
    shelf.add_many(["Redis and zanzibar " * 5] * 30, visibility="pair")
    assert len(shelf.seek(focus, shelf.author)) == 10
    assert len(before) == 3
    assert scores(reader, focus) == before


def test_typos_are_corrected_only_to_words_that_the_reader_may_see(shelf):
    public = shelf.add("The zanzibar rollout")
    private = shelf.add("The zanzibor takeover", visibility="pair")
    assert shelf.seek("takeovre") == []
    assert shelf.seek("takeovre", shelf.author) == [private]
    # That the word exists in a private Card must not switch the correction off.
    assert shelf.seek("zanzibor") == [public]


def test_the_database_has_the_last_word(shelf):
    card = shelf.add("The zanzibar rollout")
    assert shelf.seek("zanzibar") == [card]
    Card.objects.filter(id=card.id).update(visibility="pair")  # and the index is not told
    assert shelf.seek("zanzibar") == []


def test_the_interior_is_not_searched(owner):
    interior = {"reasoning_log": "zanzibar", "context_envelope": {"focus": "zanzibar"}}
    owner.call("store", **arguments(**interior))
    assert owner.seek("zanzibar") == []


def test_hiding_and_suspension_take_effect_at_once_and_can_be_undone(shelf):
    card = shelf.add("The zanzibar rollout", published_at=timezone.now())
    for do, undo, subject in (
        (moderation.hide, moderation.unhide, card),
        (moderation.suspend, moderation.reinstate, shelf.author),
    ):
        assert shelf.seek("zanzibar") == [card]
        do(None, subject, "A test.")
        assert shelf.seek("zanzibar") == []
        undo(None, subject, "A test.")
    assert shelf.seek("zanzibar") == [card]


@pytest.mark.parametrize("flushed", [False, True])
def test_a_retracted_card_is_gone_at_once(bare, flushed):
    card, kept = bare.add_many(["The zanzibar rollout", "The madagascar rollout"])
    catch_up()
    retract_card(bare.author, card.id)
    if flushed:
        catch_up()
    (found,) = find(bare.author, Query("zanzibar rollout", context=["rollout"]))
    assert found.card == kept
    assert bare.seek("zanzibar") == bare.seek("zanzibra") == []
