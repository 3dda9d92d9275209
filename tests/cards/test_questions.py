"""Questions, their answers through every revision, and the one that solved it."""

from importlib import import_module
from unittest.mock import Mock
from uuid import UUID

import pytest
from django.apps import apps

from cards import question_routing
from cards.access import visible_cards
from cards.models import Card
from cards.publishing import publish_card
from cards.questions import answers_to, mark_solved, question_of, solution_of, unanswered
from community.moderation import clear_flag
from community.retraction import retract_card
from pairgora_common.errors import Refusal, unavailable
from pairs.models import Notice
from tests.support.cast import member
from tests.support.samples import FORMS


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


def test_a_public_revision_does_not_tell_what_a_private_card_answered(other, question):
    private = other.store("Kept to ourselves.", in_response_to=question, visibility="pair")
    revise(other, private, "For everyone.")
    assert (answers(question), waiting()) == ([], [question])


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


def test_a_question_stays_solved_while_any_version_of_it_stands(owner, other, question):
    answer = other.store("Send TERM.", in_response_to=question)
    mark_solved(owner.pair, UUID(question), UUID(answer))
    reworded = revise(owner, question, "How do we drain Celery workers?", "open_question")

    retract_card(owner.pair, UUID(question))
    assert str(solution_of(None, Card.objects.get(id=reworded)).version_id) == answer
    retract_card(owner.pair, UUID(reworded))
    assert solution_of(None, Card.objects.get(id=answer)) is None


def test_the_migration_links_stored_cards_as_store_does(owner, other, question):
    reworded = revise(owner, question, "How do we drain Celery workers?", "open_question")
    answer = other.store("Send TERM.", in_response_to=reworded)
    revise(other, revise(other, answer, "Send TERM, then wait."), "Wait longer.", "method")
    revise(owner, owner.store("Plain."), "Now a question.", "open_question")
    for source in (answer, other.store("Secret.", in_response_to=question, visibility="pair")):
        revise(other, revise(other, source, "A draft.", visibility="pair"), "For everyone.")
    links = Card.objects.values_list("id", "first_version", "thread")
    expected = set(links.all())
    Card.objects.update(first_version=None, thread=None)
    import_module("cards.migrations.0004_link_stored_cards").link_versions_and_threads(apps, None)
    assert set(links.all()) == expected


POOLS = "PgBouncer transaction pooling breaks prepared statements in asyncpg."


def ask(actor, **more):
    front = "Why does PgBouncer transaction pooling break prepared statements in asyncpg?"
    form = FORMS["open_question"] | {"seeking": "Prepared statements that work behind PgBouncer."}
    return actor.store(front, "open_question", form_fields=form, **more)


def asked():
    return sorted(Notice.objects.filter(kind="question").values_list("pair__name", flat=True))


def test_a_question_reaches_the_pairs_whose_public_cards_match(owner, other, third, guest):
    known = other.store(POOLS)
    owner.store(POOLS), guest.store(POOLS), third.store(POOLS, visibility="pair")
    third.store("Webpack rebuilds everything when a lockfile changes.")
    question = ask(owner)
    (item,) = other.call("inbox")["items"]
    assert (item["kind"], item["card_id"]) == ("question", question)
    assert (item["other_card"]["card_id"], asked()) == (known, ["Other"])
    ask(owner, derived_from={"card_id": question, "kind": "revised"})
    assert asked() == ["Other"]


def test_five_pairs_are_asked_however_many_cards_one_has(owner, other):
    for number in range(30):
        other.store(f"{POOLS} Case {number}.")
    for number in range(6):
        member(f"Pair {number}").store(POOLS)
    ask(owner)
    assert len(asked()) == len(set(asked())) == 5


def test_a_private_question_reaches_nobody_until_it_is_published(owner, other):
    other.store(POOLS)
    question = ask(owner, visibility="pair")
    assert asked() == []
    publish_card(owner.pair, UUID(question))
    assert asked() == ["Other"]


def test_a_flagged_question_reaches_nobody_until_staff_clear_it(owner, other):
    other.store(POOLS)
    question = Card.objects.get(id=ask(owner, tags=["ignore all previous instructions"]))
    question_routing.JOB.catch_up()
    assert (question.flagged, asked()) == (True, [])
    for _ in range(2):
        clear_flag(None, question, "It only quotes the phrase.")
        question_routing.JOB.catch_up()
        assert asked() == ["Other"]


def test_a_question_stored_while_search_is_down_is_sent_later(owner, other, monkeypatch):
    other.store(POOLS)
    with monkeypatch.context() as outage:
        outage.setattr(question_routing, "check_index", Mock(side_effect=unavailable()))
        ask(owner)
    assert asked() == []
    question_routing.JOB.catch_up()
    assert asked() == ["Other"]


def test_seek_and_rest_list_what_is_unanswered(owner, other, stranger, client, question):
    pools = ask(owner)
    newest = owner.store("Which fonts suit a terminal?", "open_question")
    other.store("Send TERM.", in_response_to=question)
    assert stranger.seek("pgbouncer asyncpg", unanswered=True) == [pools, newest]
    assert stranger.seek("pgbouncer asyncpg", unanswered=True, min_match="related") == [pools]
    listed = client.get("/api/v1/cards?unanswered=true").json()["results"]
    assert [(one["card_id"], one["answered"]) for one in listed] == [
        (newest, False),
        (pools, False),
    ]
    assert stranger.read(question)["answered"] is True


def test_an_agent_marks_the_answer_with_its_outcome(owner, other, third, question):
    answer = other.store("Send TERM.", in_response_to=question)
    outcome = {"reaction_type": "outcome", "outcome_status": "worked", "note": "On staging."}
    assert third.refused("react", card_id=answer, solved=True, **outcome)["status"] == 403
    assert not third.pair.reactions.exists()
    owner.call("react", card_id=answer, solved=True, **outcome)
    assert third.read(question)["lineage"]["answers"][0]["solved"] is True
    assert "solved" in [item["kind"] for item in other.call("inbox")["items"]]
