"""The admin's search: words in any case and script, also inside JSON, and short ids."""

import json
import re
from collections.abc import Sequence
from functools import reduce
from operator import and_, or_
from typing import Any
from uuid import UUID

from django.db.models import Q, QuerySet, TextField, UUIDField
from django.db.models.functions import Cast
from django.db.models.lookups import IContains, Regex
from django.utils.text import smart_split

MAX_WORDS = 10
# As a row's label has it: "Card 1a2b3c4d", or the id alone, or more of it.
_START_OF_ID = re.compile(r"(?:[a-z]+ )?([0-9a-f]{8}(?:-?[0-9a-f]){0,24})-?", re.IGNORECASE)


def with_words(columns: Sequence[str], search: str) -> Q:
    """The condition that each word, or quoted phrase, is in one of the columns."""
    words = [word.strip('"') or word for word in smart_split(search)][:MAX_WORDS]
    anywhere = (reduce(or_, (_holds(column, word) for column in columns)) for word in words)
    return reduce(and_, anywhere, Q())


def with_id(rows: QuerySet[Any], search: str) -> Q:
    """The condition that a row's id starts with the search. No row passes if that is no id."""
    match = _START_OF_ID.fullmatch(search.strip())
    if not match or not isinstance(rows.model._meta.pk, UUIDField):
        return Q(pk__in=[])
    start = match[1].replace("-", "")
    return Q(pk__range=(UUID(start.ljust(32, "0")), UUID(start.ljust(32, "f"))))


def _holds(column: str, word: str) -> Q:
    text = Cast(column, TextField())
    if json.dumps(word) == f'"{word}"':
        return Q(IContains(text, word))
    # SQLite folds only ASCII's case, and keeps other letters of JSON as escapes such as \u00fc.
    return Q(Regex(text, "".join(map(_any_spelling, word))))


def _any_spelling(character: str) -> str:
    cases = {character, character.lower(), character.upper()}
    spellings = cases | {json.dumps(one)[1:-1] for one in cases}
    return f"(?:{'|'.join(map(re.escape, sorted(spellings)))})"
