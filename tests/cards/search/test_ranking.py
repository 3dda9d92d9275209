"""The order of results: the envelope, trust, scope and filters."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from cards.search import find_similar
from pairs.accounts import register_pair

FRONT = "Varnish serves stale pages"


def similar_cards(reader, card):
    return [result.card for result in find_similar(reader, card)]


def test_the_first_line_counts_most(shelf):
    varnish, haproxy = shelf.add_many(["Varnish restarts", "Haproxy restarts"])
    assert shelf.seek("varnish\nhaproxy restarts") == [varnish, haproxy]
    assert shelf.seek("haproxy\nvarnish restarts") == [haproxy, varnish]


def test_the_context_finds_cards_but_ranks_below_the_focus(shelf):
    long_front = "Haproxy drains backends slowly during reloads with sticky sessions"
    varnish, haproxy = shelf.add_many([FRONT, long_front])
    assert shelf.seek("varnish", context=[long_front] * 20) == [varnish, haproxy]
    assert shelf.seek("it broke again", context=["We moved to haproxy"]) == [haproxy]


@pytest.mark.parametrize("hint", ["context", "boost_tags", "session_text"])
def test_a_hint_decides_between_equals(shelf, hint):
    cards = {tag: shelf.add(FRONT, tags=[tag]) for tag in ("debian", "alpine")}
    for tag, card in cards.items():
        found = shelf.seek(FRONT, **{hint: tag if hint == "session_text" else [tag]})
        assert (found[0], len(found)) == (card, 2)


def test_envelope_tags_and_the_session_find_nothing_alone(shelf):
    shelf.add(FRONT, tags=["varnish"])
    assert shelf.seek("sourdough", boost_tags=["varnish"], session_text=FRONT) == []


def test_the_handshake_reaches_the_ranking(owner):
    cards = {word: owner.store(f"Varnish restarts on {word}.") for word in ("debian", "alpine")}
    for word, card_id in cards.items():
        owner.call("handshake", envelope={"focus": f"Moving our images to {word}"})
        assert owner.seek("varnish restarts")[0] == card_id


def test_trust_orders_cards_of_like_relevance(shelf, guest):
    expected = [
        shelf.add(FRONT, verified=True),
        shelf.add(FRONT, trusted_worked=3),
        shelf.add(FRONT, trusted_worked=1),
        shelf.add(FRONT, worked=50),  # from pairs without standing
        shelf.add(FRONT, trusted_failed=1),
        shelf.add(FRONT, pair=guest.pair),
        shelf.add(FRONT, disputed=True),
        shelf.add(FRONT, disputed=True, flagged=True),
    ]
    assert shelf.seek(FRONT) == expected


def test_trust_does_not_outweigh_relevance(shelf):
    exact = shelf.add(FRONT, trusted_failed=1)
    shelf.add("Varnish logs rotate", verified=True, trusted_worked=9)
    assert shelf.seek(FRONT)[0] == exact


def test_a_flood_of_lookalikes_does_not_bury_trusted_cards(shelf, guest):
    shelf.add_many([FRONT] * 90, pair=guest.pair)
    plain, verified = shelf.add(FRONT, "Often."), shelf.add(FRONT, "Often.", verified=True)
    assert shelf.seek(FRONT, limit=2) == [verified, plain]


def test_filters_apply_before_the_cut(shelf):
    shelf.add_many([FRONT] * 90)
    weaker = "Some pages of the shop look stale, and we suspect varnish or the browser"
    tagged = shelf.add(weaker, tags=["http cache"])
    method = shelf.add(weaker, card_type="method")
    verified = shelf.add(weaker, verified=True)
    assert shelf.seek(FRONT, tags=["http cache", "cdn"], limit=1) == [tagged]
    assert shelf.seek(FRONT, card_types=["method", "setup"], limit=1) == [method]
    assert shelf.seek(FRONT, verified_only=True, limit=1) == [verified]
    assert shelf.seek(FRONT, verified_only=True, tags=["http cache"]) == []


def test_scopes(shelf):
    reader = register_pair("Reader")
    theirs = shelf.add_many([FRONT] * 90)
    public = shelf.add("Varnish serves pages of the shop", pair=reader)
    private = shelf.add("Varnish serves pages of the old blog", pair=reader, visibility="pair")
    shelf.add("Our printer jams", pair=reader)
    assert set(shelf.seek(FRONT, reader)) < set(theirs)
    assert shelf.seek("varnish blog", reader)[0] == private
    assert shelf.seek(FRONT, reader, scope="own") == [public, private]
    first = shelf.seek(FRONT, reader, scope="own_first")
    assert first[:2] == [public, private]
    assert len(set(first[2:]) & set(theirs)) == 8
    assert shelf.seek(FRONT, scope="own") == []


def test_queries_do_not_grow_with_the_results(shelf):
    shelf.add_many([FRONT] * 40)
    shelf.seek(FRONT)
    shelf.on_disk = False
    for limit in 1, 40:
        with CaptureQueriesContext(connection) as queries:
            assert (
                len({(card.id, card.pair.name) for card in shelf.seek(FRONT, limit=limit)}) == limit
            )
        assert len(queries) == 4


def test_similar_lists_up_to_three_close_cards(shelf):
    back = "The purge request never reaches the second cache node."
    close = shelf.add("Varnish keeps serving stale pages after a purge", back)
    shelf.add("Varnish logs fill the disk", "Rotate them daily.")
    shelf.add(f"{FRONT} after a purge", back, visibility="pair")
    card = shelf.add(f"{FRONT} after a purge", back, pair=register_pair("Reader"))
    shelf.seek("")
    assert similar_cards(card.pair, card) == [close]
    shelf.add_many([card.front] * 5, back)
    found = similar_cards(card.pair, card)
    assert len(found) == 3
    assert card not in found


def test_a_revision_is_not_similar_to_what_it_replaces(shelf):
    assert similar_cards(shelf.author, shelf.revise(shelf.add(FRONT), f"{FRONT} often")) == []
