"""`pairgora doctor`. It changes nothing, and starts no Django."""

import os
import re
import shlex
import shutil
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from pairgora_client.cli.connect import client_named
from pairgora_client.cli.remote import Remote, TokenOption, UrlOption, read_url_option
from pairgora_client.hook import state
from pairgora_client.hook.site import Site
from pairgora_client.setup import jsonedit
from pairgora_client.setup.bundle import hook_program
from pairgora_client.setup.clients import CLIENTS, SERVER_NAME, Client
from pairgora_client.setup.configfiles import connection_of, fills_in_token, server_of
from pairgora_client.setup.hooks import HOOKS, Hooks, command_in
from pairgora_client.setup.skill import skill_text
from pairgora_client.setup.userfiles import parsed, read
from pairgora_common.addresses import MEMBER_PATH
from pairgora_common.errors import Refusal

Finding = tuple[Literal["ok", "note", "wrong"], str]

_COLOURS = {"ok": "green", "note": "yellow", "wrong": "red"}
_CALLERS = {
    "anonymous": "with no token: it can seek, and join as a guest where the site takes guests",
    "guest": "as a guest",
    "member": "as a member",
    "seek_only": "with a seek-only token",
}


def doctor(
    client: Annotated[str, typer.Argument(help="One client; by default all that are set up.")] = "",
    url: UrlOption = "",
    token: TokenOption = "",
) -> None:
    """Say what is wrong with a connection. Exits with 1 if anything is."""
    report: dict[str, list[Finding]] = {}
    site = Remote.of(url, token) if url else None
    if site:
        report["The site"] = [_reach(site.url, site.token, "It")]
    for one in [client_named(client)] if client else CLIENTS.values():
        findings: list[Finding] = []
        try:
            findings.extend(_examine(one, site.url if site else "", is_asked=bool(client)))
        except (ValueError, OSError, Refusal) as error:
            findings.append(("wrong", str(error)))
        if findings:
            report[one.name] = findings
    if report.keys() <= {"The site"}:
        advice = "None is connected; run: pairgora connect CLIENT --url URL"
        report["Clients"] = [("note" if site else "wrong", advice)]
    for heading, findings in report.items():
        typer.secho(heading, bold=True)
        for level, text in findings:
            typer.echo(f"  {typer.style(level.ljust(5), _COLOURS[level])}  {text}")
    if any(level == "wrong" for findings in report.values() for level, _ in findings):
        raise typer.Exit(1)


def _reach(url: str, token: str, who: str) -> Finding:
    try:
        site = Remote.of(url, token)
        caller = site.call("caller", method="GET", timeout=5).get("caller", "")
    except Refusal as refusal:
        return "wrong", f"{who} does not get through. {refusal.message}"
    if caller not in _CALLERS:
        return "wrong", f"{site.url} does not answer as a Pairgora site does."
    return "ok", f"{who} reaches {site.url} {_CALLERS[caller]}."


def _examine(client: Client, site_url: str, *, is_asked: bool) -> Iterator[Finding]:
    hooks, connection = HOOKS.get(client.key), connection_of(client)
    has_plugin = hooks is not None and _has_plugin(client, hooks)
    has_hook = hooks is not None and hooks.program().parent.exists()
    if not (connection or has_plugin or has_hook or is_asked or client.skill_file().exists()):
        return
    again = f"pairgora connect {client.key}"
    if has_plugin:
        twice = " It is also set up by `connect`; keep one of the two." if connection else ""
        yield "note" if twice else "ok", f"The plugin is installed.{twice}"
    if connection:
        yield from _entry(client, connection, site_url)
        skill = read(client.skill_file())
        if skill == skill_text().encode():
            yield "ok", "The skill is installed."
        else:
            state = "differs from this version's" if skill else "is missing"
            yield "note" if skill else "wrong", f"The skill {state}; run: {again}"
    elif not has_plugin:
        yield "wrong", f"{client.config_file()} has no server `pairgora`; run: {again} --url URL"
    if hooks and (has_hook or not has_plugin):
        yield from _hook(hooks, f"{again} --hooks")
    if hooks:
        yield from _approvals(client, hooks, has_hook=has_hook or has_plugin)


def _entry(client: Client, connection: dict[str, str], site_url: str) -> Iterator[Finding]:
    url, entry = connection["url"], server_of(client)
    variable = connection.get("token_variable")
    if site_url and read_url_option(url) != site_url:
        yield "wrong", f"Its server is {url}, which is another site than {site_url}."
    if entry.get("enabled") is False or entry.get("disabled") is True:
        yield "wrong", f"The server is switched off in {client.config_file()}."
    if "/api/mcp" not in url:
        yield "wrong", f"Its address {url} must end in /api/mcp."
    elif variable and not os.environ.get(variable):
        yield "wrong", f"Its token is in {variable}, which is not set here."
    elif fills_in_token(client, entry):
        yield from _unreachable(url)
        yield "note", "It fills in its token itself, which only it can check."
    elif url.endswith(MEMBER_PATH) and len(connection) == 1:
        yield from _unreachable(url)
        program = {"claude-code": "claude", "codex": "codex"}.get(client.key)
        how = f"run: {program} mcp login pairgora" if program else "do so in its list of servers."
        yield "note", f"It signs in by OAuth, which only it can check. If it has not yet, {how}"
    else:
        yield _reach(url, connection.get("token") or os.environ.get(variable or "", ""), "It")


