"""Guessing the word that was meant, among the words of the Cards that the reader may see."""

from collections.abc import Collection
from string import ascii_lowercase
from typing import NamedTuple

from cards.search.engines.corpus import Corpus
from cards.search.text.terms import spellings_of, stem
from cards.search.text.vocabulary import substance

# Most shorter words are one typo away from another word.
MIN_LETTERS, MAX_LETTERS = 5, 40
MAX_CORRECTIONS = 3
# From here on a word has few neighbours, so a guess is likely right, even at the first letter.
LONG_WORD = 8
CERTAINTY, CERTAINTY_IF_LONG = 0.5, 0.9


class Guess(NamedTuple):
    term: str
    certainty: float


def correct(corpus: Corpus, text: str, unknown: Collection[str]) -> dict[str, Guess]:
    """Find a known term one typo away from each of the longest `unknown` words of the text."""
    words = [
        word
        for word in dict.fromkeys(spellings_of(text))
        if word.isalpha() and MIN_LETTERS <= len(word) <= MAX_LETTERS
    ]
    suspects = [
        (word, term)
        for word, term in zip(words, stem(words), strict=True)
        if term in unknown and substance(term) >= 1
    ]
    suspects.sort(key=lambda suspect: -len(suspect[0]))
    corrections = {}
    for word, term in suspects[:MAX_CORRECTIONS]:
        guesses = corpus.existing(sorted(set(stem(_slips(word)))))
        if found := [guess for guess in guesses if substance(guess) >= 1]:
            # A lone word can only have been meant to find something.
            is_likely = len(word) >= LONG_WORD or len(text.split()) == 1
            corrections[term] = Guess(found[0], CERTAINTY_IF_LONG if is_likely else CERTAINTY)
    return corrections


def _slips(word: str) -> list[str]:
    """The word with one letter dropped, swapped with the next, changed or added."""
    letters = set(word).union(ascii_lowercase)
    slips = [word + letter for letter in letters]
    slips.append(word[1] + word[0] + word[2:])
    for at in range(0 if len(word) >= LONG_WORD else 1, len(word)):
        before, here, after = word[:at], word[at], word[at + 1 :]
        slips += (before + after, before + after[:1] + here + after[1:])
        slips += (before + letter + after for letter in letters)
        slips += (before + letter + here + after for letter in letters)
    return [slip for slip in slips if len(slip) >= MIN_LETTERS]
