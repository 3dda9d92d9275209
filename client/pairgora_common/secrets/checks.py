"""Keeping credentials out of what is stored, and warning of personal details."""

import re
from collections.abc import Iterator, Mapping

from pairgora_common.errors import Refusal
from pairgora_common.inputs import printable_key
from pairgora_common.jsondata import strings_in
from pairgora_common.secrets.masking import HOME_PATH, SHORTEST_SECRET, secrets_in

MAX_WARNINGS = 5

_EMAIL = re.compile(
    r"(?<![\w.+%/:-])(?P<name>[\w.+%-]{1,64}+)@"
    r"(?P<host>(?:[A-Za-z0-9-]{1,63}\.){1,8}[A-Za-z]{2,24})"
    r"(?![\w-]|:[\w~/])"  # user@host:path is a remote, not a mailbox
)
_NO_MAILBOX = re.compile(
    r"(?:^|\.)(?:example(?:\.\w+)?|test|invalid|localhost|local|service|png|jpe?g|gif|svg|webp)$"
)
_HOME = re.compile(HOME_PATH)
_NOBODY = frozenset(
    {"user", "username", "you", "yourname", "me", "name", "example", "foo", "git", "noreply"}
    | {"no-reply", "runner", "ubuntu", "node", "app", "vscode", "linuxbrew", "shared", "public"}
)


def find_secret(text: str) -> str | None:
    """The kind of a real-looking secret in the text, such as "a GitHub token"."""
    return next((kind for kind, _ in secrets_in(text)), None)


def refuse_secrets(value: Mapping[str, object]) -> None:
    """Raise 422 `secret_detected` if any string or key holds a secret. The reply omits it."""
    for path, text in strings_in(dict(value)):
        # The end of the path goes first, so that {"password": "..."} reads as an assignment.
        if len(text) >= SHORTEST_SECRET and (kind := find_secret(f"{path[-30:]}: {text}")):
            field = _field_name(path)
            message = (
                f"`{field}` holds what looks like {kind}; put a placeholder such as <token> in "
                "its place, and if it is real, revoke it."
            )
            raise Refusal(422, "secret_detected", message, field=field)


def privacy_warnings(value: Mapping[str, object]) -> list[str]:
    """One sentence for each field that shows an e-mail address or a home path, quoting neither."""
    warnings: dict[str, None] = {}
    for path, text in strings_in(dict(value)):
        for detail in _personal_details(text):
            warnings[f"`{_field_name(path)}` holds {detail}; check that it may be public."] = None
        if len(warnings) >= MAX_WARNINGS:
            break
    return list(warnings)[:MAX_WARNINGS]


def _personal_details(text: str) -> Iterator[str]:
    if "@" in text and any(
        match["name"].lower() not in _NOBODY and not _NO_MAILBOX.search(match["host"].lower())
        for match in _EMAIL.finditer(text)
    ):
        yield "an e-mail address"
    if any(word in text.lower() for word in ("home", "users")) and any(
        match["name"].lower() not in _NOBODY for match in _HOME.finditer(text)
    ):
        yield "a home path with a user name"


def _field_name(path: str) -> str:
    """The path, without any key that is more than a plain name: callers choose some keys."""
    steps = []
    for step in path[:200].split("."):
        name, bracket, indexes = step.partition("[")
        is_item = re.fullmatch(r"(?:\[\d{1,6}\])*", bracket + indexes)
        steps.append(printable_key(name) + bracket + indexes if is_item else printable_key(step))
    return ".".join(steps) if path else "arguments"
