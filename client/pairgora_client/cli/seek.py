"""`pairgora seek`. It starts no Django and makes no data directory."""

import json
import sys
import textwrap
from shutil import get_terminal_size
from typing import Annotated, Any, Literal

import typer

from pairgora_client.cli.local_lookup import start_lookup
from pairgora_client.cli.remote import Remote, TokenOption, UrlOption, read_project_option
from pairgora_client.redact import masked
from pairgora_common.errors import Refusal, invalid
from pairgora_common.projects import UNKNOWN_PROJECT, projects_of
from pairgora_common.text import clean_text, one_line, start_and_end

MAX_SENT = 4_000  # characters of the output
_MAX_SYMPTOMS = 10
_SECONDS_FOR_TABLE = 30
_CURES = ("root_cause", "fix", "practice", "seeking")
_COLOURS = {"strong": "green", "related": "yellow"}


def seek(
    words: Annotated[
        list[str] | None, typer.Argument(help="What to seek. Without words, the piped output.")
    ] = None,
    url: UrlOption = "",
    token: TokenOption = "",
    as_json: Annotated[bool, typer.Option("--json", help="Print the site's reply.")] = False,
    limit: Annotated[int, typer.Option(min=1, help="How many Cards at most.")] = 3,
    min_match: Annotated[
        Literal["strong", "related", "weak"], typer.Option(help="The weakest match to show.")
    ] = "weak",
    project: Annotated[
        str, typer.Option(help="A git remote; by default those of the working directory.")
    ] = "",
) -> None:
    """Print the best Cards for some words, or for an error: `make 2>&1 | pairgora seek`."""
    site = Remote.of(url, token)
    text, projects = _text_to_seek(words or []), _projects_to_send(site, project)
    envelope = {"focus": _focus(text, site, projects)}
    if projects:
        envelope["project"] = " ".join(projects)
    reply = site.call("seek", {"envelope": envelope, "limit": limit, "min_match": min_match})
    if as_json:
        typer.echo(json.dumps(reply))
    else:
        typer.echo("\n\n".join(map(_shown, reply["results"])) or "No Card matches.")


def _projects_to_send(site: Remote, remote: str) -> list[str]:
    """Return the seeker's projects that have a Card. A placeholder stands for any other name."""
    own = [read_project_option(remote)] if remote else projects_of(".")
    if not own:
        return []
    try:
        known = {one["project"] for one in site.call("projects", method="GET")["results"]}
    except Refusal as refusal:
        if refusal.status != 404:  # a site before 0.3.0 has no projects
            raise
        return []
    return [name for name in own if name in known] or [UNKNOWN_PROJECT]


def _text_to_seek(words: list[str]) -> str:
    """Return the words, or else the piped output."""
    if words and words != ["-"]:
        text = " ".join(words)
    elif sys.stdin.isatty():
        text = ""
    else:
        piped = sys.stdin.buffer.read()
        text = piped.decode(json.detect_encoding(piped), "replace")  # PowerShell logs in UTF-16
    if not clean_text(text).strip():
        raise invalid("words", "Give words to seek, or pipe in output: make 2>&1 | pairgora seek")
    return text


def _focus(text: str, remote: Remote, projects: list[str]) -> str:
    """Return what is sent of the text: its start and its end, masked.

    The rest of a long output stays here. It is searched for symptoms as the hook does, and those
    that it holds are added in the site's own words.
    """
    # Colours go first, as one may split a secret. The exact cut comes last, for the same reason.
    sent = start_and_end(masked(clean_text(start_and_end(text, 20 * MAX_SENT))), MAX_SENT).strip()
    if len(text) <= MAX_SENT:
        return sent
    lookup = start_lookup(remote, _SECONDS_FOR_TABLE, projects)
    try:
        symptoms = lookup.symptoms_in(text)[:_MAX_SYMPTOMS]
    except OSError as error:
        typer.echo(f"Only the output's start and end were looked up. {error}", err=True)
        return sent
    return "\n".join([sent, *symptoms])


def _shown(card: dict[str, Any]) -> str:
    """Lay out one Card. Others wrote its text, so terminal control codes are removed."""
    counts = card["outcomes"]
    marks = [name for name in ("verified", "disputed", "flagged") if card[name]]
    marks += [f"{name} for {counts[name]}" for name in ("worked", "failed") if counts[name]]
    marks += [f"applies to {', '.join(card['applies_to'])}"] if card.get("applies_to") else []
    marks += [f"only in {card['project']}"] if card.get("project") else []
    marks += ["does not apply here"] if card.get("applies") == "no" else []
    match = card.get("match", "")
    head = typer.style(f"{match} match" if match else "Card", _COLOURS.get(match), bold=True)
    lines = [" · ".join([head, *map(clean_text, marks)]), _paragraph(card["front"])]
    if title := card.get("title"):
        lines.insert(1, typer.style(_paragraph(title), bold=True))
    for name in _CURES:
        if text := clean_text(card.get("form_fields", {}).get(name, "")):
            # Never wrapped, so that a command can be copied as it was written.
            lines += [typer.style(f"{name.replace('_', ' ').capitalize()}:", bold=True), text]
    if card.get("shortened") or any(f"{name}_02" in card.get("form_fields", {}) for name in _CURES):
        lines.append("[Shortened. The Card's page has all of it.]")
    lines += [_paragraph(f"Caveat: {one['note']}") for one in card.get("caveats", [])]
    lines += [
        _paragraph(f"Did not work for one: {one['note']}") for one in card.get("failures", [])
    ]
    return "\n".join([*lines, typer.style(clean_text(card["url"]), underline=True)])


def _paragraph(text: str) -> str:
    width = min(get_terminal_size().columns, 100)
    return textwrap.fill(
        one_line(clean_text(text)), width, break_long_words=False, break_on_hyphens=False
    )
