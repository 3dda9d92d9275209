"""A seek from start to end, for the tools and the website alike."""

import logging

from cards.models import Card
from cards.search.engines.change_log import IndexUnusable
from cards.search.engines.choice import current_engine
from cards.search.engines.corpus import Corpus
from cards.search.stages.judging import Result, judge, worth_loading
from cards.search.stages.loading import load
from cards.search.stages.parse_query import read
from cards.search.stages.query import Query
from cards.search.stages.rank_and_limit import cut
from cards.search.stages.retrieving import retrieve
from cards.search.stages.semantic import meaning_of
from pairgora_common.errors import Refusal, unavailable
from pairs.models import Pair

logger = logging.getLogger(__name__)

MAX_SIMILAR = 3
_COMPARED_CHARACTERS = 1500  # of a Card whose like is sought


def find(reader: Pair | None, query: Query) -> list[Result]:
    """The Cards most likely to help, best first; none if the query is from another field.

    Raises a 503 `Refusal` while the index cannot be read or repaired.
    """
    return _find(reader, query, wait=True, without=None)


def find_similar(reader: Pair | None, card: Card) -> list[Result]:
    """Up to three Cards that are strong or related results for this one's text.

    While search is down there are none, so that a store still succeeds.
    """
    text = "\n".join([card.front, *card.back.values()])[:_COMPARED_CHARACTERS]
    query = Query(text, limit=MAX_SIMILAR, min_match="related")
    try:
        results = _find(reader, query, wait=False, without=card.family.hex)
    except Refusal:
        return []
    return [result for result in results if result.card.id != card.id]


def _find(reader: Pair | None, query: Query, *, wait: bool, without: str | None) -> list[Result]:
    if query.scope == "own" and not (reader or query.own_pair):
        return []
    wanted, first = query.filter_for(reader), query.first_label(reader)
    reading = read(query)
    sense = meaning_of(reading) if wait else None  # a store does not wait for the model either
    try:
        corpus = Corpus(current_engine().view(wait=wait), reader)
        found = retrieve(corpus, query, reading, sense, wanted=wanted, first=first, without=without)
    except (OSError, IndexUnusable) as error:
        logger.warning("Search is unavailable: %r", error)
        raise unavailable("Search") from error
    loaded = load(reader, query, wanted, worth_loading(query, found))
    return cut(query, first, judge(query, reading, found, loaded))
