"""Queries whose SQL is built once. Building one costs many times what running it does."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import lru_cache, wraps
from typing import Any, ParamSpec, TypeVar
from uuid import UUID, uuid4

from django.core.signals import setting_changed
from django.db import DEFAULT_DB_ALIAS, connections
from django.db.models import QuerySet

Arguments = ParamSpec("Arguments")
Row = TypeVar("Row")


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
        self._queryset = queryset
        self._compiler: Any = queryset.query.get_compiler(DEFAULT_DB_ALIAS)
        self._sql, self._parameters = self._compiler.as_sql()
        columns = [column for column, *_ in self._compiler.select[: self._compiler.col_count]]
        self._converters = self._compiler.get_converters(columns)
        plain = list(_values(stand_ins))
        # An id may be given as text, which a UUID column then converts.
        self._is_id = [isinstance(one, str) and one not in self._parameters for one in plain]
        self._stand_ins = self._converted(plain)
        if any(one not in self._parameters for one in self._stand_ins):
            raise TypeError("A prepared query must pass each value to the database unchanged.")

    def _converted(self, values: list[UUID | str]) -> list[UUID | str]:
        if not any(self._is_id):
            return values
        pairs = zip(values, self._is_id, strict=True)
        return list(_values([UUID(str(one)) if is_id else one for one, is_id in pairs]))

    def rows(self, arguments: Sequence[object]) -> list[Any]:
        given = dict(zip(self._stand_ins, self._converted(list(_values(arguments))), strict=True))
        parameters = [
            given.get(one, one) if isinstance(one, UUID | str) else one for one in self._parameters
        ]
        # Django's own compiler turns the rows into objects; only its preparing is skipped.
        compiler = _shallow_copy(self._compiler)
        compiler.connection = connections[DEFAULT_DB_ALIAS]
        compiler.as_sql = lambda: (self._sql, parameters)
        compiler.get_converters = lambda _: self._converters
        queryset: Any = _shallow_copy(self._queryset)
        queryset._query = _shallow_copy(queryset.query)
        queryset.query.get_compiler = lambda *_, **__: compiler
        return list(queryset)


def _shallow_copy(original: Any) -> Any:
    """`copy.copy` would run a queryset, and Django's own cloning is slow."""
    twin = object.__new__(type(original))
    vars(twin).update(vars(original))
    return twin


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
    """The values among the arguments, as Django hands them to this database."""
    native = connections[DEFAULT_DB_ALIAS].features.has_native_uuid_field
    for argument in arguments:
        for one in argument if isinstance(argument, list) else [argument]:
            if isinstance(one, UUID):
                yield one if native else one.hex
            elif isinstance(one, str):
                yield str(one)
