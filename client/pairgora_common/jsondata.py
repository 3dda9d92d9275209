"""Reading and walking JSON that came from outside."""

import json
import math
from collections.abc import Callable, Iterator
from typing import Any

from pairgora_common.errors import Refusal
from pairgora_common.text import clean_text

MAX_BODY_BYTES = 1024 * 1024
MAX_DEPTH = 32


def too_large() -> Refusal:
    return Refusal(413, "too_large", "The request body is over the limit of 1 MB; send less.")


def too_deep() -> Refusal:
    message = f"The JSON is nested deeper than the limit of {MAX_DEPTH} levels; flatten it."
    return Refusal(422, "too_deep", message)


def load_json(source: bytes | str) -> Any:
    """Parse a request body, or refuse it. Pass what it holds through `clean_json` before use."""
    if len(source) > MAX_BODY_BYTES:
        raise too_large()
    try:
        return json.loads(source, strict=False)
    except RecursionError:
        raise too_deep() from None
    except ValueError:
        raise Refusal(422, "invalid_json", "The body is not JSON; send one JSON object.") from None


def clean_json(value: Any, depth: int = 0) -> Any:
    """A copy that either database can store: clean strings and keys, finite numbers."""
    if isinstance(value, str):
        return clean_text(value)
    if isinstance(value, float) and not math.isfinite(value):
        return str(value)
    if not isinstance(value, dict | list):
        return value
    if depth >= MAX_DEPTH:
        raise too_deep()
    if isinstance(value, list):
        return [clean_json(item, depth + 1) for item in value]
    return {clean_text(str(key)): clean_json(item, depth + 1) for key, item in value.items()}


def strings_in(value: object, path: str = "") -> Iterator[tuple[str, str]]:
    """Every string with its path, such as `refs[0].url`. A key has the path of its object."""
    if isinstance(value, str):
        yield path, value
    elif isinstance(value, dict):
        for key, item in value.items():
            yield path, key
            yield from strings_in(item, f"{path}.{key}" if path else key)
    elif isinstance(value, list):
        for index, item in enumerate(value):
            yield from strings_in(item, f"{path}[{index}]")


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    """A copy with `change` applied to every string value."""
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {key: map_strings(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [map_strings(item, change) for item in value]
    return value
