"""Pages of a list. Nothing is counted, because a count reads the whole list."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet
from django.http import HttpRequest

Row = TypeVar("Row")

PAGE_SIZE = 20
_MAX_DIGITS = 7


@dataclass(frozen=True)
class Page(Generic[Row]):
    rows: list[Row]
    newer_url: str
    older_url: str

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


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
    )
