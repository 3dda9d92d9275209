"""The commands' way to the server's code, which the client's own install lacks."""

from importlib.util import find_spec
from pkgutil import resolve_name
from typing import Any

from pairgora_common.errors import Refusal


def has_server() -> bool:
    return all(map(find_spec, ("pairgora", "django")))


def server_part(name: str, needed_for: str) -> Any:
    """Import `module:attribute` of the server, or refuse with a line that says what to install."""
    if not has_server():
        raise server_missing(needed_for)
    return resolve_name(name)


def server_missing(needed_for: str) -> Refusal:
    message = (
        f"`{needed_for}` needs the server, and only the client is installed; in its place, install "
        "the package `pairgora` from the top of the repository, as with `uv tool install --force .`"
    )
    return Refusal(501, "server_missing", message)
