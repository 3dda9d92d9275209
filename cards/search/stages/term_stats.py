"""What a query's terms are worth among the Cards that one reader may see."""

from collections.abc import Iterable, Sequence
from itertools import accumulate, chain, repeat

import numpy as np

from cards.search.engines.corpus import Corpus, idf
from cards.search.engines.entries import Floats, IndexEntry, Occurrences, hashes_of
from cards.search.stages import typos
from cards.search.stages.parse_query import ParsedQuery
from cards.search.text.forms import Word, everyday_mark, foreign_words_of
from cards.search.text.terms import is_unspaced, terms_of
from cards.search.text.vocabulary import FUNCTION_WORD, maturity, substance
from cards.search.text.weights import Weights

SEARCH_TERMS = 24  # the heaviest terms of a query find the candidates; all terms score them
# On a large site fewer terms are searched for, so that at most about so many entries hold them.
MAX_WALKED, _FEWEST_SEARCH_TERMS = 150_000, 4
OTHER_FORM = 0.8  # what a word counts in another form than the one that was asked for
# In a script without spaces, a pair of letters that no Card holds mostly spans two words.
UNKNOWN_PAIR = 0.3
# Rarity is smoothed as if the site had so many more Cards, none of which holds the term.
UNSEEN_CARDS = 50
_MAX_COMPOUNDS = 3
_MAX_PASSAGE_TERMS = 10_000


class TermStats:
    """The terms of a query, and what each is worth.

    Each term has a column: its place in `terms` and in every array here. `evidence` says how much
    holding a term proves. `focus`, `context` and `boosts` are the weights of the terms in BM25.
    """

    def __init__(self, corpus: Corpus, parsed: ParsedQuery) -> None:
        self.size = corpus.size
        self._last_table: tuple[Sequence[IndexEntry], Floats] = [], np.zeros(0)
        focus = dict(parsed.focus)
        asked = list(dict.fromkeys(chain(focus, parsed.context, parsed.boosts)))
        words = [w for w in parsed.foreign_words if w.term in focus or w.term in parsed.context]
        found = _count(corpus, chain(asked, *map(_lookups, words)))
        forms = {word.term: [one for one in word.forms if found[one]] for word in words}
        everyday = {word.term for word in words if _is_everyday(word, found)}

        unknown = {t for t in focus if not (found[t] or forms.get(t) or t in everyday)}
        corrected = _corrections(corpus, parsed.typed, unknown)
        certainty = {g.term: g.certainty for g in chain(*corrected.values()) if g.term not in focus}
        for typed, guesses in corrected.items():
            weight = focus.pop(typed)
            focus |= {g.term: focus.get(g.term, 0.0) + g.certainty * weight for g in guesses}
        found |= _count(corpus, certainty)

        self.terms = list(dict.fromkeys([*asked, *certainty]))
        self._columns = {term: [column] for column, term in enumerate(self.terms)}
        self._columns |= {t: [self._columns[g.term][0] for g in corrected[t]] for t in corrected}
        self._forms = {form: self._columns[term][0] for term in forms for form in forms[term]}
        self._form_counts = {form: found[form] for form in self._forms}
        self.counts = np.array([found[term] for term in self.terms])
        for form, column in self._forms.items():
            self.counts[column] = max(self.counts[column], found[form])
        self.certainty = np.array([certainty.get(term, 1.0) for term in self.terms])
        self.substances = np.array(
            [FUNCTION_WORD if term in everyday else substance(term) for term in self.terms]
        )
        is_no_word = [at for at in np.flatnonzero(self.counts == 0) if is_unspaced(self.terms[at])]
        # From 1 for a term that no Card holds, down to 0 for one that all of very many hold.
        cards = self.size + UNSEEN_CARDS
        rarity = np.log(cards / (self.counts + 1)) / np.log(cards)
        self.evidence: Floats = self.substances * rarity ** maturity(self.size)
        worth = idf(self.counts, self.size) * self.substances ** (1 - maturity(self.size))
        worth[is_no_word] *= UNKNOWN_PAIR
        self.worth: Floats = worth  # of each term in BM25, before its weight in the query
        self.focus, self.context, self.boosts = (
            np.fromiter(map(part.get, self.terms, repeat(0.0)), float) * worth
            if part
            else worth * 0
            for part in (focus, parsed.context, parsed.boosts)
        )

    def search_terms(self, weights: Floats) -> Weights:
        """Choose the heaviest terms that some Card holds, to fetch candidates with."""
        weights = weights * (self.counts > 0)
        order = (-weights).argsort(kind="stable")
        if not (best := order[: min(np.count_nonzero(weights), SEARCH_TERMS)].tolist()):
            return {}
        walked = self.counts[best].cumsum()
        best = best[: max(int(walked.searchsorted(MAX_WALKED)), _FEWEST_SEARCH_TERMS)]
        commonest_last = sorted(self._forms, key=self._form_counts.__getitem__)
        form_of = {self._forms[form]: form for form in commonest_last}
        names = [(self.terms[at], at) for at in best]
        names += [(form_of[at], at) for at in best if at in form_of]
        return {name: float(weights[at]) for name, at in names}

    def table(self, entries: Sequence[IndexEntry]) -> Floats:
        """Return each term's weight in each entry, in whichever of its forms weighs most."""
        earlier, table = self._last_table
        if not earlier or entries[: len(earlier)] != earlier:
            table = self._weights_in(entries)
        elif more := entries[len(earlier) :]:
            table = np.concatenate([table, self._weights_in(more)])
        self._last_table = entries[:], table
        return table

    def _weights_in(self, entries: Sequence[IndexEntry]) -> Floats:
        table = Occurrences(entries, hashes_of([*self.terms, *self._forms])).table()
        for at, column in enumerate(self._forms.values(), len(self.terms)):
            table[:, column] = np.maximum(table[:, column], OTHER_FORM * table[:, at])
        return table[:, : len(self.terms)]

    def columns(self, terms: Iterable[str]) -> list[int]:
        return sorted({*chain.from_iterable(filter(None, map(self._columns.get, terms)))})

    def sum_by_passage(self, table: Floats, texts: Iterable[list[str]]) -> Floats:
        """Add up each row of `table` over the distinct terms of each distinct text."""
        passages = self._passages(texts)
        if not passages:
            return np.zeros((len(table), 0))
        columns = np.fromiter(chain.from_iterable(passages), np.intp)
        starts = [0, *accumulate(map(len, passages[:-1]))]
        return np.add.reduceat(table[:, columns], starts, axis=1)

    def _passages(self, texts: Iterable[list[str]]) -> list[list[int]]:
        """The distinct texts, each as the columns of its distinct terms."""
        passages, room = [], _MAX_PASSAGE_TERMS
        for passage in map(self.columns, dict.fromkeys(map(tuple, texts))):
            room -= len(passage)
            if room < 0:
                break
            if passage:
                passages.append(passage)
        return passages


