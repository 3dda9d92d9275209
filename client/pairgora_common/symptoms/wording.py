"""Reducing a quoted message to the program's own wording and the names that its Card is about.

A Card whose fix depends on a name says that name again when it explains the fix. A name that
stands only in the quote belongs to the author's incident, and the next incident has another.
"""

import re
from itertools import islice

from pairgora_common.symptoms.matching import Symptom
from pairgora_common.symptoms.weights import SPECIFIC, STANDS_ALONE, STOCK, weight_of

# Three telling words and the grammar around them. Less, as in "No module named …", fits many
# problems, which only the name tells apart.
_TELLS_THE_PROBLEM = 3.3
_MAX_PREFIXES = 10  # that are tried in one message

# One token in quotation marks, or one that is written as code or as a path. Flags, exceptions
# and words in capitals are the program's wording.
_NAME = re.compile(
    r"""(?<=(?<!\w)['"`‘“])[^\s'"`‘’“”…]{1,200}(?=['"`’”](?!\w))
    | (?<![\w./@~-])(?=[\w./@~-]*?(?:\w[./_][^\W\d]|[a-z][A-Z]))
      (?!-|[\w.]*(?:Error|Exception|Warning)\b|[a-z\d_.]+\.[A-Z]\w+:\ |[A-Z\d_]+\b)[\w./@~-]*\w""",
    re.VERBOSE,
)
# A setting, an error code or a test says which failure this is, even if nothing explains it.
_NAMES_THE_FAILURE = re.compile(r"[A-Z\d]_[A-Z]|\btest[_A-Z]")
_CLOSING_IDENTIFIER = re.compile(r"""['"`‘](?=\w*?[a-z](?:_[a-z]|[A-Z]))(\w+)['"`’]\.?$""")
_PART = re.compile(r"[^\W\d_]{3,}")
_PREFIX_END = re.compile(r": +| - ")
_PLAIN_LABEL = re.compile(r"\w*(?:Error|Exception)|error|fatal")


def essence_of(message: str, explanation: str) -> str:
    """Return a message without the names and the prefix that the explanation has no word for.

    Each stays if too little would be left to tell which problem it is.
    """
    explanation = explanation.casefold()
    return _without_prefix(_without_incidental_names(message, explanation), explanation)


def _without_incidental_names(message: str, explanation: str) -> str:
    opened = _NAME.sub(
        lambda name: "…" if _is_incidental(name[0], explanation) else name[0], message
    )
    if opened == message:
        return message
    # "'…' object has no attribute 'assertEquals'" has little wording, but ends in its subject.
    closing = _CLOSING_IDENTIFIER.search(message)
    if closing and closing[1].casefold() in explanation:
        return opened if Symptom(opened).weight >= STANDS_ALONE else message
    return opened if _weight_of_wording(message) >= _TELLS_THE_PROBLEM else message


def _without_prefix(message: str, explanation: str) -> str:
    """Drop the words that each program put in front as it passed the error on."""
    shortest = message
    for end in islice(_PREFIX_END.finditer(message), _MAX_PREFIXES):
        prefix, cause = message[: end.start()], message[end.end() :]
        if _PLAIN_LABEL.fullmatch(prefix):
            continue
        if _matters(prefix, explanation) or _weight_of_wording(cause) < SPECIFIC:
            break
        shortest = cause
    return shortest


def _is_incidental(name: str, explanation: str) -> bool:
    if name.startswith(("/", ".", "~")):  # directories never count
        name = name.rpartition("/")[2]
    return bool(_parts_of(name)) and not _matters(name, explanation)


def _matters(text: str, explanation: str) -> bool:
    """Say whether a text names the failure, or has a word that the explanation has too."""
    is_explained = any(part in explanation for part in _parts_of(text))
    return is_explained or bool(_NAMES_THE_FAILURE.search(text))


def _weight_of_wording(message: str) -> float:
    return Symptom(_NAME.sub("…", message)).weight


def _parts_of(text: str) -> "set[str]":
    """Return the telling words in a text, with `orders.total` and `orders_total` as two each."""
    return {part for part in _PART.findall(text.casefold()) if weight_of(part) > STOCK}
