"""What requests and the background jobs tell each other."""

import threading
from enum import StrEnum

from django.db import transaction

from matching import policy
from matching.models import Lease
from matching.replies import Progress, Service


class JobName(StrEnum):
    MATCH = "match"
    INTRODUCE = "introduce"
    NOTIFY = "notify"
    TIDY = "tidy"


ALARMS = {job: threading.Event() for job in JobName}

_DELAYS: dict[Progress, str] = {
    "running": "",
    "starting": "Needs wait until the embedding model has loaded, which it does on first use.",
    "waiting_for_model": "The embedding model cannot load just now, so needs wait; none is lost.",
    "waiting_for_judge": "The judge is not answering just now, so matches wait; none is lost.",
}


def wake(job: JobName) -> None:
    """Have this process look for work after the commit. Other processes find it by polling."""
    transaction.on_commit(ALARMS[job].set)


def service_reply(message: str) -> Service:
    """The fields that every reply starts with: the mode, `message`, and any delay."""
    progress = _progress()
    return {
        "ok": True,
        "mode": policy.current_mode(),
        "matching": progress,
        "assistant_message": f"{message} {_DELAYS[progress]}".strip(),
    }


def _progress() -> Progress:
    working = dict(Lease.objects.values_list("job", "working"))
    if not working.get(JobName.MATCH):
        return "starting" if working.get(JobName.MATCH) is None else "waiting_for_model"
    if working.get(JobName.INTRODUCE) is False and policy.current_mode() == "judge":
        return "waiting_for_judge"
    return "running"
