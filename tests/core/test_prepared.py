import pytest
from django.db.models import BooleanField
from django.db.models.expressions import RawSQL

from cards.models import Card
from core.prepared import prepared
from pairs.accounts import add_agent
from pairs.models import Agent


def test_a_prepared_query_is_built_once_for_each_shape(owner, other):
    built = []

    @prepared
    def cards_of(pair_ids, front, flagged):
        built.append(len(pair_ids))
        cards = Card.objects.filter(pair__in=pair_ids, flagged=flagged).exclude(front=front)
        return cards.select_related("pair").order_by("front")

    owner.store("A."), owner.store("B."), other.store("C.")
    one, two = owner.pair.id, other.pair.id
    for arguments, expected in [
        (([one], "A.", False), ["Owner B."]),
        (([two], "A.", False), ["Other C."]),
        (([one, two, two], "B.", False), ["Owner A.", "Other C."]),
        (([two, two, two, one], "C.", False), ["Owner A.", "Owner B."]),
        (([one], "A.", True), []),
        (([], "A.", False), []),
    ]:
        assert [f"{card.pair} {card.front}" for card in cards_of(*arguments)] == expected
    assert built == [1, 4, 1]


def test_a_value_that_the_query_changes_is_refused(db):
    with pytest.raises(TypeError, match="unchanged"):
        prepared(lambda word: Card.objects.filter(front__contains=word))("x")


def test_an_id_may_be_given_as_text(owner):
    card_id = owner.store()
    found = prepared(lambda ids: Card.objects.filter(id__in=ids).values_list("id", flat=True))
    assert [str(one) for one in found([card_id])] == [card_id]


def test_rows_are_what_the_queryset_gives(owner, other):
    owner.store("100% of it."), other.store("B.")
    add_agent(owner.pair, "gpt")  # it has no token

    def cards(skipped):
        percent = RawSQL("front LIKE '100%%'", [], BooleanField())
        chosen = Card.objects.filter(visibility="public").exclude(front=skipped)
        return chosen.select_related("pair").annotate(percent=percent).order_by("front")

    def agents(pair_id):
        return Agent.objects.filter(pair=pair_id).select_related("token").order_by("created_at")

    def state(row):
        joined = {name: one and one.pk for name, one in row._state.fields_cache.items()}
        return vars(row) | {"_state": (row._state.adding, row._state.db, joined)}

    for build, argument in (cards, "public"), (agents, owner.pair.id):
        expected = list(map(state, build(argument)))
        assert len(expected) == 2
        assert list(map(state, prepared(build)(argument))) == expected
    assert state(prepared(cards)("")[0].pair) == state(cards("")[0].pair)
