"""Choosing the few lines of a failure's output that tell it from the later pass."""

import re
from dataclasses import dataclass

from pairgora_client.hook.commands import looks_failed
from pairgora_common.symptoms import clean_lines, words_of

MAX_LINES = 8
_ENOUGH_LINES = 3
_MAX_LINE = 400  # characters
_READ_AT_EACH_END = 6_000  # characters
_LAST_PART = 1_200  # characters, in which a command says how it ended

# These words only choose among many lines. A failure needs none of them.
_COMPLAINT = re.compile(
    r"error\b|exception\b|\b(?:fail|fatal|panic|cannot|can't|could not|couldn't|unable|not found"
    r"|no such|undefined|unresolved|missing|denied|refused|invalid|unknown|unsupported|conflict"
    r"|assert)"
)
# A banner, or a count such as "1 failed, 3 passed", is the same whatever went wrong.
_DECORATION = re.compile(r"([=_!*#-])\1{4}|\d+ (?:failed|passed|errors?)\b")


@dataclass(frozen=True)
class FailureLines:
    shown: tuple[str, ...]
    # The words of those lines, as hashes. They are equal in each incident of the same failure.
    keys: frozenset[int]


def ended_badly(output: str) -> bool:
    """Guess from its last lines whether a command failed, where a pipe hid the exit code."""
    return looks_failed(output[-_LAST_PART:])


def failure_lines(failed: str, passed: str = "") -> FailureLines:
    """Return up to `MAX_LINES` lines that only the failed run printed, in their order."""
    usual = set(_keyed_lines(passed))
    lines = {key: line for key, line in _keyed_lines(failed).items() if key not in usual}
    keys = [key for key, line in lines.items() if not _DECORATION.match(line)] or list(lines)
    if len(keys) > MAX_LINES:
        errors = [key for key in keys if looks_failed(lines[key])]
        complaints = [key for key in keys if _COMPLAINT.search(lines[key].lower())]
        chosen = list(dict.fromkeys([*_from_both_ends(errors), *_from_both_ends(complaints)]))
        if len(chosen) < _ENOUGH_LINES:
            chosen += keys[-MAX_LINES // 2 :]
        keys = [key for key in keys if key in chosen[:MAX_LINES]]
    return FailureLines(tuple(lines[key] for key in keys), frozenset(keys))


def _from_both_ends(keys: list[int]) -> list[int]:
    """Take from both ends in turn, as a compiler names the cause first and a traceback last."""
    return [key for ends in zip(keys[:MAX_LINES], reversed(keys), strict=False) for key in ends]


def _keyed_lines(output: str) -> dict[int, str]:
    if len(output) > 2 * _READ_AT_EACH_END:
        # Without the two lines that were cut, as half a secret could not be masked.
        head = output[:_READ_AT_EACH_END].rpartition("\n")[0]
        tail = output[-_READ_AT_EACH_END:].partition("\n")[2]
        output = f"{head}\n{tail}"
    lines: dict[int, str] = {}
    for line in clean_lines(output):
        if words := words_of(line[:_MAX_LINE]):
            lines.setdefault(hash(tuple(words)), line)
    return lines
