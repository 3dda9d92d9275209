"""Telling what a person wrote from what a program printed, by the shape of the lines."""

import re
from collections.abc import Iterable
from enum import Enum, auto

from cards.search.text.vocabulary import ENGLISH_GRAMMAR

_PRINTED = re.compile(
    r"""^(?![\[{<][^\W\d]|["'`(“¿_]|[*-]\ \w|\d+[.)])[\W\d]  # opens with a sign or a number
    | ^[^A-Z\s]+\s(?:.*\s)?(?:--?\w|\S*/\S*[./]|\S+=)  # a command with a flag or a path
    | ^[a-z][a-z\d_.+-]*(?:\[\w+\])?:\s  # a program's name or a level: "npm: ", "error[E01]: "
    | ^\[?[A-Z]{4,}(?:\]|:?\s\s)  # a log's level
    | ^[\w.]*(?:Error|ERROR|Exception|Warning)(?:\ ?\[\w+\])?:  # an exception
    | \w\.\w{1,5}[:(]\d | (?<!\S)["']?/\w+/\w  # a place in a file, or a path
    | (?::|\.\.\.)$ | \S\s{3,}\S  # a heading, progress, or columns""",
    re.VERBOSE,
)
_WORD = re.compile(r"\b[^\W\d_]+\b")
_OPENING_LINES = 3  # below the first, among which a person's report has its first sentence
_SAMPLED_CHARACTERS = 3000
_TITLE_WORDS, _SENTENCE_WORDS = 4, 5


class FocusKind(Enum):
    WRITTEN = auto()  # a person's or an agent's own words, which may quote some output
    CAPTIONED = auto()  # output or code under one written line
    OUTPUT = auto()  # nothing but what a program printed


def kind_of(focus: str) -> FocusKind:
    """Classify a focus by its first lines."""
    lines = focus.lstrip()[:_SAMPLED_CHARACTERS].splitlines()
    first, *rest = [line.strip() for line in lines if line.strip()] or [""]
    from_terminal = "\x1b" in focus
    opens_with_prose = any(map(_is_sentence, rest[:_OPENING_LINES]))
    if _PRINTED.search(first):
        is_report = opens_with_prose and _share(map(_is_sentence, rest)) >= 0.4
        return FocusKind.WRITTEN if is_report and not from_terminal else FocusKind.OUTPUT
    if not from_terminal and (opens_with_prose or not any(map(_PRINTED.search, rest))):
        return FocusKind.WRITTEN
    words = _WORD.findall(first.lower())
    is_title = len(words) >= _TITLE_WORDS and not ENGLISH_GRAMMAR.isdisjoint(words)
    if not is_title and (from_terminal or _share(map(_PRINTED.search, rest)) >= 0.5):
        return FocusKind.OUTPUT
    return FocusKind.CAPTIONED


def is_raw_output(focus: str) -> bool:
    return kind_of(focus) is FocusKind.OUTPUT


def _is_sentence(line: str) -> bool:
    tokens = line.split()
    return (
        len(tokens) >= _SENTENCE_WORDS
        and _share(token.strip(".,?:!").isalpha() for token in tokens) >= 0.7
        and not _PRINTED.search(line.rstrip(":."))
    )


def _share(tests: Iterable[object]) -> float:
    passed = list(map(bool, tests))
    return sum(passed) / max(len(passed), 1)
