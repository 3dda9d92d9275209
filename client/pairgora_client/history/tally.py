"""Counting the same failure across client sessions, and putting the costliest first."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PurePath

from pairgora_client.history.episodes import Episode, folder_of
from pairgora_client.history.failure_lines import failure_lines
from pairgora_client.history.slips import Remedy, slip_reason
from pairgora_client.redact import masked
from pairgora_common.text import clean_text

MAX_LISTED = 12  # commands, and files, of one failure
_COMPARED = 20  # other failures with the same line, at most

# Given a failure's output and its projects, says whether the site has a Card for it.
HasCard = Callable[[str, list[str]], bool]


@dataclass
class Example:
    """The latest episode of a failure, reduced to what is shown."""

    project: str
    folder: str
    command: str
    lines: Sequence[str]
    commands_between: list[str]
    files_changed: list[str]
    passing_command: str
    agent_said: list[str]
    time: str
    transcript: Path


@dataclass
class Failure:
    place: str  # the project, or without one the folder
    keys: frozenset[int]
    example: Example | None = None  # None until it was overcome
    cure: frozenset[str] = frozenset()  # the commands, options and variables that helped
    is_covered: bool = False
    sessions: set[str] = field(default_factory=set)
    clients: set[str] = field(default_factory=set)
    failed_runs: int = 0
    seconds: int = 0
    starts: set[int] = field(default_factory=set)  # a resumed session repeats earlier episodes

    def is_same_as(self, other: "Failure") -> bool:
        """Say whether another failure, which shares a line with this one, is the same.

        Its lines may be fewer, as after `| tail`, or more, if it had no pass to be compared with.
        Other lines, such as the names of tests, do not matter if the same thing cured it.
        """
        is_part = other.keys <= self.keys or self.keys <= other.keys
        return is_part or (bool(self.cure) and self.cure == other.cure)

    def absorb(self, other: "Failure") -> None:
        self.sessions |= other.sessions
        self.clients |= other.clients
        self.failed_runs += other.failed_runs
        self.seconds += other.seconds


@dataclass(frozen=True)
class EpisodeSource:
    """Where an episode was found."""

    client: str
    session: str
    transcript: Path
    projects: list[str]
    folder: str


class Tally:
    """The failures of all transcripts. It grows with their kinds, and not with their output."""

    def __init__(self, has_card: HasCard) -> None:
        self._has_card = has_card
        self._failures: dict[tuple[str, frozenset[int]], Failure] = {}
        self.slips = 0

    def add(self, episode: Episode, source: EpisodeSource) -> None:
        remedy = Remedy(episode) if episode.passed else None
        if remedy and slip_reason(episode, remedy):
            self.slips += 1
            return
        if not (keys := episode.lines.keys):
            return
        place = source.projects[-1] if source.projects else source.folder
        failure = self._failures.setdefault((place, keys), Failure(place, keys))
        start = hash((episode.first.time or source.session, episode.first.command))
        if start not in failure.starts:
            failure.starts.add(start)
            failure.sessions.add(source.session)
            failure.clients.add(source.client)
            failure.failed_runs += len(episode.runs)
            failure.seconds += episode.seconds
        if remedy and not failure.example:
            failure.cure = frozenset([*(step.text for step in remedy.steps), *remedy.new_words])
            failure.is_covered = self._has_card(episode.first.output, source.projects)
        if episode.passed and (not failure.example or episode.first.time > failure.example.time):
            failure.example = _example(episode, source)

    def overcome(self) -> list[Failure]:
        """Merge what is the same failure, and return those that were overcome, costliest first."""
        kept: list[Failure] = []
        with_line: dict[tuple[str, int], list[Failure]] = defaultdict(list)
        everything, self._failures = self._failures.values(), {}
        for failure in sorted(everything, key=lambda one: (not one.example, -len(one.keys))):
            sharing = [with_line[failure.place, key] for key in failure.keys]
            near = {id(one): one for ones in sharing for one in ones[-_COMPARED:]}
            same = [one for one in near.values() if one.is_same_as(failure)]
            if len(same) == 1:  # with two candidates, a wrong merge is worse than none
                same[0].absorb(failure)
            elif failure.example:
                kept.append(failure)
                for ones in sharing:
                    ones.append(failure)
        return sorted(kept, key=_cost, reverse=True)


def _cost(failure: Failure) -> tuple[int, int, int]:
    return len(failure.sessions), failure.seconds, failure.failed_runs


def _example(episode: Episode, source: EpisodeSource) -> Example:
    assert episode.passed is not None
    folder = folder_of(episode.first)
    files = (PurePath(path) for path in episode.files_changed[-MAX_LISTED:])
    commands = list(dict.fromkeys(run.command for run in episode.other_runs))
    return Example(
        project=source.projects[-1] if source.projects else "",  # of a fork, its upstream
        folder=folder,
        command=episode.first.command,
        # Masked first, as a key of many lines is known only by a line that may not be chosen.
        lines=failure_lines(masked(clean_text(episode.first.output)), episode.passed.output).shown,
        commands_between=commands[-MAX_LISTED:],
        files_changed=[
            str(path.relative_to(folder) if path.is_relative_to(folder) else path) for path in files
        ],
        passing_command=episode.passed.command,
        agent_said=episode.remarks[:1]
        + episode.remarks[1:][-2:],  # its diagnosis, and how it ended
        time=episode.first.time,
        transcript=source.transcript,
    )
