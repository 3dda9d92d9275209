"""Turning text into the terms that Cards and queries are matched on, in linear time."""

import re
import threading
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from itertools import chain

import Stemmer

MAX_TERM = 64

# Scripts that are written without spaces, or that attach particles to their words.
_HAN = "\u3005\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_KANA = "\u3041-\u3096\u30a1-\u30fa\u30fc"
_HANGUL = "\uac00-\ud7a3"
_SOUTHEAST_ASIAN = "\u0e01-\u0e4e\u0e81-\u0ecd\u1000-\u103f\u1780-\u17d3"
_UNSPACED = re.compile(f"([{_HAN}{_KANA}{_HANGUL}{_SOUTHEAST_ASIAN}]+)")
# Characters that can be a word alone: any ideograph, and a Korean word's first syllable.
_WORD_CHARACTER = re.compile(f"[{_HAN}]|^[{_HANGUL}]")

# Latin, Greek, Cyrillic, Hebrew and Arabic accents; soft hyphens, joiners, variation selectors.
_ACCENTS = re.compile(
    "[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u0640\u064b-\u065f\xad\u200c\u200d\ufe00-\ufe0f]+"
)
_PLAIN_LETTERS = str.maketrans("øØłŁđĐıʼ’‐", "oOlLdDi''-")
# Unicode normalisation is quadratic in a run of combining marks, so it gets short pieces.
_PIECE = re.compile(r".{1,200}\S{0,200}", re.DOTALL)

LETTER = r"[\w\u0900-\u0963\u0966-\u0dff]"  # \w lacks the vowel signs of Indic scripts
_NAME = rf"{LETTER}{{1,{MAX_TERM}}}+"
# A word, or a few joined as in node.js, pre-commit, std::vector and won't; then c++ and c#.
_WORD = re.compile(rf"{_NAME}(?:(?:[.'-]|::){_NAME}){{0,7}}+(?:(?:\+\+|#)(?![A-Za-z+#]))?")
_JOINT = re.compile(r"[.:-]+")
_APOSTROPHE = re.compile(r"'[sS]\b|'(?=(?i:t|re|ve|ll|d|m)\b)")
_VERSION = re.compile(r"(?:\b[vV])?(\d++(?:\.\d+)+)")
_HUMP = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z][a-zA-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_CODE = re.compile(r"([a-z]+)(\d+)|(\d+)([a-z]{2,})")
_SMALL_PREFIX = re.compile(r"[a-z][A-Z]+\d*")  # iOS, gRPC

_thread = threading.local()  # a stemmer must not be shared


def terms_of(text: str) -> list[str]:
    """Every term of the text, in order and with repeats. A term holds no white space."""
    words = _WORD.findall(text) if text.isascii() else _words(text)
    return list(chain.from_iterable(map(_terms_of_word, words)))


def spellings_of(text: str) -> list[str]:
    """The words and names of the text as they were typed: folded, but not stemmed."""
    return list(chain.from_iterable(map(_spellings, _WORD.findall(without_accents(text)))))


def words_at(text: str) -> Iterator[tuple[int, int]]:
    """Where each word of the text starts and ends. In a run without spaces, each two letters."""
    for word in _WORD.finditer(text):
        at = word.start()
        for position, run in enumerate(_UNSPACED.split(word[0])):
            if position % 2 and len(run) > 1:
                yield from ((start, start + 2) for start in range(at, at + len(run) - 1))
            elif run:
                yield at, at + len(run)
            at += len(run)


def stem(spellings: list[str]) -> list[str]:
    stems = zip(spellings, stemmer_of("english").stemWords(spellings), strict=True)
    # Short words stay whole, or iOS would be IO.
    return [word if len(word) < 4 else stemmed for word, stemmed in stems]


def stemmer_of(language: str) -> Stemmer.Stemmer:
    if not hasattr(_thread, language):
        setattr(_thread, language, Stemmer.Stemmer(language, 0))
    return getattr(_thread, language)


def is_unspaced(term: str) -> bool:
    """Whether the term is one or two characters out of a run, and so not always a word."""
    return _UNSPACED.match(term) is not None


def without_accents(text: str) -> str:
    """Drop accents and width. Case stays, because it marks the parts of a name."""
    if text.isascii():
        return text
    pieces = (
        _ACCENTS.sub("", unicodedata.normalize("NFKD", piece)) for piece in _PIECE.findall(text)
    )
    folded = "".join(unicodedata.normalize("NFC", piece) for piece in pieces)
    return folded.translate(_PLAIN_LETTERS)


def _words(text: str) -> Iterator[str]:
    for position, run in enumerate(_UNSPACED.split(without_accents(text))):
        if position % 2 == 0:
            yield from _WORD.findall(run)
        elif len(run) == 1:
            yield run
        else:
            yield from (run[start : start + 2] for start in range(len(run) - 1))
            yield from _WORD_CHARACTER.findall(run)


@lru_cache(maxsize=30_000)
def _terms_of_word(word: str) -> tuple[str, ...]:
    return (word,) if is_unspaced(word) else tuple(stem(_spellings(word)))


def _spellings(word: str) -> list[str]:
    """A word whole and in its parts.

    The whole drops its joints, so that node.js, NodeJS and nodejs share a term.
    """
    if word.isalpha() and word.islower():
        return [word.casefold()]
    word = _APOSTROPHE.sub("", word).replace("'", "-")
    if word.endswith(("++", "#")):
        *others, language = _JOINT.split(word)
        return [*chain.from_iterable(map(_spellings, others)), language.casefold()]
    if version := _VERSION.search(word):
        before, after = word[: version.start()], word[version.end() :]
        series = ".".join(version[1].split(".")[:2])  # 3.12 finds 3.12.1
        numbers = dict.fromkeys([version[1][:MAX_TERM], series[:MAX_TERM]])
        return [*_spellings(before), *numbers, *_spellings(after)]
    found = []
    names = [name for name in _JOINT.split(word) if name]
    if len(names) > 1:
        found.append("".join(names).replace("_", "").casefold())
    for name in names:
        found.extend(_parts(name))
    return [spelling for spelling in found if 0 < len(spelling) <= MAX_TERM]


def _parts(name: str) -> list[str]:
    """snake_case, CamelCase and codes such as TS2345: the whole, then the parts."""
    parts = [name] if _SMALL_PREFIX.fullmatch(name) else _HUMP.split(name)
    parts = [part.casefold() for part in parts if part]
    found = ["".join(parts)] if len(parts) > 1 else []
    for part in parts:
        found.append(part)
        if code := _CODE.fullmatch(part):
            found.extend(filter(None, code.groups()))
    return found
