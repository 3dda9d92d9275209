"""Going through the transcripts of all agent clients, for one project or for all."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from pairgora_client.history.episodes import Episode, episodes_in, folder_of, moment_of
from pairgora_client.history.tally import EpisodeSource, Failure, HasCard, Tally
from pairgora_client.readers.transcripts import READERS
from pairgora_client.setup.clients import CLIENTS
from pairgora_common.projects import project_name, projects_of, repository_root


@dataclass(frozen=True, slots=True)
class TranscriptFile:
    client: str
    path: Path
    size: int
    written_at: float


@dataclass
class History:
    failures: list[Failure]
    transcripts: int = 0
    unreadable_files: int = 0
    unreadable_lines: int = 0
    slips: int = 0
    covered: int = 0


def transcript_files(since: datetime | None = None) -> list[TranscriptFile]:
    """Return the transcripts that were written to since that time, the newest first."""
    files = []
    for key in READERS:
        for path in CLIENTS[key].folder().glob(CLIENTS[key].transcripts):
            with suppress(OSError):  # the client has purged it meanwhile
                status = path.stat() if path.exists() else path.lstat()
                if since is None or status.st_mtime >= since.timestamp():
                    files.append(TranscriptFile(key, path, status.st_size, status.st_mtime))
    return sorted(files, key=lambda file: file.written_at, reverse=True)


def read_history(
    files: list[TranscriptFile],
    *,
    folder: str | None,
    since: datetime | None,
    has_card: HasCard,
    on_read: Callable[[int], None],
) -> History:
    """Return the failures that were overcome in the project of `folder`, or with None in all."""
    history, tally = History([]), Tally(has_card)
    here = None if folder is None else _place_of(folder)
    for file in files:
        transcript = READERS[file.client](file.path)
        try:
            for episode in episodes_in(transcript.events(on_read)):
                place = _place_of(folder_of(episode.first), transcript.remote)
                if _is_recent(episode, since) and (here is None or place.is_part_of(here)):
                    projects, root = here or place
                    source = EpisodeSource(
                        file.client, transcript.session, file.path, projects, root
                    )
                    tally.add(episode, source)
        except OSError:
            history.unreadable_files += 1
        else:
            history.transcripts += 1
        history.unreadable_lines += transcript.unreadable
    overcome = tally.overcome()
    history.failures = [failure for failure in overcome if not failure.is_covered]
    history.slips, history.covered = tally.slips, len(overcome) - len(history.failures)
    return history


def _is_recent(episode: Episode, since: datetime | None) -> bool:
    moment = since and moment_of(episode.passed or episode.first)
    return since is None or moment is None or moment >= since


class _Place(NamedTuple):
    projects: list[str]
    root: str  # the top of its repository, or else the folder itself

    def is_part_of(self, other: "_Place") -> bool:
        """Other clones and worktrees count. Without a remote, only the folder says it."""
        if self.projects and other.projects:
            return not set(self.projects).isdisjoint(other.projects)
        return not self.projects and Path(self.root).is_relative_to(other.root)


@lru_cache(maxsize=1024)
def _place_of(folder: str, remote: str = "") -> _Place:
    """`remote` is the one that the transcript names, which counts if the folder is gone."""
    if not os.path.isabs(folder) or "\0" in folder:  # noqa: PTH117
        return _Place([], "")
    folder = os.path.realpath(folder)
    projects = projects_of(folder)
    with suppress(ValueError):
        projects = projects or [project_name(remote)]
    return _Place(projects, repository_root(folder) or folder)
