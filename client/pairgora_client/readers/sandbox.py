"""Reading an upload in a process of its own, with limits on its CPU time and its memory.

Every format is read here, so a parser that some input makes slow or greedy costs the site nothing
more than these limits, and holds up no other request.
"""

import json
import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

from pairgora_client.readers.limits import MAX_SECONDS, too_slow
from pairgora_common.errors import Refusal

_MAX_WAIT = 4 * MAX_SECONDS  # on a busy machine, where the process gives way to all others


@dataclass
class Findings:
    """What reading gave, beside the items."""

    warnings: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    one_note: str = ""


def read_upload(path: Path, name: str, items: Path) -> Findings:
    """Write an upload's items into a file, for a `Spool`. Raises a `Refusal` past any limit."""
    # The process needs none of the site's settings, and so gets none of its secrets.
    kept = ("SYSTEMROOT", "LD_LIBRARY_PATH")
    env = {key: os.environ[key] for key in kept if key in os.environ}
    env |= {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(items.parent)}
    command = [sys.executable, "-P", "-m", "pairgora_client.readers.sandboxed"]
    task = json.dumps([str(path), name, str(items)]).encode()
    try:
        done = subprocess.run(command, input=task, env=env, capture_output=True, timeout=_MAX_WAIT)
    except subprocess.TimeoutExpired:
        raise too_slow() from None
    if done.returncode:  # it was stopped where Python could not report it, or a parser failed
        message = "This upload cannot be read within the site's limits; try `pairgora import`."
        raise Refusal(422, "unreadable", message)
    reply = json.loads(done.stdout)
    if error := reply.get("error"):
        raise Refusal(error["status"], error["code"], error["message"])
    return Findings(**reply)
