"""Queries whose SQL is built once. Building one costs many times what running it does."""

import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache, wraps
from typing import Any, NamedTuple, ParamSpec, TypeVar
from uuid import UUID, uuid4

from django.core.signals import setting_changed
from django.db import DEFAULT_DB_ALIAS
from django.db.models import QuerySet

from core.db import rows_of
from core.row_reader import row_reader

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")

_WORD = re.compile(r"[a-z_]{0,30}")


def prepared(build: Callable[Arguments, QuerySet[Any, Row]]) -> Callable[Arguments, list[Row]]:
    """Turn a function that returns a queryset into one that returns its rows.

    Arguments go by position. A UUID, a string, or a list of either for `__in` is a value: `build`
    gets a stand-in for it, and may only compare a column with it. Any other argument, such as None
    or a number, gets SQL of its own. `build` must read nothing that changes, such as the time.
    """

    @lru_cache(maxsize=64)
    def query_for(shapes: tuple[Hashable, ...]) -> _Query:
        stand_ins = [_stand_in(shape) for shape in shapes]
        return _Query(build(*stand_ins), stand_ins)  # type: ignore[call-arg, arg-type]

    @wraps(build)
    def run(*arguments: Any) -> list[Row]:
        if [] in arguments:
            return []
        padded = [_padded(one) if isinstance(one, list) else one for one in arguments]
        return query_for(tuple(map(_shape, padded))).rows(padded)

    setting_changed.connect(lambda **_: query_for.cache_clear(), weak=False)
    return run  # type: ignore[return-value]


class _Query:
    def __init__(self, queryset: QuerySet[Any, Any], stand_ins: Sequence[object]) -> None:
        compiler = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        sql, parameters = compiler.as_sql()
        self._read = row_reader(queryset, compiler)
        self._has_uuids = compiler.connection.features.has_native_uuid_field
        self._sql, self._parameters = _with_constants(sql, parameters)
        self._slots: list[_Slot] = []
        for value in _values(stand_ins):
            # An id may be given as text, which a UUID column then converts.
            is_id = isinstance(value, UUID) or value not in self._parameters
            sent = self._as_id(value) if is_id else value
            places = [at for at, one in enumerate(self._parameters) if one == sent]
            if not places:
                raise TypeError("A prepared query must pass each value to the database unchanged.")
            self._slots.append(_Slot(is_id, places))

    def rows(self, arguments: Sequence[object]) -> list[Any]:
        parameters: list[object] = list(self._parameters)
        for value, (is_id, places) in zip(_values(arguments), self._slots, strict=True):
            for place in places:
                parameters[place] = self._as_id(value) if is_id else str(value)
        return self._read(rows_of(self._sql, parameters))

    def _as_id(self, value: UUID | str) -> UUID | str:
        """An id in the form in which Django sends it to this database."""
        as_uuid = value if isinstance(value, UUID) else UUID(value)
        return as_uuid if self._has_uuids else as_uuid.hex


class _Slot(NamedTuple):
    """Where one value goes among a query's parameters."""

    is_id: bool
    places: list[int]


def _with_constants(sql: str, parameters: Sequence[object]) -> tuple[str, list[object]]:
    """Write the query's constant strings, such as "public", into its SQL.

    The placeholders for the function's arguments stay parameters.

    As a parameter, one that a partial index depends on makes the database plan each run anew.
    """
    marks = tuple(
        f"'{one}'" if isinstance(one, str) and _WORD.fullmatch(one) else "%s" for one in parameters
    )
    left = [one for one, mark in zip(parameters, marks, strict=True) if mark == "%s"]
    return sql.replace("%%", "%%%%") % marks, left


def _padded(values: list[object]) -> list[object]:
    """Repeat the last value up to a power of two, so that a few queries serve every length."""
    length = 1 << (len(values) - 1).bit_length()
    return values + values[-1:] * (length - len(values))


def _shape(argument: Any) -> Hashable:
    if isinstance(argument, list):
        return (_shape(argument[0]), len(argument))
    return UUID if isinstance(argument, UUID) else str if isinstance(argument, str) else argument


def _stand_in(shape: Any) -> object:
    if isinstance(shape, tuple):
        return [_stand_in(shape[0]) for _ in range(shape[1])]
    return uuid4() if shape is UUID else str(uuid4()) if shape is str else shape


def _values(arguments: Sequence[object]) -> Iterator[UUID | str]:
    for argument in arguments:
        if isinstance(argument, list):
            yield from argument
        elif isinstance(argument, (UUID, str)):
            yield argument
