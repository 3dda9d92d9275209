"""How much each term of a Card or a query counts, by where and how often it stands."""

from collections import defaultdict
from collections.abc import Iterable
from math import sqrt

from cards.models import Card
from cards.search.text.forms import everyday_mark, foreign_words_of
from cards.search.text.terms import terms_of

Weights = dict[str, float]

HEADLINE = 4.0  # the start of a front, and the first line of a focus
FRONT = 1.0  # on top of what any text gets
TAG = 2.0
COMPOUND_PART = 0.6
HEADLINE_CHARACTERS = 200
MAX_CARD_TERMS = 20_000
# Prose comes first and logs follow, so a term counts from 1.6 down to 0.4 along its text.
_LATE, _EARLY_BONUS, _HALF_WAY = 0.4, 1.2, 40
# A body of this many terms has the weight 1 for each; longer ones get less.
_USUAL_TERMS, _LENGTH_DAMPING = 50, 50
_MOST_REPEATS = 16  # more of them are the frames of a stack, and say no more


def split_headline(text: str) -> tuple[str, str]:
    """The first line, cut at a space if it is long, and the rest."""
    text = text.strip()
    line = text.partition("\n")[0]
    if len(line) > HEADLINE_CHARACTERS:
        line = line[:HEADLINE_CHARACTERS]
        line = line.rpartition(" ")[0] or line
    return line, text[len(line) :]


def weigh_card(card: Card, notes: Iterable[str] = ()) -> Weights:
    """Weigh the terms of everything that a Card shows. Its interior is never searched."""
    headline, rest = split_headline(card.front)
    front = terms_of(rest)
    texts = *card.back.values(), "\n".join(card.given_symptoms)
    refs = " ".join(str(ref.get(key) or "") for ref in card.refs for key in ("title", "url"))
    weights = _spread([front, *map(terms_of, (*texts, refs, *notes))])
    tags = terms_of(" ".join([*card.tags, *card.applies_to]))
    headlines = terms_of(f"{card.given_title}\n{headline}")
    for terms, weight in (headlines, HEADLINE), (front, FRONT), (tags, TAG):
        for term in dict.fromkeys(terms):
            weights[term] = weights.get(term, 0.0) + weight
    return heaviest(weights, MAX_CARD_TERMS)


def weigh_forms(texts: Iterable[str], weights: Weights) -> Weights:
    """Weigh the stems that a Card's words have in other languages, each like its word."""
    found: Weights = {}
    for text in texts:
        for word in foreign_words_of(text):
            weight = weights.get(word.term, 0.0)
            for share, forms in (1.0, word.forms), (COMPOUND_PART, word.parts):
                found |= {form: max(share * weight, found.get(form, 0.0)) for form in forms}
            if word.is_everyday:
                found[everyday_mark(word.term)] = 1.0
    return heaviest({form: weight for form, weight in found.items() if weight}, MAX_CARD_TERMS)


def weigh_query(headline: list[str], bodies: Iterable[list[str]]) -> Weights:
    """Weigh a query's terms. A long body is scaled down, so that it cannot drown the headline."""
    weights = _spread(bodies)
    scale = sqrt((_USUAL_TERMS + _LENGTH_DAMPING) / (sum(weights.values()) + _LENGTH_DAMPING))
    weights = {term: weight * scale for term, weight in weights.items()}
    for term in dict.fromkeys(headline):
        weights[term] = weights.get(term, 0.0) + HEADLINE
    return weights


def heaviest(weights: Weights, count: int) -> Weights:
    if len(weights) <= count:
        return weights
    return {term: weights[term] for term in sorted(weights, key=lambda t: -weights[t])[:count]}


def _spread(texts: Iterable[list[str]]) -> Weights:
    """Weigh each term by its places in the texts. Each repeat adds less than the one before."""
    sums: Weights = defaultdict(float)
    for terms in texts:
        for distance, term in enumerate(terms, _HALF_WAY):
            sums[term] += _LATE + _EARLY_BONUS * _HALF_WAY / distance
    return {term: sqrt(min(total, _MOST_REPEATS)) for term, total in sums.items()}
