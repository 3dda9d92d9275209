"""A seek from start to end, for the tools and the website alike."""

import logging
from collections.abc import Sequence
from dataclasses import replace

from cards.models import Card, CardSymptom, SymptomSource
from cards.recognition import recognise, recognised_cards
from cards.search.engines.change_log import IndexUnusable
from cards.search.engines.choice import current_engine
from cards.search.engines.corpus import Corpus
from cards.search.stages.judging import Result, judge, worth_loading
from cards.search.stages.loading import load
from cards.search.stages.parse_query import ParsedQuery, parse_query
from cards.search.stages.query import STRENGTH, Query
from cards.search.stages.rank_and_limit import rank_and_limit
from cards.search.stages.retrieving import Recognition, retrieve
from cards.search.stages.semantic import embed_focus
from cards.symptoms import own_symptoms, work_out_symptoms
from pairgora_common.errors import Refusal, unavailable
from pairgora_common.symptoms import Output, Symptom
from pairs.models import Pair

logger = logging.getLogger(__name__)

MAX_SIMILAR = 3
SURE_WEIGHT = 8.0  # of a quoted symptom that counts even in passing
_COMPARED_CARDS = 10  # whose symptoms may hold a shorter one of the new Card
_COMPARED_CHARACTERS = 1500  # of a Card whose like is sought


def find(reader: Pair | None, query: Query) -> list[Result]:
    """Return the Cards most likely to help, best first; none if the query is from another field.

    Raises a 503 `Refusal` while the index cannot be read or repaired.
    """
    parsed = parse_query(query)
    rows = recognise(reader, parsed.output)
    return _run_stages(reader, query, parsed, rows, wait=True, without=None)


def find_similar(
    reader: Pair | None, card: Card, symptoms: Sequence[Symptom] | None = None
) -> list[Result]:
    """Return up to three Cards like this one, which may be unsaved. Give its `symptoms` if known.

    A Card is strong if the two share a symptom. While search is down there are none, so that a
    store still succeeds.
    """
    if symptoms is None:
        symptoms = work_out_symptoms(card.given_symptoms, card.front, card.form_fields)
    excerpts = [symptom.text for symptom in symptoms]
    text = "\n".join([card.given_title, card.front, *card.given_symptoms, *card.back.values()])
    query = Query(
        text[:_COMPARED_CHARACTERS],
        projects=[card.project] if card.project else [],
        limit=_COMPARED_CARDS if symptoms else MAX_SIMILAR,
        min_match="weak" if symptoms else "related",
    )
    rows = _named_rows([row for text in excerpts for row in recognise(reader, Output(text))])
    if not card.given_symptoms:
        symptoms = [symptom for symptom in symptoms if not _omits_names(symptom.text, excerpts)]
    try:
        results = _run_stages(
            reader, query, parse_query(query), rows, wait=False, without=card.family.hex
        )
    except Refusal:
        return []
    results = [result for result in results if result.card.id != card.id]
    theirs = own_symptoms([result.card.id for result in results]) if symptoms else {}
    results = [_compared(one, symptoms, theirs.get(one.card.id, [])) for one in results]
    similar = [result for result in results if result.match != "weak"]
    return sorted(similar, key=lambda result: -STRENGTH[result.match])[:MAX_SIMILAR]


def _named_rows(rows: list[CardSymptom]) -> list[CardSymptom]:
    """Leave out the quotes that their Card also has with its names, since those must agree here."""
    opened = [row for row in rows if row.source == SymptomSource.QUOTED and "…" in row.text]
    own = own_symptoms([row.card_id for row in opened]) if opened else {}
    unnamed = [row for row in opened if _omits_names(row.text, own.get(row.card_id, []))]
    return [row for row in rows if row not in unnamed]


def _omits_names(excerpt: str, excerpts: Sequence[str]) -> bool:
    """Say whether an excerpt is another of these one-line messages, with `…` for its names."""
    messages = (Output(other) for other in excerpts if other != excerpt and "\n" not in other)
    return "…" in excerpt and any(message.holds(Symptom(excerpt)) for message in messages)


def _compared(result: Result, ours: Sequence[Symptom], theirs: Sequence[str]) -> Result:
    """Adjust a similar Card's match by the two Cards' symptoms.

    Similar words alone do not make it strong, as the two may differ in one decisive name.
    """
    if result.by_symptom:
        return result
    if any(Output(excerpt).holds(symptom) for excerpt in theirs for symptom in ours):
        is_usable = result.applies != "no" and not result.card.is_question
        return replace(result, match="strong" if is_usable else "related", by_symptom=True)
    if result.match == "strong" and (ours or result.missing):
        return replace(result, match="related")
    return result


def _run_stages(
    reader: Pair | None,
    query: Query,
    parsed: ParsedQuery,
    symptoms: list[CardSymptom],
    *,
    wait: bool,
    without: str | None,
) -> list[Result]:
    """Retrieve, load, judge and rank. `without` is the key of a family to leave out.

    Unless `wait` is set, it waits neither for a repair of the index nor for the embedding model.
    """
    if query.scope == "own" and not (reader or query.own_pair):
        return []
    wanted, first = query.filter_for(reader), query.first_label(reader)
    vector = embed_focus(parsed) if wait else None
    recognised = _recognitions(reader, parsed, symptoms)
    try:
        corpus = Corpus(current_engine().view(wait=wait), reader)
        found = retrieve(
            corpus, query, parsed, vector, recognised, wanted=wanted, first=first, without=without
        )
    except (OSError, IndexUnusable) as error:
        logger.warning("Search is unavailable: %r", error)
        raise unavailable("Search") from error
    loaded = load(reader, query, wanted, worth_loading(query, parsed, found))
    return rank_and_limit(query, parsed, first, judge(query, parsed, found, loaded))


def _recognitions(
    reader: Pair | None, parsed: ParsedQuery, symptoms: list[CardSymptom]
) -> dict[str, Recognition]:
    """Rank the Cards that these symptoms lead to, by the keys of their entries.

    A written report also quotes commands, labels and code, which a Card may happen to quote too.
    So there a short symptom that no author chose needs the support of the other words.
    """
    cards = sure = recognised_cards(reader, symptoms)
    if symptoms and parsed.summary and parsed.has_details:
        chosen = [
            row
            for row in symptoms
            if row.source != SymptomSource.QUOTED or Symptom(row.text).weight >= SURE_WEIGHT
        ]
        sure = recognised_cards(reader, chosen)
    ranked = enumerate(reversed(cards), 1)
    return {card.id.hex: Recognition(rank, needs_support=card not in sure) for rank, card in ranked}
