"""Choosing the few lines of a failure's output that tell it from the later pass."""

import re
from dataclasses import dataclass

from pairgora_client.hook.commands import Command, looks_failed
from pairgora_common.symptoms import clean_lines, words_of

MAX_LINES = 8
_ENOUGH_LINES = 3
_MAX_LINE = 400  # characters
_READ_AT_EACH_END = 60  # lines that only the failure printed
_LAST_PART = 1_200  # characters, in which a command says how it ended

# These words only choose among many lines. A failure needs none of them.
_COMPLAINTS = (
    *("error", "fail", "exception", "fatal", "panic", "err!", "***", "not found", "no such"),
    *("exit", "cannot", "can't", "could not", "couldn't", "unable", "undefined", "unresolved"),
    *("missing", "denied", "refused", "invalid", "unknown", "unsupported", "conflict", "assert"),
)
# A banner, or a count such as "1 failed, 3 passed", is the same whatever went wrong.
_DECORATION = re.compile(r"([=_!*#-])\1{4}|\d+ (?:failed|passed|errors?)\b")


@dataclass(frozen=True)
class FailureLines:
    shown: tuple[str, ...]
    # The words of those lines, as hashes. They are equal in each incident of the same failure.
    keys: frozenset[int]


def ended_badly(command: str, output: str) -> bool:
    """Guess from its last lines whether a command failed, where a pipe hid the exit code."""
    end = output[-_LAST_PART:]
    complaints = _complaints_among(end.split("\n"))
    if not (complaints and looks_failed("\n".join(complaints))):
        return False
    # Errors that were logged above a summary of passed tests do not count.
    return looks_failed(Command(command).part_to_look_up(end, has_failed=False))


def failure_lines(failed: str, passed: str = "") -> FailureLines:
    """Return up to `MAX_LINES` lines that only the failed run printed, in their order."""
    own = _lines_not_in(failed, passed)
    if len(own) > 2 * _READ_AT_EACH_END:
        middle = own[_READ_AT_EACH_END:-_READ_AT_EACH_END]
        own[_READ_AT_EACH_END:-_READ_AT_EACH_END] = _complaints_among(middle)[:_READ_AT_EACH_END]
    messages = list(dict.fromkeys(line[:_MAX_LINE] for line in clean_lines("\n".join(own))))
    lines = [line for line in messages if not _DECORATION.match(line)] or messages
    keyed: dict[int, str] = {}
    for line in _most_relevant(lines) if len(lines) > MAX_LINES else lines:
        if words := words_of(line):
            keyed.setdefault(hash(tuple(words)), line)
    return FailureLines(tuple(keyed.values()), frozenset(keyed))


def _lines_not_in(failed: str, passed: str) -> list[str]:
    """Return the lines of one output that the other lacks, whatever their numbers."""
    usual = set(_shapes(passed))
    lines = zip(failed.split("\n"), _shapes(failed), strict=True)
    own = [line for line, shape in lines if shape not in usual]
    # Where only a number tells them apart, as in "status 503", that line is the failure.
    exact = set() if own else set(passed.split("\n"))
    return own or [line for line in failed.split("\n") if line not in exact]


def _shapes(output: str) -> list[bytes]:
    return output.encode(errors="replace").translate(None, b"0123456789").split(b"\n")


def _most_relevant(lines: list[str]) -> list[str]:
    candidates = _from_both_ends(_complaints_among(lines))
    # Errors go before mere complaints, such as a line of source code with the word "invalid".
    chosen = sorted(candidates, key=looks_failed, reverse=True)[:MAX_LINES]
    if len(chosen) < _ENOUGH_LINES:
        chosen += lines[-MAX_LINES // 2 :]
    return [line for line in lines if line in chosen]


def _complaints_among(lines: list[str]) -> list[str]:
    whole = "\n".join(lines).lower()
    words = [word for word in _COMPLAINTS if word in whole]  # usually none, which saves the rest
    return [line for line in lines if any(map(line.lower().__contains__, words))] if words else []


def _from_both_ends(lines: list[str]) -> list[str]:
    """Take from both ends in turn, as a compiler names the cause first and a traceback last."""
    pairs = zip(lines[:MAX_LINES], reversed(lines), strict=False)
    return list(dict.fromkeys(line for pair in pairs for line in pair))
