"""Questions and their answers. An answer to any version of a question answers all of them."""

from collections.abc import Collection, Sequence
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet

from cards.access import get_card, visible_cards
from cards.models import Card, CardType
from cards.versions import current_cards, current_version, is_current
from core.db import writing
from pairgora_common.errors import forbidden, invalid
from pairs.accounts import require_active
from pairs.models import Notice, Pair
from pairs.notices import leave_notice

MAX_ANSWERS = 50
_QUESTION = Q(card_type=CardType.OPEN_QUESTION)


def is_answered(reader: Pair | None) -> Q:
    """The condition for a query of Cards: a question with an answer that the reader may see."""
    answers = visible_cards(reader).filter(~_QUESTION, thread=OuterRef("thread"))
    return _QUESTION & Q(Exists(answers))


def unanswered(reader: Pair | None, cards: QuerySet[Card]) -> QuerySet[Card]:
    """Of these Cards, the questions that still wait, each in its newest version only."""
    return cards.filter(_QUESTION, ~is_answered(reader), is_current(reader))


def answered_among(reader: Pair | None, cards: Sequence[Card]) -> set[UUID]:
    """The ids of those that are answered questions."""
    questions = [card for card in cards if card.is_question]
    if not questions:
        return set()
    answers = visible_cards(reader).filter(~_QUESTION, thread__in=[q.thread for q in questions])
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
    current = current_cards(reader).filter(~_QUESTION, thread=question.thread)
    answers = list(current.order_by("-verified", "-created_at")[:MAX_ANSWERS])
    solution = solution_of(reader, question) if answers else None
    return [solution, *(one for one in answers if one != solution)] if solution else answers


def solution_of(reader: Pair | None, card: Card) -> Card | None:
    """The current version of the answer that the asker marked. `card` is any of the thread."""
    marked = Card.objects.filter(id__in=_first_version(card).values("solved_by")).first()
    answer = marked and current_version(reader, marked)
    return answer if answer and answer.thread == card.thread else None


def is_asker(pair: Pair | None, card: Card) -> bool:
    """Whether the pair first asked the question that this Card is, or answers."""
    return pair is not None and _first_version(card).filter(pair=pair).exists()


def mark_solved(pair: Pair, question_id: UUID, answer_id: UUID | None) -> None:
    """The asker says which answer solved its question, or with None that none has."""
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
    """A question stays solved for as long as any version of it stands."""
    threads = Card.objects.filter(id__in=retracted).values("thread")
    standing = Card.objects.filter(_QUESTION, thread=OuterRef("id"), retracted_at=None)
    Card.objects.filter(~Exists(standing), id__in=threads).update(solved_by=None)


def _first_version(card: Card) -> QuerySet[Card]:
    return Card.objects.filter(id=card.thread) if card.thread else Card.objects.none()
