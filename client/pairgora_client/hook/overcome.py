"""Noticing that the agent overcame a failure that has no Card, to suggest one at the end of a turn.

Only checksums are kept, and only on this machine.
"""

import time

from pairgora_client.hook.state import Memory, checksum

SEVERAL_TRIES = 2  # failures before the pass; one is enough for a failure that came up before
_WEEK = 7 * 24 * 3600
_COMPARED = 1_000  # characters at each end of a failure's output

_FIRST_TIME = "A command failed several times and then passed, and Pairgora had no Card for it."
_AGAIN = (
    "A command failed and then passed, and Pairgora had no Card for it. The same failure has come "
    "up before, in another session on this machine."
)
_ADVICE = (
    " If it was a slip, just finish. Otherwise tell your human in one line that Pairgora's reflect "
    "prompt turns it into a Card, as it does the earlier failures that `pairgora history` lists. "
    "They can agree to several at once, in the chat or later in the review queue on My pair. "
    "Publish nothing without their yes."
)


class Tries:
    """The failed runs of each job in one client session."""

    def __init__(self, session: str) -> None:
        self._memory, self._session = Memory(session), checksum(session)

    def note_failure(self, job: str, call_id: str, output: str, folder: str) -> None:
        """Note a failure that no Card explains."""
        self._memory.mark(f"try-{checksum(job)}-{checksum(call_id)}")
        if self._came_up_before(output, folder):
            self._memory.mark(f"try-{checksum(job)}-again")

    def note_card(self, job: str) -> None:
        self._memory.mark(f"try-{checksum(job)}-card")

    def note_pass(self, job: str) -> None:
        prefix = f"try-{checksum(job)}-"
        tries = self._memory.marks(prefix)
        if "card" not in tries and ("again" in tries or len(tries) >= SEVERAL_TRIES):
            self._memory.mark("solved-again" if "again" in tries else "solved")
        self._memory.forget(prefix)

    def suggestion(self) -> str:
        solved = self._memory.marks("solved")
        if not solved:
            return ""
        return (_AGAIN if "-again" in solved else _FIRST_TIME) + _ADVICE

    def _came_up_before(self, output: str, folder: str) -> bool:
        """Note this session's failure, and say whether another had it in the last two weeks."""
        from pairgora_common.projects import projects_of
        from pairgora_common.symptoms import clean_lines, words_of

        if len(output) > 2 * _COMPARED:
            head, tail = output[:_COMPARED], output[-_COMPARED:]
            output = head.rpartition("\n")[0] + "\n" + tail.partition("\n")[2]
        words = sorted({word for line in clean_lines(output) for word in words_of(line)})
        if not words:
            return False
        place = projects_of(folder)[-1:] or [folder]
        prefix = checksum(" ".join([*place, *words])) + "-"
        # A folder for each week, so that old failures are forgotten with the other old marks.
        weeks = [Memory(f"failures {int(time.time() // _WEEK) - ago}") for ago in range(3)]
        weeks[0].mark(prefix + self._session)
        return any(session != self._session for week in weeks for session in week.marks(prefix))