def _count(corpus: Corpus, terms: Iterable[str]) -> dict[str, float]:
    distinct = list(dict.fromkeys(terms))
    return dict(zip(distinct, corpus.count(distinct).tolist(), strict=True)) if distinct else {}


def _lookups(word: Word) -> tuple[str, ...]:
    return (*word.forms, everyday_mark(word.term)) if word.may_be_everyday else word.forms


def _is_everyday(word: Word, found: dict[str, float]) -> bool:
    """Say whether a word is a stop word here.

    `pod` is one in Polish. If the query's language is unclear, most Cards' use of the word decides.
    """
    if word.is_everyday or not word.may_be_everyday:
        return word.is_everyday
    return found[everyday_mark(word.term)] >= found[word.term] / 2


def _corrections(corpus: Corpus, typed: str, unknown: set[str]) -> dict[str, list[typos.Guess]]:
    """Map unknown words to the known terms that they may stand for, as typos or compounds."""
    if unknown.isdisjoint(terms_of(typed)):
        return {}
    corrected = {term: [guess] for term, guess in typos.correct(corpus, typed, unknown).items()}
    return corrected | _split_compounds(corpus, typed, unknown - corrected.keys())


def _split_compounds(corpus: Corpus, text: str, unknown: set[str]) -> dict[str, list[typos.Guess]]:
    """Split unknown words such as Datenbankverbindung into two known ones."""
    compounds = [word for word in foreign_words_of(text) if word.term in unknown and word.parts]
    splits = {}
    for word in compounds[:_MAX_COMPOUNDS]:
        known = _count(corpus, word.parts)
        # Up to two letters may link the parts, or be lost to the first one's stem.
        halves = (
            (form[:cut], f"~{form[cut + link :]}")
            for form in word.forms
            for cut in range(len(form))
            for link in range(3)
        )
        fitting = [two for two in halves if all(map(known.get, two))]
        if fitting:
            parts = max(fitting, key=lambda two: min(map(len, two)))
            splits[word.term] = [typos.Guess(part, typos.CERTAINTY_IF_LONG) for part in parts]
    return splits
