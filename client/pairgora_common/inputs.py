"""Parsing a call's arguments: one cleaning step driven by the input model, then validation."""

import difflib
import json
import re
from collections.abc import Iterable
from datetime import UTC, datetime
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, ClassVar, Literal, NewType, TypeVar, Union, get_args, get_origin
from uuid import UUID

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from pairgora_common.errors import Refusal, invalid
from pairgora_common.jsondata import clean_json, too_deep
from pairgora_common.text import trim

# Clients add these to every call: Gemini CLI the first, and n8n the others. They can hold the
# user's chat, so they are never kept.
CLIENT_EXTRAS = frozenset(
    {"wait_for_previous", "toolCallId", "sessionId", "action", "chatInput", "tool"}
)

Credential = NewType("Credential", str)


def _read_moment(value: object) -> datetime:
    try:
        moment = datetime.fromisoformat(str(value).upper())
        return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError("must be a date or time such as 2026-03-01 or 2026-03-01T10:00Z") from None


Moment = Annotated[datetime, BeforeValidator(_read_moment)]


class Input(BaseModel):
    """Base of all input models. Build one with `parse`.

    A validator raises `ValueError` with the rest of a sentence that starts with the field's name
    ("must be an http(s) URL"), or a whole `Refusal`.
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    # The field that plain text stands for, when it is sent in place of this object.
    shorthand: ClassVar[str | None] = None


InputT = TypeVar("InputT", bound=Input)


def read_arguments(arguments: object) -> dict[str, Any]:
    """A clean copy of a call's arguments, which may be missing or spelled out in a string."""
    given = _decoded(clean_json(arguments), dict)
    if given in (None, "", "null", []):
        return {}
    if not isinstance(given, dict):
        raise invalid("arguments", "`arguments` must be a JSON object.")
    return given


def parse(model: type[InputT], arguments: object) -> InputT:
    """Read arguments as real clients send them, or raise a `Refusal` that names one field."""
    return parse_clean(model, read_arguments(arguments))


def parse_clean(model: type[InputT], given: dict[str, Any]) -> InputT:
    """`parse`, for what `read_arguments` has given."""
    extras = CLIENT_EXTRAS - model.model_fields.keys()
    given = {key: value for key, value in given.items() if key not in extras}
    try:
        return model.model_validate(_tidy_object(model, given, ""))
    except ValidationError as error:
        raise _explain(error.errors(include_url=False, include_input=False)[0]) from None


@cache
def bare_type(annotation: Any) -> Any:
    """The type without `Annotated` and `| None`."""
    origin = get_origin(annotation)
    if origin in (Annotated, Union, UnionType):
        return bare_type(next(arg for arg in get_args(annotation) if arg is not NoneType))
    return annotation


def choices_of(kind: Any) -> list[str]:
    """The values of an enum or a `Literal`; empty for any other type."""
    if get_origin(kind) is Literal:
        return list(get_args(kind))
    if isinstance(kind, type) and issubclass(kind, Enum):
        return [member.value for member in kind]
    return []


def is_model(kind: Any) -> bool:
    return get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, Input)


def printable_key(key: str) -> str:
    """A key that the caller chose, if it is plainly a name and so safe to repeat in an error."""
    return key if re.fullmatch(r"[A-Za-z_ .-]{1,30}\d{0,2}", key) else "(name withheld)"


def _decoded(value: Any, wanted: type) -> Any:
    """The object or list that a string spells out in JSON; anything else unchanged."""
    opening = "{" if wanted is dict else "["
    if not (isinstance(value, str) and value.lstrip().startswith(opening)):
        return value
    try:
        decoded = json.loads(value, strict=False)
    except RecursionError:
        raise too_deep() from None
    except ValueError:
        return value
    return clean_json(decoded, depth=1)


def _tidy_object(model: type[Input], given: dict[str, Any], path: str) -> dict[str, Any]:
    tidy = {}
    for key, value in given.items():
        field = model.model_fields.get(key)
        if field is None:
            raise _unknown_key(key, model.model_fields, path)
        value = _tidy(field.annotation, value, f"{path}{key}")
        if value is not None and (value not in ([], {}) or field.is_required()):
            tidy[key] = value
    return tidy


