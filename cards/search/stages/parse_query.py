"""The first stage: turn a query's text into weighted terms. It reads no Card."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain

from cards.search.stages.query import Query
from cards.search.text.focus import FocusKind, kind_of
from cards.search.text.forms import Word, foreign_words_of
from cards.search.text.terms import terms_of, words_at
from cards.search.text.vocabulary import FRAGMENT, substance
from cards.search.text.weights import Weights, heaviest, split_headline, weigh_query
from pairgora_common.symptoms import Output
from pairgora_common.text import start_and_end

READ_CHARACTERS = 6000  # of a longer focus, only the start and the end are read for its words
MAX_TERMS = 2000  # of the focus, and of the context
MAX_BOOST_TERMS = 200
TYPED_CHARACTERS = 400  # a longer focus was pasted, and can have typos only in its first line
DETAIL_TERMS = 12  # a focus with so many terms beyond its summary has details

# Of a path, only the file and the package that it lies in say anything.
_PATH = re.compile(
    r"""(?<![^\s"'`(=\[])(?:file://|[A-Za-z]:|~|\.\.?)?(?:[/\\][^\s/\\"'`:()]+){2,}"""
)
_PACKAGE = re.compile(r"(?:-packages|node_modules)[/\\](?:@[\w.-]+[/\\])?([\w.-]+)")
_PLACE = re.compile(r"\bline \d+|(?<=[A-Za-z]):\d+(?::\d+)?\b|\b0x[\da-fA-F]{9,}")

# ERR_OSSL_EVP_UNSUPPORTED, EADDRINUSE, SIGSEGV, TS2345, ORA-00942, 0x80070005, 42P01.
_ERROR_CODE = re.compile(
    r"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|(?:E|SIG)(?!RROR|XCEPTION)[A-Z]{4,}|[A-Za-z]{1,8}-?\d{3,6}"
    r"|0x[\dA-Fa-f]{4,8}|\d\d[A-Z]\d\d"
)


@dataclass(frozen=True)
class ParsedQuery:
    output: Output  # the whole focus, to be compared with symptoms
    text: str  # the part of the focus that was read, without paths and line numbers
    kind: FocusKind
    summary: str  # the first line, unless a program printed it
    lines: list[str]  # the other lines, each once
    focus: Weights
    context: Weights
    boosts: Weights  # the envelope's tags and the session, which only reorder
    summary_terms: list[str]
    line_terms: list[list[str]]
    context_line_terms: list[list[str]]
    foreign_words: list[Word]

    @property
    def is_written(self) -> bool:
        return self.kind is FocusKind.WRITTEN

    @cached_property
    def has_details(self) -> bool:
        """Whether the focus says much more than its summary."""
        return len(self.focus) - len({*self.summary_terms}) >= DETAIL_TERMS

    @property
    def error_code(self) -> str:
        """The focus, if it is nothing but an error code."""
        code = self.text.strip("\"'`[]():.")
        return code if _ERROR_CODE.fullmatch(code) else ""

    @property
    def typed(self) -> str:
        """The part that a person may have typed, and so mistyped."""
        return self.text if len(self.text) <= TYPED_CHARACTERS and self.summary else self.summary


def parse_query(query: Query) -> ParsedQuery:
    """Split the focus into a summary and lines, and weigh the terms of the whole query."""
    output, kind = Output(query.focus), kind_of(query.focus)
    # A person chose the lines of a report, so its frames and prefixes such as "[iOS]" count too.
    read = "\n".join(output.messages) if kind is FocusKind.OUTPUT else query.focus
    text = _without_places(start_and_end(read, READ_CHARACTERS).strip())
    summary, rest = ("", text) if kind is FocusKind.OUTPUT else split_headline(text)
    lines = list(dict.fromkeys(filter(None, map(str.strip, rest.split("\n")))))
    summary_terms, line_terms = terms_of(summary), list(map(terms_of, lines))
    context = [list(map(terms_of, one.split("\n"))) for one in query.context]
    boosts = weigh_query(terms_of(" ".join(query.boost_tags)), [terms_of(query.session_text)])
    # A person says first what is wrong, and a program says it last.
    body = list(chain(*line_terms))[:: -1 if kind is FocusKind.OUTPUT else 1]
    return ParsedQuery(
        output=output,
        text=text,
        kind=kind,
        summary=summary,
        lines=lines,
        focus=heaviest(weigh_query(summary_terms, [body]), MAX_TERMS),
        context=heaviest(weigh_query([], (list(chain(*one)) for one in context)), MAX_TERMS),
        boosts=heaviest(boosts, MAX_BOOST_TERMS),
        summary_terms=summary_terms,
        line_terms=line_terms,
        context_line_terms=list(chain(*context)),
        foreign_words=[word for one in (text, *query.context) for word in foreign_words_of(one)],
    )


def matching_spans(text: str, focus: str) -> list[tuple[int, int]]:
    """Find where `text` has a meaningful word of `focus`, in any form. The spans never overlap."""
    terms, forms = _terms_to_mark(focus)
    same = {
        word.term
        for word in foreign_words_of(text)
        if not forms.isdisjoint((*word.forms, *word.parts))
    }
    spans: list[tuple[int, int]] = []
    for start, end in words_at(text):
        own = terms_of(text[start:end])
        if not (terms.isdisjoint(own) and same.isdisjoint(own)):
            touches = bool(spans) and spans[-1][1] >= start
            spans.append((spans.pop()[0] if touches else start, end))
    return spans


@lru_cache(maxsize=1)  # a page of results asks once for each of them
def _terms_to_mark(focus: str) -> tuple[set[str], set[str]]:
    """The focus's meaningful terms, and their forms in other languages."""
    parsed = parse_query(Query(focus))
    everyday = {word.term for word in parsed.foreign_words if word.is_everyday}
    terms = terms_of(parsed.typed) or parsed.focus
    meaningful = {term for term in terms if substance(term) > FRAGMENT} - everyday
    words = (word for word in parsed.foreign_words if word.term in meaningful)
    return meaningful, {form for word in words for form in word.forms}


def _without_places(text: str) -> str:
    if "/" in text or "\\" in text:
        text = _PATH.sub(_end_of_path, text)
    return _PLACE.sub("", text)


def _end_of_path(path: re.Match[str]) -> str:
    return " ".join([*_PACKAGE.findall(path[0])[-1:], re.split(r"[/\\]", path[0])[-1]])
