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
from subprocess import DEVNULL, PIPE

from pairgora_client.readers.limits import MAX_SECONDS, too_slow
from pairgora_common.errors import Refusal

_NICENESS = 10  # requests come first, and an upload still ends on a busy machine
_MAX_WAIT = 4 * MAX_SECONDS


@dataclass
class Findings:
    """What the reading of an upload reports beside its items."""

    warnings: list[str] = field(default_factory=list)
    ignored: list[str] = field(default_factory=list)
    one_note: str = ""


def read_upload(path: Path, name: str, items: Path) -> Findings:
    """Write an upload's items into a file, for a `ItemFile`. Raises a `Refusal` past any limit."""
    # The process needs none of the site's settings, and so gets none of its secrets.
    kept = ("SYSTEMROOT", "LD_LIBRARY_PATH")
    env = {key: os.environ[key] for key in kept if key in os.environ}
    env |= {"PYTHONPATH": os.pathsep.join(sys.path), "TMPDIR": str(items.parent)}
    command = [sys.executable, "-P", "-m", "pairgora_client.readers.sandboxed"]
    task = json.dumps([str(path), name, str(items)]).encode()
    with subprocess.Popen(command, env=env, stdin=PIPE, stdout=PIPE, stderr=DEVNULL) as process:
        if sys.platform != "win32":  # from here, so that it gives way while it starts, too
            ours = os.getpriority(os.PRIO_PROCESS, 0)
            os.setpriority(os.PRIO_PROCESS, process.pid, ours + _NICENESS)
        try:
            printed = process.communicate(task, timeout=_MAX_WAIT)[0]
        except subprocess.TimeoutExpired:
            process.kill()
            raise too_slow() from None
    if process.returncode:  # it was stopped where Python could not report it, or a parser failed
        message = "This upload cannot be read within the site's limits; try `pairgora import`."
        raise Refusal(422, "unreadable", message)
    reply = json.loads(printed)
    if error := reply.get("error"):
        raise Refusal(error["status"], error["code"], error["message"])
    return Findings(**reply)
