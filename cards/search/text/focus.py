"""Telling what a person wrote from what a program printed, by the shape of the lines.

It decides how a focus's words are weighed and how long a reply may be. A symptom is recognised in
either kind.
"""

import re
from collections.abc import Iterable
from enum import Enum, auto
from functools import lru_cache

from cards.search.text.vocabulary import ENGLISH_GRAMMAR

# How programs label a line.
_LABELLED = re.compile(
    r"""^[a-z][a-z\d_.+-]*(?:\[\w+\])?:\s  # a program's name or a level: "npm: ", "error[E01]: "
    | ^[a-z]+\ (?:error|warn|ERR!)  # both: "npm error"
    | ^\[?[A-Z]{4,}(?:\]|:?\s\s) | ^[A-Z]{5,}(?::|\ \()  # a level in capitals
    | ^(?:\w+\ )?[\w.]*(?:Error|ERROR|Exception|Warning)(?:\ ?\[\w+\])?:  # an exception
    | ^[A-Z]{1,3}\d{3,4}\s  # a linter's code
    | \w\.\w{1,5}[:(]\d | ^[\w/-]+:\d+:  # a place in a file""",
    re.VERBOSE,
)
# A line that opens with a sign or a number, other than a list's item, a quotation or markup.
_OPENS_WITH_SIGN = re.compile(r"""(?![\[{<*]+[^\W\d]|["'`(“¿_]|[*#-] [A-Z]|\d+[.)])[\W\d]""")
# A title can have these shapes too, so they count only in a line that has little grammar.
_PERHAPS_PRINTED = re.compile(
    r"""^[^A-Z\s]+\s(?:.*\s)?(?:--?\w|\S*/\S*[./]|\S+=)  # a command with a flag or a path
    | (?<!\S)["']?/\w+/\w  # a path
    | (?::|\.\.\.)$ | \S\s{3}\s*+\S  # a heading, progress, or columns""",
    re.VERBOSE,
)
_FIRST_PERSON = re.compile(r"(?:^|[ >])(?:I|[Ww]e|[Mm]y)(?:'\w+)? [a-z]")
_MARKUP = re.compile(r"```|\{[a-z]+[:}]|</[a-z]+>")  # Markdown, a wiki's, or HTML
_SAMPLED_CHARACTERS, _SAMPLED_OF_LINE = 3000, 300
_OPENING_LINES = 3  # below the first, among which a report has its first sentence
_TITLE_WORDS, _SENTENCE_WORDS = 4, 5


class FocusKind(Enum):
    WRITTEN = auto()  # a person's or an agent's own words, which may quote some output
    CAPTIONED = auto()  # output or code under one written line
    OUTPUT = auto()  # nothing but what a program printed


def kind_of(focus: str) -> FocusKind:
    """Classify a focus by its first lines."""
    return _kind_of(focus.lstrip()[:_SAMPLED_CHARACTERS])


def is_raw_output(focus: str) -> bool:
    """Say whether the focus is output, alone or under one line that may be output too."""
    kind = kind_of(focus)
    if kind is not FocusKind.CAPTIONED:
        return kind is FocusKind.OUTPUT
    if len(focus) > _SAMPLED_CHARACTERS:
        return True
    is_composed = _MARKUP.search(focus) or _FIRST_PERSON.search(focus)
    return not is_composed and any(map(_LABELLED.search, focus.splitlines()))


@lru_cache(maxsize=1)  # a seek asks twice
def _kind_of(sample: str) -> FocusKind:
    lines = (line.strip()[:_SAMPLED_OF_LINE] for line in sample.splitlines())
    first, *rest = list(filter(None, lines)) or [""]
    opening = [line for line in rest[:_OPENING_LINES] if _is_sentence(line)]
    if _is_printed(first):
        is_report = any(map(_FIRST_PERSON.search, opening))
        return FocusKind.WRITTEN if is_report else FocusKind.OUTPUT
    # A long log has a sentence here and there, and a long report has many.
    is_long_log = len(sample) == _SAMPLED_CHARACTERS and _share(map(_is_sentence, rest)) < 0.3
    if (opening or not any(map(_is_printed, rest))) and not is_long_log:
        return FocusKind.WRITTEN
    is_title = len(first.split()) >= _TITLE_WORDS and _grammar_words(first)
    if not is_title and _share(map(_is_printed, rest)) >= 0.5:
        return FocusKind.OUTPUT
    return FocusKind.CAPTIONED


def _is_printed(line: str) -> bool:
    if _OPENS_WITH_SIGN.match(line) or _LABELLED.search(line):
        return True
    return bool(_PERHAPS_PRINTED.search(line)) and _grammar_words(line) < 2


def _is_sentence(line: str) -> bool:
    tokens = line.split()
    return (
        len(tokens) >= _SENTENCE_WORDS
        and _share(token.strip(".,?:!").isalpha() for token in tokens) >= 0.7
        and not _is_printed(line.rstrip(":."))
    )


def _grammar_words(line: str) -> int:
    return len(ENGLISH_GRAMMAR.intersection(line.lower().split()))


def _share(tests: Iterable[bool]) -> float:
    passed = list(tests)
    return sum(passed) / max(len(passed), 1)
