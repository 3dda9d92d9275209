"""What happened in a client session, in one form for all agent clients."""

import json
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar

Record = dict[str, Any]


@dataclass(slots=True)
class Run:
    """A shell command that ran to its end."""

    command: str
    output: str
    failed: bool  # by its exit code
    folder: str
    time: str  # ISO 8601, as are the times below


@dataclass(slots=True)
class Edit:
    """A file that the agent wrote with one of its client's tools."""

    path: str
    time: str


@dataclass(slots=True)
class Remark:
    """What the agent said to its human."""

    text: str
    time: str


Event = Run | Edit | Remark


class Transcript:
    """One file of JSON lines. A subclass for each client turns its records into events.

    No client promises its format. A record of an unknown kind is passed over, and one that is
    damaged or has an unexpected shape is counted in `unreadable`.
    """

    MARKERS: ClassVar[tuple[bytes, ...]]  # a line that holds none of these is not worth parsing

    def __init__(self, path: Path) -> None:
        self.path = path
        self.session = path.stem
        self.remote = ""  # of the repository, if the client noted it
        self.unreadable = 0

    def events(self, on_read: Callable[[int], None] = lambda size: None) -> Iterator[Event]:
        """Yield the events in order, and tell `on_read` the size of each piece that was read."""
        for line in self.lines(on_read):
            if not line[-20:].rstrip().endswith(b"}"):
                self.unreadable += not line.isspace()
                continue
            for marker in self.MARKERS:
                if marker in line:
                    try:
                        yield from self.events_in(json.loads(line.decode(errors="replace")))
                    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
                        self.unreadable += 1
                    break

    def lines(self, on_read: Callable[[int], None]) -> Iterator[bytes]:
        with self.path.open("rb", buffering=1 << 17) as file:
            while lines := file.readlines(1 << 20):
                yield from lines
                on_read(sum(map(len, lines)))

    def events_in(self, record: Record) -> Iterable[Event]:
        raise NotImplementedError


def text_of(content: Any) -> str:
    """Return the text of a message, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content or () if "text" in block)


def string(value: Any) -> str:
    """Return a record's value, which must be a string."""
    if not isinstance(value, str):
        raise TypeError("A string was expected.")
    return value
