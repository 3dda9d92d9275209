"""Seek: finding Cards in an index that is derived from the database. See docs/reference/seek.md.

`pipeline` runs the `stages` of a seek in turn. They get candidates from one of the `engines`, and
both read words through `text`.
"""

from cards.search.engines.change_log import read_notes_with
from cards.search.pipeline import find, find_similar
from cards.search.stages.judging import Result
from cards.search.stages.parse_query import matching_spans
from cards.search.stages.query import MatchStrength, Query
from cards.search.text.focus import is_raw_output
from cards.search.upkeep import (
    catch_up,
    check_index,
    embed_backlog,
    index_lag,
    rebuild,
    search_jobs,
)

__all__ = [
    "MatchStrength",
    "Query",
    "Result",
    "catch_up",
    "check_index",
    "embed_backlog",
    "find",
    "find_similar",
    "index_lag",
    "is_raw_output",
    "matching_spans",
    "read_notes_with",
    "rebuild",
    "search_jobs",
]
