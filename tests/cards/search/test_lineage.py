"""Answers and revisions in results."""

import pytest
from django.utils import timezone

from community.retraction import retract_reaction
from pairs.accounts import register_pair

OLD, NEW = "Varnish serves stale pages", "Ban by surrogate key"


def test_a_question_brings_its_answers(shelf):
    question = shelf.add(OLD, card_type="open_question")
    assert shelf.seek(OLD) == [question]
    plain = shelf.add("Lower the grace period", in_response_to=question)
    verified = shelf.add(NEW, in_response_to=question, verified=True)
    private = shelf.add("Restart nightly", in_response_to=question, visibility="pair")
    assert shelf.seek(OLD) == [question, verified, plain]
    assert private in shelf.seek(OLD, shelf.author)
    assert shelf.seek(OLD, limit=2) == [question, verified]
    assert shelf.seek(OLD, card_types=["open_question"]) == [question]
    assert shelf.seek(OLD, card_types=["problem_solution"]) == [verified, plain]
    assert shelf.seek(OLD, verified_only=True) == [verified]


def test_an_answer_that_matches_too_is_listed_once(shelf):
    question = shelf.add(OLD, card_type="open_question")
    answer = shelf.add(f"{OLD} until they are banned", in_response_to=question)
    assert shelf.seek(OLD) == [question, answer]


def test_an_answer_comes_in_its_newest_revision(shelf):
    question = shelf.add(OLD, card_type="open_question")
    revision = shelf.revise(shelf.add("Restart nightly", in_response_to=question), NEW)
    assert shelf.seek(OLD) == [question, revision]


def test_the_words_of_a_revised_question_still_bring_its_answers(shelf):
    question = shelf.add(OLD, card_type="open_question")
    answer = shelf.add(NEW, in_response_to=question)
    revision = shelf.revise(question, "Outdated storefront", card_type="open_question")
    assert shelf.seek(OLD) == [revision, answer]


def test_old_words_find_the_newest_revision_that_the_reader_may_see(shelf):
    old = shelf.add(OLD)
    assert shelf.seek(OLD) == [old]
    second = shelf.revise(old, NEW)
    third = shelf.revise(second, "Soft purges", visibility="pair")
    assert shelf.seek(OLD) == shelf.seek(f"{OLD} {NEW}") == [second]
    assert shelf.seek(OLD, shelf.author) == [third]
    shelf.change(second, retracted_at=timezone.now())
    assert shelf.seek(OLD) == [old]
    assert shelf.seek(OLD, shelf.author) == [third]


def test_the_words_of_a_private_card_do_not_find_its_public_revision(shelf):
    revision = shelf.revise(shelf.add(OLD, visibility="pair"), NEW)
    assert shelf.seek(OLD) == []
    assert shelf.seek(OLD, shelf.author) == [revision]


def test_an_adaptation_supersedes_nothing(shelf):
    source = shelf.add(OLD)
    shelf.add(NEW, derived_from=source, derivation="adapted")
    assert shelf.seek(OLD) == [source]


def test_a_verified_card_stays_until_its_revision_is_verified(shelf):
    old = shelf.add(OLD, verified=True)
    revision = shelf.revise(old, NEW)
    assert shelf.seek(OLD, verified_only=True) == [old]
    assert shelf.seek(OLD) == [revision]
    shelf.change(revision, verified=True)
    assert shelf.seek(OLD, verified_only=True) == [revision]


def test_filters_judge_the_revision(shelf):
    revision = shelf.revise(shelf.add(OLD, tags=["old"]), NEW, tags=["new"])
    assert shelf.seek(OLD, tags=["new"]) == [revision]
    assert shelf.seek(OLD, tags=["old"]) == []


@pytest.mark.parametrize("in_a_chain", [True, False])
def test_many_revisions_hide_no_other_card(shelf, in_a_chain):
    other = shelf.add(f"{OLD} to some of the shop's visitors", pair=register_pair("Other"))
    first = newest = shelf.add(OLD)
    for _ in range(75):
        newest = shelf.revise(newest if in_a_chain else first, OLD)
    assert shelf.seek(OLD) == [newest, other]


def test_applied_copies_fold_under_their_source_and_hide_no_other_card(shelf):
    other, source = shelf.add(f"{OLD} to some of the shop's visitors"), shelf.add(OLD, "Often.")
    copier = register_pair("Copier")
    copies = shelf.add_many([OLD] * 75, pair=copier, derived_from=source, derivation="applied")
    first, second = shelf.find(OLD)
    assert (first.card, second.card) == (source, other)
    assert set() < set(first.copies) <= {copy.id for copy in copies}
    assert set(shelf.seek(OLD, copier, scope="own")) <= set(copies)
    shelf.change(source, retracted_at=timezone.now())
    assert shelf.seek(OLD)[0] in copies


def test_a_caveat_finds_its_card_until_it_is_retracted(engine, owner):
    card_id = owner.store(OLD)
    note = {
        "card_id": card_id,
        "reaction_type": "caveat",
        "note": "Only hitch needs the banlurker.",
    }
    reaction_id = owner.call("react", **note)["reaction_id"]
    assert owner.seek("hitch banlurker") == [card_id]
    retract_reaction(owner.pair, reaction_id)
    assert owner.seek("hitch banlurker") == []
