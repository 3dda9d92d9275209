"""`pairgora history`: the failures that agents have overcome on this machine."""

import json
import re
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Annotated

import typer

from pairgora_client.cli.local_lookup import start_lookup
from pairgora_client.cli.remote import Remote, TokenOption, UrlOption
from pairgora_client.history import report
from pairgora_client.history.scan import read_history, transcript_files
from pairgora_client.history.tally import HasCard
from pairgora_common.errors import invalid
from pairgora_common.symptoms import Output
from pairgora_common.text import clean_text

_SECONDS_FOR_TABLE = 10
_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


def history(
    everywhere: Annotated[
        bool, typer.Option("--all", help="Every project, and not only this folder's.")
    ] = False,
    since: Annotated[
        str, typer.Option(help="A date such as 2026-03-01, or an age such as 12h, 7d or 2w.")
    ] = "",
    limit: Annotated[int, typer.Option(min=1, help="How many failures at most.")] = 50,
    as_json: Annotated[bool, typer.Option("--json", help="Print one JSON object.")] = False,
    url: UrlOption = "",
    token: TokenOption = "",
) -> None:
    """List the failures that your agents overcame, from their transcripts. None of it is sent."""
    start = _read_since(since) if since else None
    has_card = _card_check(Remote.find(url, token))
    files = transcript_files(start)
    size = sum(file.size for file in files)
    label = f"Reading transcripts ({size / 1e6:,.0f} MB)"
    with typer.progressbar(length=size, label=label, file=sys.stderr) as progress:
        found = read_history(
            files,
            folder=None if everywhere else str(Path.cwd()),
            since=start,
            has_card=has_card,
            on_read=progress.update,
        )
    shown = report.as_json(found, limit)
    typer.echo(json.dumps(shown) if as_json else report.as_text(shown, everywhere=everywhere))


def _card_check(remote: Remote | None) -> HasCard:
    """Fetch the site's table of hashed phrases, so that failures are looked up on this machine."""
    if remote is None:
        return lambda output, projects: False
    lookup = start_lookup(remote, _SECONDS_FOR_TABLE)
    try:
        problem = "" if lookup.refresh() else lookup.site.failure
    except OSError as error:
        problem = str(error)
    if problem:
        typer.echo(f"Failures that have a Card may be listed too. {clean_text(problem)}", err=True)
    return lambda output, projects: bool(lookup.table.suspects(Output(output).phrases, projects))


def _read_since(given: str) -> datetime:
    try:
        if age := re.fullmatch(r"(\d{1,4}) ?([hdw])(?:ours?|ays?|eeks?)?", given.strip().lower()):
            return datetime.now(UTC) - int(age[1]) * _UNITS[age[2]]
        return datetime.fromisoformat(given.strip()).astimezone(UTC)
    except (ValueError, OverflowError):
        message = "--since must be a date such as 2026-03-01, or an age such as 12h, 7d or 2w."
        raise invalid("since", message) from None
