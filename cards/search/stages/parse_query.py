"""The first stage: from a query's text to weighted terms. It knows no Card."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain

from cards.search.stages.query import Query
from cards.search.text.forms import Word, words_of
from cards.search.text.quotes import Line
from cards.search.text.terms import terms_of, words_at
from cards.search.text.vocabulary import FRAGMENT, substance
from cards.search.text.weights import HEADLINE, Weights, heaviest, split_headline, weigh_query
from pairgora_common.error_lines import (
    announces_error,
    is_noise,
    is_verdict,
    message_of,
    telling_lines,
    telling_part,
)

READ_CHARACTERS = 6000  # of a longer focus, the start, the telling lines and the end are read
MAX_ERRORS = 24
MAX_TERMS = 2000  # of the focus, and of the context
MAX_HINT_TERMS = 200
TYPED_CHARACTERS = 400  # a longer focus was pasted, and can have typos only in its first line
# The share of a headline's weight that error lines get amid the seeker's sentences, and under one.
ERRORS_IN_ACCOUNT, ERRORS_UNDER_CAPTION = 0.1, 0.5
AROUND_ERRORS = 0.5  # the weight of the other lines in a program's output
DETAIL_TERMS = 12
ERROR_TERMS = 15  # error lines with more terms share the weight of this many

# Of a path, only the file and the package that it lies in say anything.
_PATH = re.compile(
    r"""(?<![^\s"'`(=\[])(?:file://|[A-Za-z]:|~|\.\.?)?(?:[/\\][^\s/\\"'`:()]+){2,}"""
)
_PACKAGE = re.compile(r"(?:-packages|node_modules)[/\\](?:@[\w.-]+[/\\])?([\w.-]+)")
_PLACE = re.compile(r"\bline \d+|(?<=[A-Za-z]):\d+(?::\d+)?\b|\b0x[\da-fA-F]+")
# A command, a log line or a tool's warning.
_PRINTED = re.compile(
    r"^[^A-Z\s]+(?:\s.*)?(?:\s--?\w|/|=)|^\W*(?:INFO|DEBUG|WARN|WARNING)\b"
    r"|(?:^|\d[:)] )(?:\w+W|w)arning[:\[]|^CMake .*Warning"
)


@dataclass(frozen=True)
class Reading:
    text: str  # what is read of the focus
    summary: str  # its first line, unless a program printed that
    is_written: bool  # it is the seeker's own account, not output with a caption at most
    has_details: bool  # there is more to it than the summary
    errors: list[Line]  # its telling lines
    focus: Weights
    context: Weights
    hints: Weights
    # Passages, each as its terms. A Card is on topic if it holds enough of one.
    summary_terms: list[str]
    error_terms: list[list[str]]
    lines: list[list[str]]
    context_lines: list[list[str]]
    foreign_words: list[Word]

    @property
    def headline(self) -> list[str]:
        return self.summary_terms + ([] if self.is_written else list(chain(*self.error_terms)))

    @property
    def typed(self) -> str:
        """The part that a person may have typed."""
        return self.text if len(self.text) <= TYPED_CHARACTERS and self.summary else self.summary

    @cached_property
    def spellings(self) -> dict[str, tuple[str, ...]]:
        """The words of the summary and the errors as they were written, with their terms."""
        text = _without_places("\n".join([self.summary, *(line.text for line in self.errors)]))
        words = dict.fromkeys(text[start:end] for start, end in words_at(text))
        return {word: terms for word in words if (terms := tuple(terms_of(word)))}


def read(query: Query) -> Reading:
    errors = telling_lines(query.focus, MAX_ERRORS)
    printed = telling_part(query.focus, READ_CHARACTERS, errors).strip().splitlines()
    messages = [line for line in map(message_of, printed) if line and not is_verdict(line)]
    text = _without_places("\n".join(messages))
    summary, rest = split_headline(text)
    if errors and messages and not _is_summary(printed[0].strip(), messages[0], errors):
        summary, rest = "", text
    is_written = bool(summary) and _is_written(summary, rest, errors)
    summary_terms, lines = terms_of(summary), _lines(rest)
    error_terms = [terms_of(_without_places(line)) for line in errors]
    focus = weigh_query(summary_terms, [list(chain(*lines))])
    if not summary:
        focus = {term: weight * AROUND_ERRORS for term, weight in focus.items()}
    wrong = dict.fromkeys(chain(*error_terms)).keys() - set(summary_terms)
    weight = HEADLINE * (
        ERRORS_IN_ACCOUNT if is_written else ERRORS_UNDER_CAPTION if summary else 1
    )
    weight *= min(1, ERROR_TERMS / max(len(wrong), 1)) ** 0.5
    focus |= {term: focus.get(term, 0.0) + weight for term in sorted(wrong)}
    has_details = len(focus) - len({*summary_terms}) >= DETAIL_TERMS
    if is_written and has_details:  # the seeker's own complaints are no lines for a Card to quote
        errors = list(filter(announces_error, errors))
    context = [_lines(one) for one in query.context]
    hints = terms_of(" ".join(query.boost_tags)), [terms_of(query.session_text)]
    return Reading(
        text=text,
        summary=summary,
        is_written=is_written,
        has_details=has_details,
        errors=[Line(line) for line in errors],
        focus=heaviest(focus, MAX_TERMS),
        context=heaviest(weigh_query([], (list(chain(*one)) for one in context)), MAX_TERMS),
        hints=heaviest(weigh_query(*hints), MAX_HINT_TERMS),
        summary_terms=summary_terms,
        error_terms=error_terms,
        lines=lines,
        context_lines=list(chain(*context)),
        foreign_words=[word for one in (text, *query.context) for word in words_of(one)],
    )


def matching_spans(text: str, focus: str) -> list[tuple[int, int]]:
    """Where `text` has words that tell something of `focus`, in any form. They never overlap."""
    terms, forms = _sought(focus)
    same = {
        word.term for word in words_of(text) if not forms.isdisjoint((*word.forms, *word.parts))
    }
    spans: list[tuple[int, int]] = []
    for start, end in words_at(text):
        own = terms_of(text[start:end])
        if not (terms.isdisjoint(own) and same.isdisjoint(own)):
            touches = bool(spans) and spans[-1][1] >= start
            spans.append((spans.pop()[0] if touches else start, end))
    return spans


@lru_cache(maxsize=1)  # a page of results asks for each of them
def _sought(focus: str) -> tuple[set[str], set[str]]:
    reading = read(Query(focus))
    everyday = {word.term for word in reading.foreign_words if word.is_everyday}
    terms = terms_of(reading.typed) or reading.headline
    telling = {term for term in terms if substance(term) > FRAGMENT} - everyday
    words = (word for word in reading.foreign_words if word.term in telling)
    return telling, {form for word in words for form in word.forms}


def _is_summary(printed: str, message: str, errors: list[str]) -> bool:
    """Whether the first line above some errors reads as written by the seeker."""
    if (
        printed != message
        or sum(map(str.isalpha, re.split(r"\W+", message))) < 3
        or is_noise(message)
    ):
        return False
    is_terse = message.split()[0].islower() and len(message.split()) < 5
    return not _PRINTED.search(message) and (message in errors or not is_terse)


def _is_written(summary: str, rest: str, errors: list[str]) -> bool:
    if not any(map(announces_error, errors)):
        return True
    others = (
        line for line in rest.split("\n") if line.endswith((".", "?", ":")) and line[0].isupper()
    )
    sentences = (line for line in others if not announces_error(line) and len(line.split()) > 5)
    return not announces_error(summary) and any(sentences)


def _without_places(text: str) -> str:
    return _PLACE.sub("", _PATH.sub(_end_of_path, text))


def _end_of_path(path: re.Match[str]) -> str:
    return " ".join([*_PACKAGE.findall(path[0])[-1:], re.split(r"[/\\]", path[0])[-1]])


def _lines(text: str) -> list[list[str]]:
    return [terms_of(line) for line in text.split("\n")]
