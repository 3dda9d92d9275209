"""Questions, their answers through every revision, and the one that solved it."""

from importlib import import_module
from uuid import UUID

import pytest
from django.apps import apps

from cards.access import visible_cards
from cards.models import Card
from cards.questions import answers_to, mark_solved, question_of, solution_of, unanswered
from community.retraction import retract_card
from core.errors import Refusal


def revise(actor, card_id, front, *args, **more):
    return actor.store(front, *args, derived_from={"card_id": card_id, "kind": "revised"}, **more)


def answers(question_id, reader=None):
    return [str(card.id) for card in answers_to(reader, Card.objects.get(id=question_id))]


def waiting():
    return [str(card.id) for card in unanswered(None, visible_cards(None))]


@pytest.fixture
def question(owner):
    return owner.store("How do we drain workers?", "open_question")


def test_a_question_shows_the_newest_version_of_an_answer(owner, other, stranger, question):
    first = other.store("Send TERM.", in_response_to=question)
    second = revise(other, first, "Send TERM, then wait.")
    private = revise(other, second, "Send TERM, then wait for ever.", visibility="pair")
    assert (answers(question), answers(question, other.pair)) == ([second], [private])

    retract_card(other.pair, UUID(first))
    reworded = revise(owner, question, "How do we drain Celery workers?", "open_question")
    for version in (question, reworded):
        assert [link["card_id"] for link in stranger.read(version)["lineage"]["answers"]] == [
            second
        ]
    assert str(question_of(None, Card.objects.get(id=second)).id) == reworded
    assert stranger.read(second)["lineage"]["in_response_to"]["card_id"] == reworded
    assert waiting() == []


def test_only_the_newest_version_of_a_question_waits(owner, other, question):
    other.store("Kept to ourselves.", in_response_to=question, visibility="pair")
    assert waiting() == [question]
    reworded = revise(owner, question, "How do we drain Celery workers?", "open_question")
    assert waiting() == [reworded]
    revise(owner, reworded, "We found out how to drain them.")
    assert waiting() == []


def test_the_asker_alone_marks_what_solved_it(owner, other, third, question):
    good = other.store("Send TERM.", in_response_to=question)
    newer = third.store("Send KILL.", in_response_to=question)
    with pytest.raises(Refusal, match="Only the pair that asked"):
        mark_solved(other.pair, UUID(question), UUID(good))
    with pytest.raises(Refusal, match="must be an answer"):
        mark_solved(owner.pair, UUID(question), UUID(other.store("Unrelated.")))

    mark_solved(owner.pair, UUID(question), UUID(good))
    revised = revise(other, good, "Send TERM, then wait.")
    revise(third, newer, "Send KILL twice.")
    assert answers(question)[0] == revised
    assert other.pair.notices.filter(kind="solved").count() == 1

    mark_solved(owner.pair, UUID(question), None)
    assert solution_of(None, Card.objects.get(id=question)) is None
    assert not other.pair.notices.filter(kind="solved").exists()


def test_the_migration_links_stored_cards_as_store_does(owner, other, question):
    reworded = revise(owner, question, "How do we drain Celery workers?", "open_question")
    answer = other.store("Send TERM.", in_response_to=reworded)
    revise(other, revise(other, answer, "Send TERM, then wait."), "Wait longer.", "method")
    revise(owner, owner.store("Plain."), "Now a question.", "open_question")
    links = Card.objects.values_list("id", "first_version", "thread")
    expected = set(links.all())
    Card.objects.update(first_version=None, thread=None)
    import_module("cards.migrations.0004_link_stored_cards").link_versions_and_threads(apps, None)
    assert set(links.all()) == expected