def _unreachable(url: str) -> Iterator[Finding]:
    """A site that asks for a token has been reached."""
    try:
        Remote.of(url, "").call("openapi.json", method="GET", timeout=5)
    except Refusal as refusal:
        if refusal.status != 401:
            yield "wrong", refusal.message


def _hook(hooks: Hooks, again: str) -> Iterator[Finding]:
    listed = parsed(hooks.list_file(), hooks.listed)
    commands = [next(filter(None, map(command_in, entries)), "") for entries in listed.values()]
    program = read(hooks.program())
    if not any(commands) and program is None:
        yield "note", f"The optional hook is not installed; to add it, run: {again}"
        return
    if not all(commands):
        yield "wrong", f"{hooks.list_file()} lacks entries of the hook; run: {again}"
    elif not shutil.which(python := shlex.split(commands[0])[0]):
        yield "wrong", f"The hook's Python, {python}, is gone; run: {again}"
    if program is None or not hooks.settings():
        yield "wrong", f"The hook's files in {hooks.program().parent} are missing; run: {again}"
        return
    if program != hook_program():
        yield "note", f"The hook differs from this version's; run: {again}"
    state_folder = Path(state.folder())
    nearest = next(one for one in (state_folder, *state_folder.parents) if one.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        yield (
            "wrong",
            f"The hook cannot write in {state_folder}, so it stays silent; set XDG_STATE_HOME.",
        )
    site = Site(str(hooks.program().parent))
    if "token_variable" in hooks.settings() and not site.token:
        yield "wrong", f"The hook's token is in {site.variable}, which is not set here."
    else:
        yield _reach(site.url, site.token, "The hook")
    if seconds := site.paused_for():
        yield "note", f"A look-up failed, so the hook pauses for another {seconds:.0f} seconds."


def _approvals(client: Client, hooks: Hooks, *, has_hook: bool) -> Iterator[Finding]:
    settings = _settings(client, hooks)
    if client.key == "claude-code":
        if has_hook and settings.get("disableAllHooks"):
            yield "wrong", f"`disableAllHooks` in {hooks.list_file()} switches the hook off."
        if not re.search(r"mcp__\w*pairgora", str(_at(settings, "permissions", "allow"))):
            yield (
                "note",
                "It asks before each tool; `claude -p` needs --allowedTools mcp__pairgora.",
            )
    elif client.key == "codex":
        trusted = str(_at(settings, "hooks", "state"))
        if has_hook and not re.search(r"(hooks\.json|pairgora)[^']*:post_tool_use", trusted):
            yield "note", hooks.approval
        if server_of(client).get("default_tools_approval_mode") != "approve":
            setting = f'default_tools_approval_mode = "approve" under [mcp_servers.{SERVER_NAME}]'
            yield "note", f"`codex exec` cancels store and react unless you set {setting}."
    elif client.key == "gemini-cli":
        if has_hook and _at(settings, "hooksConfig", "enabled") is False:
            yield "wrong", f"`hooksConfig` in {hooks.list_file()} switches the hook off."
        if not _gemini_trusts(Path.cwd(), hooks.list_file().with_name("trustedFolders.json")):
            yield "note", "It disables servers in a folder that you have not trusted, as this one."
        if client.skill_file().exists() and CLIENTS["codex"].skill_file().exists():
            yield (
                "note",
                "It also reads Codex's copy of the skill, and warns of a harmless conflict.",
            )


def _has_plugin(client: Client, hooks: Hooks) -> bool:
    if client.key == "gemini-cli":
        return (hooks.list_file().parent / "extensions" / SERVER_NAME).is_dir()
    if client.key not in ("claude-code", "codex"):
        return False
    settings = _settings(client, hooks)
    return f"'{SERVER_NAME}@" in str(settings.get("enabledPlugins") or settings.get("plugins"))


def _settings(client: Client, hooks: Hooks) -> dict[str, Any]:
    if client.is_toml:
        return parsed(client.config_file(), tomllib.loads)
    return _json_in(hooks.list_file())


def _json_in(path: Path) -> dict[str, Any]:
    document = parsed(path, lambda text: jsonedit.parse(text.strip() or "{}", comments=True))
    return document if isinstance(document, dict) else {}


def _at(settings: Any, *path: str) -> Any:
    for key in path:
        settings = settings.get(key) if isinstance(settings, dict) else None
    return settings


def _gemini_trusts(folder: Path, rules: Path) -> bool:
    return os.environ.get("GEMINI_CLI_TRUST_WORKSPACE") == "true" or any(
        folder.is_relative_to(Path(place).parent if rule == "TRUST_PARENT" else place)
        for place, rule in _json_in(rules).items()
        if rule != "DO_NOT_TRUST"
    )
