"""Where the hook starts: it reads a client's event, prints any reply, and always exits with 0."""

import _thread
import json
import os
import sys
import time
from pathlib import Path

from pairgora_client.hook.events import Event
from pairgora_client.hook.run import Run
from pairgora_client.hook.site import Site, hook_connection

SECONDS = 1.5  # until it stops waiting for the site
SECONDS_VARIABLE = "PAIRGORA_HOOK_SECONDS"
# `doctor` adds this key to its made-up event, and gets a report in place of silence.
TRIAL_KEY = "pairgora_trial"
_SECONDS_TO_FINISH = 0.15


def main(arguments: list[str], hook_file: str) -> None:
    if len(arguments) != 1 or arguments[0] in ("install", "remove", "-h", "--help"):
        from pairgora_client.setup import standalone

        standalone.main(arguments, hook_file)
        return
    try:
        seconds = float(os.environ.get(SECONDS_VARIABLE) or SECONDS)
        deadline = time.monotonic() + seconds
        _thread.start_new_thread(_exit_after, (seconds + _SECONDS_TO_FINISH,))
        sent = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
        answer = _trial_report if TRIAL_KEY in sent else _reply
        if reply := answer(Event(arguments[0], sent), arguments[0], Path(hook_file), deadline):
            print(json.dumps(reply), flush=True)
    finally:  # a failure of ours must never become the agent's
        os._exit(0)


def _exit_after(seconds: float) -> None:
    time.sleep(seconds)
    os._exit(0)


def _site(client: str, hook_file: Path) -> Site:
    connection = hook_connection(client, hook_file.parent)
    return Site(connection.url, connection.token_for_hook())


def _reply(event: Event, client: str, hook_file: Path, deadline: float) -> object:
    run = Run(event, _site(client, hook_file), deadline)
    if event.is_command and (text := run.after_command()):
        return event.client.context_reply(event.name, text)
    if event.ends_turn and (text := run.after_turn()):
        return event.client.continue_reply(text)
    return None


def _trial_report(event: Event, client: str, hook_file: Path, deadline: float) -> object:
    """Look up a failure as always, and say what happened on the way."""
    from pairgora_client.hook.table import Table

    report: dict[str, object] = {"python": sys.version.split()[0]}
    try:
        site = _site(client, hook_file)
        table = Table(site.url, site.token)
        table.check_writable()
        report |= {"url": site.url, "table_was_damaged": table.is_damaged}
        site.end_pause()
        started = time.monotonic()
        report["caller"] = json.loads(site.fetch("caller", deadline) or "{}").get("caller", "")
        report["seconds"] = time.monotonic() - started
        Run(event, site, deadline).after_command()
        report["problem"] = site.failure
        site.end_pause()  # so that the hook works as soon as the problem is mended
    except OSError as error:
        report["problem"] = f"It cannot use its files: {error}. XDG_STATE_HOME moves them."
    except Exception as error:
        report["problem"] = str(error) or repr(error)
    return report
