"""Pairing each failure in one transcript with the later run of the same job that passed."""

import os
import re
from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import islice, pairwise

from pairgora_client.history.failure_lines import FailureLines, ended_badly, failure_lines
from pairgora_client.history.shell import CommandLine, Step, does_same_job, read_command
from pairgora_client.readers.transcripts import Edit, Event, Remark, Run

MAX_EVENTS = 300  # that are remembered; a failure whose pass comes later counts as not overcome
MAX_OPEN_JOBS = 12
LONGEST_PAUSE = 300  # seconds that count between two events: a longer one is the human's lunch
_MAX_OUTPUT = 20_000  # characters that are kept of each end
_MAY_HIDE_EXIT_CODE = re.compile(r"[|;\n]")


@dataclass
class Episode:
    """One failure, from its first run to the pass. `passed` is None if it was never overcome."""

    runs: list[Run]  # those that failed in this way
    passed: Run | None = None
    got_past: Run | None = None  # the first run without this failure, which may fail in a new way
    between: tuple[Event, ...] = ()  # from the first failure up to `got_past`
    before: tuple[Event, ...] = ()
    conclusion: str = ""  # what the agent said after the pass

    @property
    def first(self) -> Run:
        return self.runs[0]

    @cached_property
    def lines(self) -> FailureLines:
        return failure_lines(self.first.output, self.passed.output if self.passed else "")

    @property
    def other_runs(self) -> list[Run]:
        """The commands in between that did something, apart from the failures themselves."""
        runs = (event for event in self.between if isinstance(event, Run))
        return [run for run in runs if run not in self.runs and read_command(run.command).steps]

    @property
    def files_changed(self) -> list[str]:
        return files_written([*self.between, *filter(None, [self.got_past])])

    @property
    def last_round(self) -> tuple[Event, ...]:
        """What happened after the last failed run. Unlike the earlier tries, it helped."""
        ends = (at for at, event in enumerate(self.between, 1) if event is self.runs[-1])
        return self.between[next(ends, 0) :]

    @property
    def remarks(self) -> list[str]:
        said = [event.text for event in self.between if isinstance(event, Remark)]
        return [text.strip() for text in [*said, self.conclusion] if text.strip()]

    @property
    def seconds(self) -> int:
        events = [self.first, *self.between, *filter(None, [self.got_past])]
        times = [moment for event in events if (moment := moment_of(event))]
        gaps = ((later - earlier).total_seconds() for earlier, later in pairwise(times))
        return round(sum(min(max(gap, 0), LONGEST_PAUSE) for gap in gaps))


def moment_of(event: Event) -> datetime | None:
    try:
        moment = datetime.fromisoformat(event.time)
    except ValueError:
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def folder_of(run: Run) -> str:
    """Return the folder in which a run did its work, after any `cd`."""
    return os.path.normpath(os.path.join(run.folder, read_command(run.command).folder))  # noqa: PTH118


def files_written(events: Iterable[Event]) -> list[str]:
    """Return the files that were edited, with a client's tool or from the shell."""
    paths = []
    for event in events:
        if isinstance(event, Edit):
            paths.append(event.path)
        elif isinstance(event, Run):
            writes = read_command(event.command).writes
            paths += [os.path.join(folder_of(event), path) for path in writes]  # noqa: PTH118
    return list(dict.fromkeys(map(os.path.normpath, paths)))


def episodes_in(events: Iterable[Event]) -> Iterator[Episode]:
    """Yield the episodes of one transcript, holding only its latest events in memory."""
    tracker = _Tracker()
    for event in events:
        if finished := tracker.add(event):
            yield from finished
    yield from tracker.finish()


@dataclass
class _OpenJob:
    """A job that has failed, and has not passed since."""

    step: Step
    failures: list[tuple[int, Run]]  # each with its position among the events


