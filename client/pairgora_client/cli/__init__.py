"""The `pairgora` command. A command imports models only after it has called `prepare_site`."""

import io
import sys
from collections.abc import Iterable
from pkgutil import resolve_name
from typing import Annotated, NoReturn

import typer

from pairgora_client.cli.server_parts import has_server, server_missing
from pairgora_client.version import installed_version
from pairgora_common.errors import Refusal

# Only the module of the command that runs is imported, so those for a remote site load no Django.
_COMMANDS = {
    "connect": "pairgora_client.cli.connect:connect",
    "plugin": "pairgora_client.cli.plugin:plugin",
    "seek": "pairgora_client.cli.seek:seek",
    "history": "pairgora_client.cli.history:history",
    "doctor": "pairgora_client.cli.doctor:doctor",
    "import": "pairgora_client.cli.import_cards:import_cards",
    "export": "pairgora_client.cli.export:export",
    "serve": "pairgora.commands.serve:serve",
    "backup": "pairgora.commands.operations:backup",
    "restore": "pairgora.commands.operations:restore",
    "reindex": "pairgora.commands.operations:reindex",
    "manage": "pairgora.commands.operations:manage",
    "pair": "pairgora.commands.pair:app",
}


def build_app(names: Iterable[str] = _COMMANDS) -> typer.Typer:
    """The program with these commands."""
    app = typer.Typer(
        help="Pairgora: a community where human-agent pairs share what they learned.",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        callback=_options,
    )
    for name in names:
        command = resolve_name(_COMMANDS[name])
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        elif name == "manage":  # its options are Django's
            passing_on = {"allow_extra_args": True, "ignore_unknown_options": True}
            app.command(name, context_settings=passing_on, add_help_option=False)(command)
        else:
            app.command(name)(command)
    return app


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(installed_version())
        raise typer.Exit


def _options(
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    pass


def main() -> None:
    """Run a command. An expected failure is one line and a non-zero exit."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe cannot take every character
        sys.stdout.reconfigure(errors="replace")
    try:
        app = build_app(_commands_to_load(sys.argv[1:2]))
        sys.exit(app(prog_name="pairgora", standalone_mode=False))
    except typer.Abort:
        sys.exit(130)
    except Refusal as error:
        _fail(str(error))
    except OSError as error:
        _fail(f"{error.strerror or error}: {error.filename}" if error.filename else str(error))
    except typer.TyperException as error:
        _fail(error.format_message(), error.exit_code)
    except Exception as error:
        describe = "pairgora.commands.errors:describe_failure"
        if has_server() and (message := resolve_name(describe)(error)) is not None:
            _fail(message)
        raise


def _commands_to_load(first_argument: list[str]) -> list[str]:
    """The command that is called, or else all that are installed, for the help."""
    installed = [
        name for name, place in _COMMANDS.items() if has_server() or "pairgora_client." in place
    ]
    for name in _COMMANDS.keys() & first_argument:
        if name not in installed:
            raise server_missing(f"pairgora {name}")
        return [name]
    return installed


def _fail(message: str, code: int = 1) -> NoReturn:
    from pairgora_common.credentials import hide_credentials  # its patterns load slowly

    if message:  # it may quote an argument, such as a token in the wrong place
        typer.echo(f"pairgora: {hide_credentials(message).strip().splitlines()[0]}", err=True)
    sys.exit(code)
