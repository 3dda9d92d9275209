"""Widening a quote from one incident, so that it fits the next.

An author who gives symptoms writes `…` for the names of their own. For a Card that only quotes
its failure, the rest of the Card shows which names those are. Each rule applies only while enough
of the quote is left, since a wrong hint is worse than none.
"""

import re
from collections.abc import Iterator
from itertools import islice

from pairgora_common.symptoms.matching import Output, Symptom
from pairgora_common.symptoms.weights import (
    IDENTIFIER,
    LEAST_TO_HINT,
    SPECIFIC,
    STANDS_ALONE,
    STOCK,
    weight_of,
)
from pairgora_common.symptoms.wording import essence_of

SENTENCE_END = re.compile(r"(?<=[^.]{2}[.?!])\s+(?=[A-Z])")

_MAX_NAMES = 20  # that are tried in one excerpt
# A name that the example only uses may be a library's, so more must be left without it.
_WITHOUT_USED_NAME = 3.0

_QUOTED = re.compile(r"""(?<!\w)['"`‘“]([^'"`‘’“”\n]{1,200})['"`’”](?!\w)""")
_WORD = re.compile(r"[^\W\d][\w/-]+")
_PLACEHOLDER = re.compile(r"""(?<![^\s'"`(])(?:<[a-z][\w -]{0,30}>|\{\w*\}|%[sd]\b|X{1,3}\b)""")
_FILE = r"[\w-]+(?:\.[\w-]+)*\.[a-z]{1,5}(?![\w-]|\.\w)"
_FILE_NAME = re.compile(rf"(?<![\w.-]){_FILE}")
_FILE_AS_PLACE = re.compile(rf"(?<=[/\\]){_FILE}|(?<![\w.-]){_FILE}(?=[:(]\d)")
_PLACE_OF_ERROR = re.compile(
    r"(?:[\w./\\-]*[/\\])?([\w.-]+)[:(][\d:,)]+ (?:- )?(?:fatal error|error|\*\*\*)"
)
_DEFINITION = re.compile(
    r"\b(?:class|def|function|fn|func|struct|interface|enum|(?i:table)) (\w+)|(?<![\w.])(\w+) = "
)
_SEPARATOR = r",? (?:and|or) |, "
_ITEM = r"[`']?\w+(?:\.\w+)*(?:\(\))?[`']?"
_LIST = re.compile(rf"(?<![\w.]){_ITEM}(?:(?:{_SEPARATOR}){_ITEM})+")
_ASIDE = re.compile(r" \(| in ")
_CLAUSE_END = re.compile(r"[,;] | (?:-|when(?:ever)?|after|because|while|since|and|(?:on )?every) ")


