"""Questions and their answers. An answer to any version of a question answers all of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.db.models import Exists, Func, IntegerField, OuterRef, Q, QuerySet, Subquery

from cards.access import Reader, get_card, has_visible_version, visible_cards
from cards.duplicates import is_folded
from cards.models import Card, CardType
from cards.versions import current_cards, current_version, is_current
from core.db import writing
from pairgora_common.errors import forbidden, invalid
from pairs.accounts import require_active
from pairs.models import Notice, Pair
from pairs.notices import leave_notice

MAX_ANSWERS = 50
_QUESTION = Q(card_type=CardType.OPEN_QUESTION)


@dataclass(frozen=True)
class Solution:
    answer: Card  # its current version
    version_id: UUID  # the version that solved the question

    @property
    def is_current(self) -> bool:
        return self.answer.id == self.version_id


def _answers(reader: Reader) -> QuerySet[Card]:
    return current_cards(reader).filter(~_QUESTION)


def is_answered(reader: Pair | None) -> Q:
    """The condition for a query of Cards: a question with an answer that the reader may see."""
    return _QUESTION & Q(Exists(_answers(reader).filter(thread=OuterRef("thread"))))


def is_solved(reader: Pair | None = None) -> Q:
    """The condition for a query of Cards: a question whose marked answer is still visible."""
    marked = Card.objects.filter(id=OuterRef("thread"), solved_by__isnull=False)
    return _QUESTION & Q(Exists(marked.filter(has_visible_version(reader, "solved_by__"))))


def answer_count(reader: Pair | None) -> Subquery:
    """For a query of questions: how many answers the reader may see, each counted once."""
    answers = _answers(reader).filter(thread=OuterRef("thread")).order_by()
    return Subquery(answers.values(count=Func("id", function="COUNT", output_field=IntegerField())))


def unanswered(reader: Pair | None, cards: QuerySet[Card]) -> QuerySet[Card]:
    """Of these Cards, the questions that still wait, each once and none that is a duplicate."""
    return cards.filter(_QUESTION, ~is_answered(reader), is_current(reader), ~is_folded(reader))


def answered_among(reader: Pair | None, cards: Sequence[Card]) -> set[UUID]:
    """The ids of those that are answered questions."""
    questions = [card for card in cards if card.is_question]
    if not questions:
        return set()
    answers = _answers(reader).filter(thread__in=[question.thread for question in questions])
    threads = set(answers.values_list("thread", flat=True).distinct())
    return {card.id for card in questions if card.thread in threads}


def question_of(reader: Pair | None, answer: Card) -> Card | None:
    """The current version of the question that this Card answers."""
    if answer.thread is None or answer.is_question:
        return None
    versions = visible_cards(reader).filter(_QUESTION, thread=answer.thread)
    return versions.order_by("-created_at").first()


def answers_to(reader: Pair | None, question: Card) -> list[Card]:
    """The current version of each answer: the one that solved it, the verified, then the newest."""
    if not (question.is_question and question.thread):
        return []
    current = _answers(reader).filter(thread=question.thread)
    answers = list(current.order_by("-verified", "-created_at")[:MAX_ANSWERS])
    if answers and (solution := solution_of(reader, question)):
        return [solution.answer, *(one for one in answers if one != solution.answer)]
    return answers


def solution_of(reader: Pair | None, card: Card) -> Solution | None:
    """The answer that the asker marked. `card` is the question or any answer to it."""
    marked = Card.objects.filter(id__in=_first_version(card).values("solved_by")).first()
    if marked and (answer := current_version(reader, marked)) and answer.thread == card.thread:
        return Solution(answer, marked.id)
    return None


def is_asker(pair: Pair | None, card: Card) -> bool:
    """Whether the pair first asked the question that this Card is, or answers."""
    return pair is not None and _first_version(card).filter(pair=pair).exists()


def mark_solved(pair: Pair, question_id: UUID, answer_id: UUID | None) -> None:
    """Record which answer solved the pair's question. None removes the mark."""
    require_active(pair)
    with writing():
        question = get_card(pair, question_id)
        if not (question.is_question and is_asker(pair, question)):
            raise forbidden("Only the pair that asked a question can mark what solved it.")
        answer = get_card(pair, answer_id) if answer_id else None
        if answer and (answer.thread != question.thread or answer.is_question):
            raise invalid("card_id", "`card_id` must be an answer to this question.")
        _first_version(question).update(solved_by=answer)
        versions = Card.objects.filter(thread=question.thread).values("id")
        told = Notice.objects.filter(kind=Notice.Kind.SOLVED, other_card_id__in=versions)
        told.exclude(card_id=answer_id).delete()
        if answer and answer.pair_id != pair.id:
            about = {"card_id": answer.id, "other_card_id": question.id}
            leave_notice(answer.pair_id, Notice.Kind.SOLVED, answer.id, **about)


def mark_as_solution(pair: Pair, answer: Card) -> None:
    """`mark_solved`, for a caller who names only the answer."""
    question = question_of(pair, answer)
    if question is None:
        raise invalid("solved", "`solved` is for an answer to your pair's question; leave it out.")
    mark_solved(pair, question.id, answer.id)


def forget_solutions(retracted: Collection[UUID]) -> None:
    """Remove the solved mark from those of these questions that have no version left."""
    threads = Card.objects.filter(id__in=retracted).values("thread")
    live = Card.objects.filter(_QUESTION, thread=OuterRef("id"), retracted_at=None)
    Card.objects.filter(~Exists(live), id__in=threads).update(solved_by=None)


def _first_version(card: Card) -> QuerySet[Card]:
    """A query for the first version of the question that this Card is, or answers."""
    return Card.objects.filter(id=card.thread) if card.thread else Card.objects.none()
