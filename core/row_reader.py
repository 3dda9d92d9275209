"""From a query's rows to what its queryset would give, at half the cost.

Django works out anew for each query and row which column goes where. Here that is done once. A
model's `__init__` and its signals do not run, and rows that name one related object share it.
"""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.db import DEFAULT_DB_ALIAS
from django.db.models import BooleanField, DateTimeField, JSONField, Model, UUIDField
from django.db.models.base import ModelState
from django.db.models.expressions import Col
from django.db.models.query import FlatValuesListIterable, ModelIterable, ValuesListIterable
from pydantic_core import from_json

Row = Sequence[Any]
Converter = Callable[[Any], Any]


def _aware(stored: datetime | str) -> datetime:
    moment = stored if isinstance(stored, datetime) else datetime.fromisoformat(stored)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


# For a table's own columns these give what Django's converters give, in a fraction of the time.
_CONVERTERS: dict[type, Converter] = {
    BooleanField: bool,
    DateTimeField: _aware,
    JSONField: from_json,
    UUIDField: lru_cache(maxsize=1024)(UUID),
}


def row_reader(queryset: Any, compiler: Any) -> Callable[[list[Row]], list[Any]]:
    """Make a function that turns raw rows into what the compiled queryset would give.

    It serves querysets of models, and `values_list`.
    """
    kind = queryset._iterable_class
    if kind is ModelIterable:
        return _Objects(compiler, compiler.klass_info, compiler.annotation_col_map).of_rows
    columns = _Columns(compiler, range(compiler.col_count))
    if kind is ValuesListIterable:
        return lambda rows: [tuple(columns.of(row)) for row in rows]
    if kind is FlatValuesListIterable:
        return lambda rows: [columns.of(row)[0] for row in rows]
    raise TypeError("A prepared query gives models, tuples or single values.")


class _Columns:
    """Some columns of a row, as Python values."""

    def __init__(self, compiler: Any, places: Sequence[int]) -> None:
        self._places = places
        found = compiler.get_converters([compiler.select[place][0] for place in places])
        self._converters = [
            (at, _converter(column, steps, compiler.connection))
            for at, (steps, column) in found.items()
        ]

    def of(self, row: Row) -> list[Any]:
        values = [row[place] for place in self._places]
        for at, convert in self._converters:
            if values[at] is not None:
                values[at] = convert(values[at])
        return values


def _converter(column: Any, steps: list[Callable[..., Any]], connection: Any) -> Converter:
    """Return the function that converts a column's values. `steps` are Django's converters."""

    def convert(value: Any) -> Any:
        for step in steps:
            value = step(value, column, connection)
        return value

    is_plain = isinstance(column, Col)
    return _CONVERTERS.get(type(column.output_field), convert) if is_plain else convert


class _Objects:
    """Makes one model's objects, with those that `select_related` joins to them."""

    def __init__(self, compiler: Any, plan: dict[str, Any], annotations: dict[str, int]) -> None:
        self._plan = plan
        places = {compiler.select[at][0].target.attname: at for at in plan["select_fields"]}
        places |= annotations
        self._key_place = places[plan["model"]._meta.pk.attname]
        self._names, self._columns = list(places), _Columns(compiler, list(places.values()))
        self._joined = [_Objects(compiler, one, {}) for one in plan.get("related_klass_infos", ())]

    def of_rows(self, rows: list[Row]) -> list[Model]:
        objects = [self._of(row) for row in rows]
        for joined in self._joined:
            joined._attach(rows, objects)
        return objects

    def _of(self, row: Row) -> Model:
        made: Model = object.__new__(self._plan["model"])
        made._state = ModelState()
        made._state.adding, made._state.db = False, DEFAULT_DB_ALIAS
        vars(made).update(zip(self._names, self._columns.of(row), strict=True))
        return made

    def _attach(self, rows: list[Row], owners: list[Model]) -> None:
        distinct = {row[self._key_place]: row for row in rows}
        distinct.pop(None, None)
        by_key = dict(zip(distinct, self.of_rows(list(distinct.values())), strict=True))
        for row, owner in zip(rows, owners, strict=True):
            joined = by_key.get(row[self._key_place])
            self._plan["local_setter"](owner, joined)
            if joined is not None:
                self._plan["remote_setter"](joined, owner)
