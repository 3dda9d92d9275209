"""Widening a quote from one incident, so that it fits the next.

An author who gives symptoms writes `…` for the names of their own. For a Card that only quotes
its failure, the rest of the Card shows which names those are.
"""

import re
from collections.abc import Iterator
from itertools import islice

from pairgora_common.symptoms.matching import Symptom
from pairgora_common.symptoms.weights import (
    IDENTIFIER_PATTERN,
    LEAST_TO_HINT,
    SPECIFIC,
    STANDS_ALONE,
)

_MAX_NAMES = 10  # that are tried in one excerpt, for each rule
# A name that the example only uses may be a library's, so more must be left without it.
_WITHOUT_USED_NAME = 3.5

_QUOTED = re.compile(r"""(?<!\w)['"`‘“]([^'"`‘’“”\n]{1,200})['"`’”](?!\w)""")
_PLACEHOLDER = re.compile(r"""(?<![^\s'"`(])(?:<[a-z][\w -]{0,30}>|\{\w*\}|%[sd]\b|X{1,3}\b)""")
_FILE = r"[\w-]+(?:\.[\w-]+)*\.[a-z]{1,5}(?![\w-]|\.\w)"
_FILE_NAME = re.compile(rf"(?<![\w.-]){_FILE}")
_FILE_AS_PLACE = re.compile(rf"(?<=[/\\]){_FILE}|(?<![\w.-]){_FILE}(?=[:(]\d)")
_PLACE_OF_ERROR = re.compile(rf"(?:[\w./\\-]*[/\\])?({_FILE})[:(][\d:,)]+ (?:- )?(?:fatal )?error")
_DEFINITION = re.compile(
    r"""\b(?:class|def|function|fn|func|struct|interface|enum|TABLE)\ (\w+)
    | (?<![\w.])(\w+)\ =\ """,
    re.VERBOSE,
)
_SEPARATOR = r",? (?:and|or) |, "
_ITEM = r"[`']?\w+(?:\.\w+)*(?:\(\))?[`']?"
_LIST = re.compile(rf"(?<![\w.]){_ITEM}(?:(?:{_SEPARATOR}){_ITEM})+")
_SENTENCE_END = re.compile(r"(?<=[^.]{2}[.?!])\s+(?=[A-Z])")
_CLAUSE_END = re.compile(r"[,;] | (?:-|when|after|because|while|since|and) ")


class Story:
    """What a Card says beside its quotes: its example, and its explanation of cause and cure."""

    def __init__(self, example: str, explanation: str) -> None:
        self._example, self._explanation = example, explanation

    def widen(self, excerpt: str) -> "list[str]":
        """Return the excerpt with `…` for the Card's own names, and any variants of it."""
        for name in self._example_names(excerpt):
            excerpt = self._left_open(excerpt, name, STANDS_ALONE)
        for name in _QUOTED.findall(excerpt)[:_MAX_NAMES]:
            if re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self._example):
                excerpt = self._left_open(excerpt, name, _WITHOUT_USED_NAME)
        if "\n" in excerpt:
            return [excerpt]
        excerpt = _without_advice(_PLACEHOLDER.sub("…", excerpt))
        if place := _PLACE_OF_ERROR.match(excerpt):
            excerpt = self._left_open(excerpt, place[1], LEAST_TO_HINT)
        for name in [] if "://" in excerpt else _FILE_AS_PLACE.findall(excerpt)[:_MAX_NAMES]:
            excerpt = self._left_open(excerpt, name, SPECIFIC)
        return [excerpt, *self._for_listed_names(excerpt)]

    def _example_names(self, excerpt: str) -> "list[str]":
        """Return what the example made up: its files, its definitions and its strings."""
        defined = {one or other for one, other in _DEFINITION.findall(self._example)}
        quoted = _QUOTED.findall(excerpt)
        names = [*quoted, *IDENTIFIER_PATTERN.findall(excerpt)]
        files_and_strings = [*_FILE_NAME.findall(excerpt), *(one for one in quoted if " " in one)]
        return [
            *(name for name in files_and_strings if name in self._example),
            *(name for name in names if name in defined),
        ][:_MAX_NAMES]

    def _left_open(self, excerpt: str, name: str, least_weight: float) -> str:
        """Put `…` for a name, unless the explanation speaks of it or too little would be left."""
        whole_name = re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])", re.IGNORECASE)
        if whole_name.search(self._explanation):
            return excerpt
        opened = whole_name.sub("…", excerpt)
        return opened if Symptom(opened).weight >= least_weight else excerpt

    def _for_listed_names(self, excerpt: str) -> "Iterator[str]":
        """Yield the excerpt for each name that the Card lists beside one that it quotes.

        "np.float, np.int and np.object were removed" makes the error for 'float' one for 'int' too.
        """
        for quoted in islice(_QUOTED.finditer(excerpt), _MAX_NAMES):
            for listed in (
                _LIST.findall(self._explanation) if quoted[1] in self._explanation else ()
            ):
                items = re.split(_SEPARATOR, listed)
                # Only names that are written as code count, since commas also part clauses.
                code = [item for item in items if re.search(r"[`'.(_]|[a-z][A-Z]", item)]
                names = [item.strip("`'()").rpartition(".")[2] for item in code]
                if quoted[1] in names:
                    before, after = excerpt[: quoted.start(1)], excerpt[quoted.end(1) :]
                    yield from (before + name + after for name in names)


def _without_advice(message: str) -> str:
    """Drop the sentences after the first, which change between versions of a tool."""
    first, *rest = _SENTENCE_END.split(message, maxsplit=1)
    if not rest:
        return message
    is_guess = rest[0].endswith("?")  # Did you mean: 'assertEqual'?
    if is_guess and not Symptom(first).is_common:
        return first
    return first if Symptom(first).weight >= SPECIFIC and not _names_in(rest[0]) else message


def without_closing_words(sentence: str) -> str:
    """Cut an error that has no closing mark where the author's own words may take over."""
    for end in list(_CLAUSE_END.finditer(sentence))[:5]:
        error, rest = sentence[: end.start()], sentence[end.end() :]
        if not Symptom(error).is_common and not _names_in(rest):
            return error
    return sentence.rstrip(".")


def _names_in(text: str) -> bool:
    return bool(_QUOTED.search(text) or IDENTIFIER_PATTERN.search(text))
