"""Bringing a new public question to the pairs whose Cards match it."""

from contextlib import suppress

from cards.access import visible_cards
from cards.models import Card, CardType, UnsentQuestion
from cards.search import Query, check_index, find, matching_spans
from core.db import writing
from core.jobs import Job
from pairgora_common.errors import Refusal
from pairs.models import Notice
from pairs.notices import leave_notice

MAX_PAIRS_ASKED = 5
_CARDS_WEIGHED = 200  # so that one pair with many Cards on the subject does not hide the others
_SIGNS_OF_A_SUBJECT = 2
_KNOWLEDGE = [kind.value for kind in CardType if kind != CardType.OPEN_QUESTION]


def queue_question(card: Card) -> None:
    """Queue a new public question for `send_question`. Call in the write that publishes it.

    A revision of a question is not sent again.
    """
    if card.is_question and not card.flagged:
        versions = Card.objects.filter(thread=card.thread, card_type=CardType.OPEN_QUESTION)
        if not versions.exclude(id=card.id).exclude(published_at=None).exists():
            UnsentQuestion.objects.get_or_create(card=card)


def send_question(card: Card) -> None:
    """Tell the pairs with the closest Cards of a queued question.

    It searches, so call it after the write. While search is down, `JOB` sends the question later.
    """
    if card.is_question and UnsentQuestion.objects.filter(card=card).exists():
        with suppress(Refusal):
            check_index()
            _send(card)


def _send(question: Card) -> None:
    still_public = visible_cards(None).filter(id=question.id).exists()
    matches = _closest_of_each_pair(question) if still_public else []
    with writing():
        if UnsentQuestion.objects.filter(card=question).delete()[0]:
            for card in matches:
                about = {"card_id": question.id, "other_card_id": card.id}
                leave_notice(card.pair_id, Notice.Kind.QUESTION, question.id, **about)


def _closest_of_each_pair(question: Card) -> list[Card]:
    seeking = question.form_fields.get("seeking", "")
    query = Query(
        "\n".join([question.given_title, question.front, seeking, *question.given_symptoms]),
        boost_tags=question.tags,
        card_types=_KNOWLEDGE,
        limit=_CARDS_WEIGHED,
    )
    closest: dict[object, Card] = {}
    for result in find(None, query):
        pair = result.card.pair
        has_inbox = pair.is_active and not (pair.is_guest or pair.is_example)
        is_new = pair.id != question.pair_id and pair.id not in closest
        if has_inbox and is_new and (result.match != "weak" or _is_on_subject(result.card, query)):
            closest[pair.id] = result.card
    return list(closest.values())[:MAX_PAIRS_ASKED]


def _is_on_subject(card: Card, query: Query) -> bool:
    """Say whether a Card shares the question's subject, even if it is on another problem."""
    subject = " ".join([card.title, *card.tags])
    words = {subject[start:end].casefold() for start, end in matching_spans(subject, query.focus)}
    shares_a_tag = not set(card.tags).isdisjoint(query.boost_tags)
    return len(words) + shares_a_tag >= _SIGNS_OF_A_SUBJECT


def _send_one() -> bool:
    unsent = UnsentQuestion.objects.select_related("card").first()
    if unsent:
        _send(unsent.card)
    return unsent is not None


JOB = Job("questions", _send_one, every=10, waiting=lambda: UnsentQuestion.objects.count())
