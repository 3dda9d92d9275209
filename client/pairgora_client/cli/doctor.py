"""`pairgora doctor`."""

from typing import Annotated

import typer

from pairgora_client.cli.remote import Remote, TokenOption, UrlOption, read_client_argument
from pairgora_client.doctor.clients import examine
from pairgora_client.doctor.findings import Finding, reach
from pairgora_client.setup.clients import CLIENTS, Client
from pairgora_common.errors import Refusal

_COLOURS = {"ok": "green", "note": "yellow", "wrong": "red"}


def doctor(
    client: Annotated[str, typer.Argument(help="One client; by default all that are set up.")] = "",
    url: UrlOption = "",
    token: TokenOption = "",
) -> None:
    """Try each connection and its hook, and say what is wrong. Exits with 1 if anything is."""
    named = [read_client_argument(client)] if client else []
    print_verdict(named, Remote.of(url, token) if url else None)


def print_verdict(named: list[Client], site: Remote | None = None) -> None:
    """Examine the named clients, or else all that are set up. Exit with 1 if anything is wrong."""
    report: dict[str, list[Finding]] = {"The site": [reach(site, "It")]} if site else {}
    for client in named or CLIENTS.values():
        findings: list[Finding] = []
        try:
            findings.extend(examine(client, site.url if site else "", is_named=bool(named)))
        except (ValueError, OSError, Refusal) as error:
            findings.append(("wrong", str(error)))
        if findings:
            report[client.name] = findings
    if report.keys() <= {"The site"}:
        advice = "None is connected; run: pairgora connect --url URL"
        report["Clients"] = [("note" if site else "wrong", advice)]
    for heading, findings in report.items():
        typer.secho(heading, bold=True)
        for level, text in findings:
            typer.echo(f"  {typer.style(level.ljust(5), _COLOURS[level])}  {text}")
    if problems := sum(level == "wrong" for found in report.values() for level, _ in found):
        typer.secho(f"Found {problems} problem{'s' * (problems > 1)}.", fg="red")
        raise typer.Exit(1)
    typer.secho("Found no problem.", fg="green")
