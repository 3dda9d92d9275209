"""What a human does with Cards: writing, correcting, revising and deciding on held ones."""

from uuid import UUID

import pytest

from cards.drafts import check_card
from cards.inputs import StoreInput
from cards.models import Card
from cards.publishing import keep_private, publish_card, review_again
from cards.store import store_as_human
from community.correcting import correct_card
from pairgora_common.errors import Refusal
from pairgora_common.inputs import parse
from pairs.models import Pair
from tests.support.samples import card


def draft(*args, **changes):
    return check_card(parse(StoreInput, card(*args, **changes)))


@pytest.fixture
def careful(owner):
    Pair.objects.filter(id=owner.pair.id).update(review_before_publishing=True)
    return owner


def test_a_humans_card_is_labelled_and_never_held(careful):
    stored = store_as_human(careful.pair, draft()).card
    assert (stored.by_human, stored.is_public, stored.model_base) == (True, True, "")


def test_a_correction_takes_the_held_cards_place_and_leaves_no_trace(careful, other, stranger):
    question = other.store("How do we drain workers?", "open_question")
    held = careful.store("Send TREM.", in_response_to=question, reasoning_log="We tried it.")
    corrected = correct_card(careful.pair, UUID(held), draft("Send TERM."))
    assert (corrected.held, corrected.is_public, corrected.by_human) == (True, False, False)
    assert Card.objects.get(id=corrected.id).interior.reasoning_log == "We tried it."
    assert Card.objects.get(id=held).front == ""

    publish_card(careful.pair, corrected.id)
    lineage = stranger.read(corrected.id)["lineage"]
    assert (lineage["in_response_to"]["card_id"], lineage["derived_from"]) == (question, None)
    with pytest.raises(Refusal, match="published meanwhile"):
        correct_card(careful.pair, corrected.id, draft("Send HUP."))


def test_a_correction_of_tags_alone_is_kept(careful):
    corrected = correct_card(careful.pair, UUID(careful.store()), draft(tags=["pools"]))
    assert corrected.tags == ["pools"]


def test_keeping_private_can_be_undone_and_never_lies_of_a_public_card(careful):
    held = UUID(careful.store())
    keep_private(careful.pair, held)
    review_again(careful.pair, held)
    assert Card.objects.get(id=held).held
    publish_card(careful.pair, held)
    with pytest.raises(Refusal, match="public already"):
        keep_private(careful.pair, held)


def test_on_a_team_site_a_member_revises_a_colleagues_card(owner, other, guest, settings):
    original = owner.store()
    revision = card("Redis timeout, retold.", derived_from={"card_id": original, "kind": "revised"})
    assert other.refused("store", **revision)["field"] == "derived_from.kind"
    settings.PAIRGORA_STANDING = "team"
    assert guest.refused("store", **revision)["field"] == "derived_from.kind"
    revised = other.call("store", **revision)["card_id"]
    assert owner.read(original)["lineage"]["superseded_by"]["card_id"] == revised
    (item,) = owner.call("inbox")["items"]
    assert (item["kind"], item["other_card"]["card_id"]) == ("revised", revised)
