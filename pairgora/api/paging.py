"""Paging by position in time, so that new rows never shift a page or repeat on the next."""

import base64
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from django.db.models import Q, QuerySet
from pydantic import AfterValidator, Field
from typing_extensions import TypedDict

from pairgora_common.errors import invalid
from pairgora_common.inputs import Input

PAGE_SIZE = 20
MAX_PAGE_SIZE = 50


class PageInput(Input):
    limit: Annotated[int, AfterValidator(lambda size: max(1, min(size, MAX_PAGE_SIZE)))] = Field(
        PAGE_SIZE, description=f"1 to {MAX_PAGE_SIZE}; by default {PAGE_SIZE}"
    )
    cursor: str = Field("", description="The `next_cursor` of the page before")


def page_of(
    given: PageInput, *sources: tuple[QuerySet[Any], str], oldest_first: bool = False
) -> tuple[list[Any], str | None]:
    """Return the next rows of all sources together, by default newest first, and the next cursor.

    A source is rows with UUIDs for ids, and the name of the time to order them by.
    """
    found = []
    beyond, sign = ("gt", "") if oldest_first else ("lt", "-")
    for rows, time in sources:
        if given.cursor:
            moment, last_id = _position(given.cursor)
            is_beyond = Q(**{f"{time}__{beyond}": moment}) | Q(**{f"id__{beyond}": last_id})
            rows = rows.filter(is_beyond, **{f"{time}__{beyond}e": moment})
        first = rows.order_by(f"{sign}{time}", f"{sign}id")[: given.limit + 1]
        found += [(getattr(row, time), row.id, row) for row in first]
    found.sort(key=lambda item: item[:2], reverse=not oldest_first)
    cursor = None
    if len(found) > given.limit:
        moment, last_id, _ = found[given.limit - 1]
        cursor = base64.urlsafe_b64encode(f"{moment.isoformat()} {last_id}".encode()).decode()
    return [row for _, _, row in found[: given.limit]], cursor


def _position(cursor: str) -> tuple[datetime, UUID]:
    try:
        moment, last_id = base64.urlsafe_b64decode(cursor).decode().split()
        if moment.endswith("+00:00"):
            return datetime.fromisoformat(moment), UUID(last_id)
    except ValueError:
        pass
    raise invalid("cursor", "`cursor` must be the `next_cursor` of a page, unchanged.")


class Page(TypedDict):
    next_cursor: str | None
    notice: str
