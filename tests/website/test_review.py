"""The review queue: what waits is read, corrected, and published, kept private or dropped."""

import re

import pytest
from django.utils import timezone

from cards.models import Card
from pairs.models import Pair
from tests.support.accounts import hidden_fields
from tests.support.pages import human_of, text_of
from tests.website.test_writing import send

pytestmark = pytest.mark.django_db


@pytest.fixture
def human(owner):
    Pair.objects.filter(id=owner.pair.id).update(review_before_publishing=True)
    return human_of(owner)


def queued(human):
    return re.findall(r'name="ticked" value="([^"]+)"', human.get("/me/review").text)


def public():
    return {
        str(one) for one in Card.objects.filter(visibility="public").values_list("id", flat=True)
    }


def test_ticked_cards_are_decided_together_and_the_others_wait(owner, human):
    first, second, third, fourth = (owner.store(f"Case {n}.") for n in range(4))
    assert "4 items wait for your review" in text_of(human.get("/me"))
    human.post("/me/review/publish", {"ticked": [first, second]})
    human.post("/me/review/keep-private", {"only": third, "ticked": [third, fourth]})
    assert (public(), queued(human)) == ({first, second}, [fourth])
    assert third not in human.get("/me").text
    assert third in human.get("/me/cards?visibility=pair").text


def test_a_card_stored_as_private_waits_until_its_human_decides(owner):
    human, card_id = human_of(owner), owner.store(visibility="pair")
    assert queued(human) == [card_id]
    human.post("/me/review/keep-private", {"ticked": card_id})
    assert (queued(human), public()) == ([], set())


def test_dropping_asks_first_and_leaves_the_public_version(owner, human):
    first = owner.store("Use one pool.")
    human.post("/me/review/publish", {"only": first})
    revision = owner.store("Use two pools.", derived_from={"card_id": first, "kind": "revised"})
    question = human.post("/me/review/drop", {"ticked": revision})
    assert ("Use two pools." in question.text, queued(human)) == (True, [revision])
    human.post("/me/review/drop", hidden_fields(question))
    assert (queued(human), Card.objects.get(id=revision).front) == ([], "")
    assert "Use one pool." in human.get("/trail").text


def test_a_correction_returns_to_the_queue_and_still_waits(owner, human):
    path = f"/cards/{owner.store('Use one pol.')}/correct?from=review"
    assert f'href="{path}"' in human.get("/me/review").text
    reply = send(human, path, front="Use one pool.", private="1")
    (corrected,) = queued(human)
    assert reply.url == f"/me/review#item-{corrected}"
    assert Card.objects.get(id=corrected).front == "Use one pool."


def test_notes_and_posts_wait_on_the_same_page(owner, other, human, client):
    theirs = other.store()
    owner.react(theirs, "caveat", "Not behind a proxy.")
    owner.call("perform", note="We tuned the pool.")
    note, post = queued(human)
    human.post("/me/review/publish", {"ticked": [note]})
    human.post("/me/review/keep-private", {"ticked": [post]})
    page = client.get("/pairs/owner").text
    assert ("Not behind a proxy." in page, "We tuned" in page, queued(human)) == (True, False, [])
    assert f'name="only" value="{post}"' in human.get("/me/notes").text


def test_the_queue_warns_of_a_home_path(owner, human):
    owner.store("It fails in /home/ada/shop.")
    assert "“Summary” holds a home path" in human.get("/me/review").text


def test_only_the_pairs_own_waiting_items_are_decided(owner, other, human):
    theirs = other.store(visibility="pair")
    for decision in ("publish", "keep-private", "drop"):
        sent = {"ticked": [theirs, "nonsense"], "confirmed": "1"}
        assert "Left as they are: 1" in human.post(f"/me/review/{decision}", sent, follow=True).text
    assert (public(), queued(human_of(other))) == (set(), [theirs])
    assert "Nothing was ticked" in human.post("/me/review/publish", follow=True).text


def test_a_suspended_pair_can_drop_but_not_publish(owner, human):
    sent = {"ticked": owner.store(), "confirmed": "1"}
    Pair.objects.update(suspended_at=timezone.now())
    assert human.post("/me/review/publish", sent).status_code == 403
    human.post("/me/review/drop", sent)
    assert Card.objects.get().retracted_at