def _tidy(annotation: Any, value: Any, path: str) -> Any:
    """The value in the form that `annotation` wants, or None for "not given"."""
    kind = bare_type(annotation)
    if isinstance(value, str):
        value = trim(value)
    if value is None or value == "":
        return None
    if get_origin(kind) is list:
        return _tidy_list(get_args(kind)[0], value, path)
    if is_model(kind) or get_origin(kind) is dict:
        return _tidy_mapping(kind, value, path)
    choices = choices_of(kind)
    if value == "null" and (choices or kind in (UUID, datetime, Credential)):
        return None
    if choices:
        return _choose(choices, value, path)
    if kind is str and isinstance(value, int | float):
        return json.dumps(value)
    return value


def _tidy_list(item_type: Any, value: Any, path: str) -> list[Any]:
    value = _decoded(value, list)
    items = value if isinstance(value, list) else [value]
    tidy = (_tidy(item_type, item, f"{path}[{index}]") for index, item in enumerate(items))
    return [item for item in tidy if item not in (None, {})]


def _tidy_mapping(kind: Any, value: Any, path: str) -> Any:
    decoded = _decoded(value, dict)
    shorthand = kind.shorthand if is_model(kind) else None
    if shorthand and isinstance(value, str) and value not in ("{}", "null"):
        # A pasted JSON error message is text too, unless it spells out this very object.
        is_object = isinstance(decoded, dict) and shorthand in decoded
        decoded = decoded if is_object else {shorthand: value}
    if decoded == "null":
        return None
    if is_model(kind) and isinstance(decoded, dict):
        return _tidy_object(kind, decoded, f"{path}.")
    return decoded


def squeezed(name: str) -> str:
    """A name without the case and separators that people vary."""
    return re.sub(r"[\s_-]", "", name).casefold()


def _choose(choices: list[str], value: Any, path: str) -> str:
    for choice in choices:
        if isinstance(value, str) and squeezed(choice) == squeezed(value):
            return choice
    raise invalid(_field_name(path), f"`{path}` must be one of: {', '.join(choices)}.")


def _unknown_key(key: str, known: Iterable[str], path: str) -> Refusal:
    names = {squeezed(name): name for name in known}
    close = difflib.get_close_matches(squeezed(key[:60]), names, n=1, cutoff=0.7)
    advice = f"use {', '.join(names.values())}." if names else "leave it out."
    if close:
        advice = f"did you mean `{names[close[0]]}`?"
    field = path + printable_key(key)
    return Refusal(422, "unknown_argument", f"`{field}` is not an argument; {advice}", field=field)


def _field_name(path: str) -> str:
    """Name the argument that an error is about. For an item of a plain list, name the list."""
    return re.sub(r"\[\d+\]$", "", path)


_COMPLAINTS = {
    "missing": "is required and cannot be empty",
    "string_too_long": "is over the limit of {max_length:,} characters; shorten it",
    "string_too_short": "needs at least {min_length:,} characters",
    "too_long": "is over the limit of {max_length:,} entries; send fewer",
    "too_short": "needs at least {min_length:,} entry",
    "greater_than_equal": "must be at least {ge}",
    "less_than_equal": "must be at most {le}",
    "value_error": "{error}",
}
_WANTED = {
    "string": "text",
    "int": "a whole number",
    "float": "a number",
    "finite": "a number",
    "bool": "true or false",
    "uuid": "an id (a UUID)",
    "list": "a list",
    "dict": "an object",
    "model": "an object",
}


def _explain(error: ErrorDetails) -> Refusal:
    steps = (f"[{s}]" if isinstance(s, int) else f".{printable_key(s)}" for s in error["loc"])
    path = "".join(steps).lstrip(".") or "arguments"
    if error["type"] in _COMPLAINTS:
        complaint = _COMPLAINTS[error["type"]].format(**error.get("ctx", {}))
    else:
        complaint = f"must be {_WANTED.get(error['type'].split('_')[0], 'in its documented form')}"
    return invalid(_field_name(path), f"`{path}` {complaint}.")
