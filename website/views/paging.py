"""Pages of a list."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet
from django.http import HttpRequest

from cards.models import Card
from community.lists import most_helpful_first

Row = TypeVar("Row")

PAGE_SIZE = 20
_MAX_DIGITS = 7


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    newer_url: str
    older_url: str
    number: int
    size: int
    whole: QuerySet[Any, Row] | Sequence[Row]

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def total(self) -> int:
        """The length of the whole list. It costs a query, except on the last page."""
        if not self.older_url and (self.rows or self.number == 1):
            return (self.number - 1) * self.size + len(self.rows)
        return len(self.whole) if isinstance(self.whole, Sequence) else self.whole.count()

    @property
    def last_number(self) -> int:
        return ceil(self.total / self.size)


def page_number(request: HttpRequest, parameter: str = "page") -> int:
    """The page number in the query string, or 1 if there is no valid one."""
    asked = request.GET.get(parameter, "")
    return max(1, int(asked)) if asked.isdecimal() and len(asked) <= _MAX_DIGITS else 1


def page_of(
    request: HttpRequest,
    rows: QuerySet[Any, Row] | Sequence[Row],
    size: int = PAGE_SIZE,
    parameter: str = "page",
) -> Page[Row]:
    """The page that the request asks for."""
    number = page_number(request, parameter)
    found = list(rows[(number - 1) * size : number * size + 1])

    def url_of(other: int) -> str:
        query = request.GET.copy()
        query[parameter] = str(other)
        return f"?{query.urlencode()}"

    return Page(
        rows=found[:size],
        newer_url=url_of(number - 1) if number > 1 else "",
        older_url=url_of(number + 1) if len(found) > size else "",
        number=number,
        size=size,
        whole=rows,
    )


def page_of_cards(request: HttpRequest, cards: QuerySet[Card], size: int = PAGE_SIZE) -> Page[Card]:
    """A page of Cards, in the order that the request's `sort` asks for."""
    by_help = request.GET.get("sort") == "helpful"
    return page_of(request, most_helpful_first(cards) if by_help else cards, size)
