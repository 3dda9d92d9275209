import pytest

from cards.models import Card
from core.prepared import prepared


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