class _Tracker:
    def __init__(self) -> None:
        self._events: deque[Event] = deque(maxlen=MAX_EVENTS)
        self._count = 0
        self._open: list[_OpenJob] = []
        self._overcome: list[Episode] = []  # these wait for what the agent says next

    def add(self, event: Event) -> list[Episode]:
        """Take the next event, and return the episodes that it completes."""
        self._events.append(event)
        self._count += 1
        finished: list[Episode] = []
        if isinstance(event, Remark):
            finished, self._overcome = self._overcome, []
            for episode in finished:
                episode.conclusion = event.text
        elif isinstance(event, Run):
            _shorten(event)
            if _has_failed(event):
                finished, self._overcome = self._overcome, []
                self._note_failure(event, read_command(event.command).steps[-1])
            elif self._open and not event.failed:
                self._note_pass(event, read_command(event.command))
        while self._open and (len(self._open) > MAX_OPEN_JOBS or self._is_stale(self._open[0])):
            oldest = self._open[0]
            finished.append(Episode([oldest.failures.pop(0)[1]]))
            if not oldest.failures:
                self._open.pop(0)
            self._open.sort(key=lambda job: job.failures[0][0])
        return finished

    def finish(self) -> list[Episode]:
        return self._overcome + [Episode([job.failures[0][1]]) for job in self._open]

    def _is_stale(self, job: _OpenJob) -> bool:
        return self._count - job.failures[0][0] >= MAX_EVENTS - 1

    def _note_failure(self, run: Run, step: Step) -> None:
        for job in self._open:
            if does_same_job(job.step, step, job.failures[-1][1].output):
                job.step = step
                job.failures.append((self._count, run))
                return
        self._open.append(_OpenJob(step, [(self._count, run)]))

    def _note_pass(self, run: Run, line: CommandLine) -> None:
        for job in list(self._open):
            output = job.failures[-1][1].output
            if line.hides_exit_code and _is_cut_from(run, output):
                continue
            if any(does_same_job(job.step, step, output) for step in line.steps):
                self._open.remove(job)
                self._overcome += self._episodes_of(job.failures, run)

    def _episodes_of(self, failures: list[tuple[int, Run]], passed: Run) -> Iterator[Episode]:
        """Yield an episode for each way in which the job failed, one after the other.

        A failure that came and went between two runs of another was a wrong turn, and gets none.
        """
        kinds = _kinds_of([run.output for _, run in failures], passed.output)
        tries = [*failures, (self._count, passed)]
        start = 0
        while start < len(failures):
            same = [at for at in range(start, len(kinds)) if kinds[at] == kinds[start]]
            begun, (ended, got_past) = tries[start][0], tries[same[-1] + 1]
            yield Episode(
                [failures[at][1] for at in same],
                passed,
                got_past,
                between=self._span(begun + 1, ended),
                before=self._span(0, begun + 1),
            )
            start = same[-1] + 1

    def _span(self, start: int, end: int) -> tuple[Event, ...]:
        """Return the remembered events from one position up to, but without, another."""
        oldest = self._count - len(self._events) + 1
        return tuple(islice(self._events, max(start - oldest, 0), max(end - oldest, 0)))


def _has_failed(run: Run) -> bool:
    """Say whether a command that does work has failed. The cheapest tests come first."""
    is_piped = _MAY_HIDE_EXIT_CODE.search(run.command)
    if not (run.failed or (is_piped and ended_badly(run.command, run.output))):
        return False
    line = read_command(run.command)
    return bool(line.steps) and (run.failed or line.hides_exit_code)


def _is_cut_from(run: Run, failure: str) -> bool:
    """Say whether a run printed the same failure again, through `tail` or `head`."""
    shown, whole = run.output.strip(), failure.strip()
    return bool(shown) and (whole.endswith(shown) or ("head" in run.command and shown in whole))


def _kinds_of(outputs: list[str], passed: str) -> list[int]:
    """Number the outputs, so that those of the same failure have the same number."""
    if len(set(outputs)) == 1:
        return [0] * len(outputs)
    keys = [failure_lines(output, passed).keys for output in outputs]
    return [next(at for at, one in enumerate(keys) if one <= own or own <= one) for own in keys]


def _shorten(run: Run) -> None:
    if len(run.output) > 2 * _MAX_OUTPUT:
        run.output = f"{run.output[:_MAX_OUTPUT]}\n{run.output[-_MAX_OUTPUT:]}"
