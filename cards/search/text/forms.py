"""Word forms and everyday words of languages other than English.

Nobody says what language a text is in. Its everyday words tell, and a text that is too short for
that is stemmed in every language of its script. A query's word finds a Card's if they share a form.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

import stopwordsiso

from cards.search.text.terms import MAX_TERM, is_unspaced, stemmer_of, terms_of, without_accents
from cards.search.text.vocabulary import ENGLISH_GRAMMAR

# Snowball's languages by script, with the code of their list of everyday words.
_SCRIPTS = {
    "LATIN": {
        "basque": "eu",
        "catalan": "ca",
        "czech": "cs",
        "danish": "da",
        "dutch": "nl",
        "esperanto": "eo",
        "estonian": "et",
        "finnish": "fi",
        "french": "fr",
        "german": "de",
        "hungarian": "hu",
        "indonesian": "id",
        "irish": "ga",
        "italian": "it",
        "polish": "pl",
        "lithuanian": "lt",
        "norwegian": "no",
        "portuguese": "pt",
        "romanian": "ro",
        "serbian": "hr",
        "sesotho": "st",
        "spanish": "es",
        "swedish": "sv",
        "turkish": "tr",
    },
    "CYRILLIC": {"russian": "ru", "serbian": "bg"},
    "ARABIC": {"arabic": "ar", "persian": "fa"},
    "DEVANAGARI": {"hindi": "hi", "nepali": "mr"},
    "GREEK": {"greek": "el"},
    "ARMENIAN": {"armenian": "hy"},
    "HEBREW": {"yiddish": "he"},
    "TAMIL": {"tamil": ""},
}
_COMPOUNDING = frozenset(
    ("danish", "dutch", "estonian", "finnish", "german", "hungarian", "norwegian", "swedish")
)
MIN_STEM = 3
MIN_PART = 4  # letters of one part of a compound
_LONG_COMPOUND = 12  # in a text of no known language, shorter words are not split
_WORDS_TO_DETECT = 2  # different everyday words that show a language
_UNDETECTED_WORDS = 60  # of a text that shows none, this many get the forms of every language
_SPELLED_OUT = str.maketrans({"ä": "ae", "ö": "oe", "ü": "ue", "å": "aa", "ø": "oe", "æ": "ae"})
_WORD = re.compile(
    r"(?<![\w.])(?:[^\W\d_]|[\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0971-\u0dff])++"
)
_ASCII_WORD = re.compile(r"(?<![a-z0-9_.])[a-z]+")  # the same, at a third of the cost


def _everyday_words() -> dict[str, frozenset[str]]:
    """Map each everyday word to the languages that have it."""
    # Thousands of words have the same few sets of languages, so sharing those saves megabytes.
    shared: Callable[[tuple[str, ...]], frozenset[str]] = cache(frozenset)
    languages: dict[str, frozenset[str]] = {}
    for script in _SCRIPTS.values():
        for language, code in script.items():
            for word in stopwordsiso.stopwords(code):
                if len(word) > 1:
                    languages[word] = shared((language, *languages.get(word, ())))
    return languages


_EVERYDAY = _everyday_words()
_ONLY_ENGLISH = frozenset(word for word in ENGLISH_GRAMMAR - _EVERYDAY.keys() if len(word) > 1)


class Word(NamedTuple):
    term: str
    forms: tuple[str, ...]
    parts: tuple[str, ...]  # forms of the words that it may be made of
    is_everyday: bool  # in the language of its text
    may_be_everyday: bool  # in some language


def foreign_words_of(text: str) -> list[Word]:
    """The different words of a text that may be in another language than English."""
    lower = text.lower()
    if not lower.isascii():  # in pieces, as normalising is quadratic in a run of accents
        pieces = (lower[at : at + 1000] for at in range(0, len(lower), 1000))
        lower = "".join(unicodedata.normalize("NFC", piece) for piece in pieces)
    pattern = _ASCII_WORD if lower.isascii() else _WORD
    spellings = dict.fromkeys(pattern.findall(lower.replace("i\u0307", "i")))
    english = len(_ONLY_ENGLISH & spellings.keys())
    foreign = (spellings.keys() & _EVERYDAY.keys()) - ENGLISH_GRAMMAR
    votes = Counter(language for word in foreign for language in _EVERYDAY[word])
    needed = max(_WORDS_TO_DETECT, english / 2, 0.6 * max(votes.values(), default=0))
    languages = frozenset(language for language, count in votes.items() if count >= needed)
    if english and not languages and lower.isascii():
        return []
    undetected = 0 if english else _UNDETECTED_WORDS
    # A few short words can point to the wrong language, so a short text gets them all.
    is_short = len(spellings) <= undetected // 4
    words = (
        _word(spelling, languages, is_short or not languages)
        for place, spelling in enumerate(spellings)
        if len(spelling) <= MAX_TERM and (languages or place < undetected or not spelling.isascii())
    )
    return [word for word in words if word]


def everyday_mark(term: str) -> str:
    """Return the term that is indexed for a Card in whose language this word is a stop word."""
    return f"!{term}"


@lru_cache(maxsize=20_000)
def _word(spelling: str, detected: frozenset[str], in_any_language: bool) -> Word | None:
    script = _SCRIPTS.get(unicodedata.name(spelling[0], "").partition(" ")[0])
    if not script or is_unspaced(spelling[-1]):
        return None
    if not (terms := terms_of(spelling)):
        return None
    everyday_in = _EVERYDAY.get(spelling, frozenset())
    is_latin = script is _SCRIPTS["LATIN"]
    if not everyday_in.isdisjoint(detected) or (everyday_in and not is_latin):
        return Word(terms[0], (), (), True, True)
    languages = script.keys() if in_any_language or not is_latin else detected & script.keys()
    variants = {spelling, without_accents(spelling), spelling.translate(_SPELLED_OUT)}
    if is_latin and len(spelling) <= MIN_STEM:
        return Word(terms[0], (), (), False, bool(everyday_in))
    by_language = {
        one: set(map(without_accents, stemmer_of(one).stemWords(variants))) for one in languages
    }
    stems = set().union(*by_language.values())
    # Stemmers leave a linking letter here and there: sürücüsü becomes sürücüs, sürücüler sürücü.
    if detected or not spelling.isascii():
        stems |= {stem[:-1] for stem in stems if len(stem) > MIN_PART + 1}
    parts: set[str] = set()
    if detected & _COMPOUNDING or len(spelling) >= _LONG_COMPOUND:
        for stem in set().union(*(by_language[one] for one in _COMPOUNDING & by_language.keys())):
            cuts = range(MIN_PART, len(stem) - MIN_PART + 1)
            parts.update(stem[:cut] for cut in cuts)
            parts.update(stem[cut:] for cut in cuts)
    shortest = MIN_PART if is_latin and not detected else MIN_STEM
    forms = tuple(sorted(f"~{stem}" for stem in stems if len(stem) >= shortest))
    return Word(terms[0], forms, tuple(f"~{part}" for part in parts), False, bool(everyday_in))