class Story:
    """What a Card says beside its quotes: its example, and its explanation of cause and cure."""

    def __init__(self, example: str, explanation: str, fix: str) -> None:
        self._example, self._explanation = example, f"{explanation}\n{fix}"
        self._has_fix = bool(fix.strip())
        self._words = set(_WORD.findall(example))
        self._defined = {one or other for one, other in _DEFINITION.findall(example)}

    def widen(self, excerpt: str) -> "list[str]":
        """Return the excerpt with `…` for the Card's own names, and any variants of it."""
        excerpt = self._without_example_names(excerpt)
        if "\n" in excerpt:
            return [excerpt]
        excerpt = self._without_places(_without_advice(_PLACEHOLDER.sub("…", excerpt)))
        excerpt = self._without_aside(excerpt)
        variants = [excerpt, *self._for_listed_names(excerpt)]
        # Without a fix, nothing shows which names the cure depends on.
        if self._has_fix and (essence := essence_of(excerpt, self._explanation)) != excerpt:
            # The quote stays too, so that of two such Cards the one whose names agree is hinted.
            variants.append(_without_advice(essence))
        return variants

    def _without_example_names(self, excerpt: str) -> str:
        """Leave open the names that come from the example, and that nothing else mentions."""
        files, quoted = _FILE_NAME.findall(excerpt), _QUOTED.findall(excerpt)
        words = [word for word in _WORD.findall(excerpt) if word in self._words]
        names = [name for name in [*files, *quoted] if name in self._example] + words
        own = [
            name
            for name in list(dict.fromkeys(names))[:_MAX_NAMES]
            if _pattern_of(name).search(self._example) and not self._explains(name)
        ]
        if not own or Output(self._example).holds(Symptom(excerpt)):  # it may quote the error too
            return excerpt
        for name in own:
            if name in self._defined or name in files or " " in name:
                excerpt = _left_open(excerpt, name, STANDS_ALONE)
            elif weight_of(name.lower()) > STOCK:
                excerpt = _left_open(excerpt, name, _WITHOUT_USED_NAME)
        return excerpt

    def _without_places(self, message: str) -> str:
        """Leave open the files that only say where it happened."""
        if place := _PLACE_OF_ERROR.match(message):
            message = _left_open(message, place[1], LEAST_TO_HINT)
        if re.search(r"(?<!file)://", message):
            return message
        for name in _FILE_AS_PLACE.findall(message)[:_MAX_NAMES]:
            if name in self._example or not self._explains(name):
                message = _left_open(message, name, SPECIFIC)
        return message

    def _without_aside(self, message: str) -> str:
        """Drop a closing remark that names nothing, after a name that the Card is about."""
        for aside in islice(_ASIDE.finditer(message), _MAX_NAMES):
            head, rest = message[: aside.start()], message[aside.end() :]
            has_subject = any(map(self._explains, IDENTIFIER.findall(head.partition(": ")[2])))
            if has_subject and len(head.split()) >= 5 and not _has_names(rest):
                return head
        return message

    def _for_listed_names(self, message: str) -> "Iterator[str]":
        """Yield the message for each name that the Card lists beside one that it quotes.

        "np.float, np.int and np.object were removed" makes the error for 'float' one for 'int' too.
        """
        for quoted in islice(_QUOTED.finditer(message), _MAX_NAMES):
            before, after = message[: quoted.start(1)], message[quoted.end(1) :]
            yield from (before + name + after for name in self._listed_with(quoted[1]))

    def _listed_with(self, name: str) -> "Iterator[str]":
        for listed in _LIST.findall(self._explanation) if name in self._explanation else []:
            # Only names that are written as code count, since commas also part clauses.
            items = re.split(_SEPARATOR, listed)
            code = [item for item in items if re.search(r"[`'.(_]|[a-z][A-Z]", item)]
            names = [item.strip("`'()").rpartition(".")[2] for item in code]
            if name in names:
                yield from names

    def _explains(self, name: str) -> bool:
        return bool(re.search(_pattern_of(name).pattern, self._explanation, re.IGNORECASE))


def _pattern_of(name: str) -> "re.Pattern[str]":
    return re.compile(rf"(?<![\w-]){re.escape(name)}(?![\w-])")


def _left_open(excerpt: str, name: str, least_weight: float) -> str:
    """Put `…` for a name, unless too little would be left."""
    opened = _pattern_of(name).sub("…", excerpt)
    return opened if Symptom(opened).weight >= least_weight else excerpt


def _without_advice(message: str) -> str:
    """Drop the sentences after the first, which change between versions of a tool."""
    first, *others = SENTENCE_END.split(message, maxsplit=1)
    if not others or (weight := Symptom(first).weight) < LEAST_TO_HINT:
        return message
    rest = others[0]
    is_guess = rest.endswith("?")  # Did you mean: 'assertEqual'?
    adds_little = weight >= min(SPECIFIC, 3 * Symptom(rest).weight) and not _has_names(rest)
    return first if is_guess or adds_little else message


def without_closing_words(sentence: str) -> str:
    """Cut an error that has no closing mark where the author's own words may take over."""
    for end in islice(_CLAUSE_END.finditer(sentence), 5):
        error, rest = sentence[: end.start()], sentence[end.end() :]
        if not Symptom(error).is_common and not _has_names(rest):
            return error
    return sentence.rstrip(".")


def _has_names(text: str) -> bool:
    return bool(set(_QUOTED.findall(text)) - {"…"} or IDENTIFIER.search(text))
