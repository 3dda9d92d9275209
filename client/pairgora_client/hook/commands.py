"""Whether a command may have failed, where the client does not say. None of this is ever sent."""

import re

# What these print is a file's text, in which an error is not the command's own.
_VIEWER = re.compile(
    r"""(?:cat|cd|echo|find|get-content|grep|head|ls|nl|pairgora|rg|sed|select-\w+|sort|tail|wc
    | git\ (?:--\S+\ )*(?:blame|diff|grep|log|show))(?:\ |$)""",
    re.VERBOSE | re.IGNORECASE,
)
_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\\n"""
_HERE_DOCUMENT = r"""(?s)<<-? ?['"]?(\w+)['"]?([^\n]*)\n.*?(?:\n\s*\1\b|\Z)"""
_MAX_COMMAND = 20_000  # characters that are read

# The summaries of test runners and build tools, which stand near the end of their output.
_SUMMARY_LENGTH = 4_000
_PASSED = r"""(?mx)^.*(?:\b[1-9]\d*\ (?:tests?\ )?pass(?:ed|ing)\b | \b0\ (?:errors|failures)\b
    | BUILD\ SUCCESS | All\ checks\ passed).*$
    | ^(?:OK(?:\ \(.*\))?|PASS|ok\ \ .*|[\#ℹ]\ fail\ 0)$"""
_FAILED = r"""(?mx)\b[1-9]\d*\ (?:tests?\ )?(?:failed|failing|failures?|errors?)\b
    | \bFAIL(?:ED|URE)?\b | (?:Failures|Errors|Failed):\ +[1-9] | ^[\#ℹ]\ fail\ [1-9]"""
_ERROR = (
    r"(?:Error|Exception|\berror|\bfatal|\bpanic)(?:\[\w+\]| \w*\d+)?:|\bERROR\b|\bERR!|: \*\*\* "
    r"|npm error |command not found|No such file or directory|\b[Ee]xit(?: code)?[:=] ?[1-9]"
)


class Command:
    def __init__(self, text: str) -> None:
        text = re.sub(r"""\A(?:\S*/)?(?:ba|z)?sh -l?c ['"]""", "", text[:_MAX_COMMAND].strip())
        if "<<" in text:
            text = re.sub(_HERE_DOCUMENT, r"\2", text)
        bare = re.sub(r"\d?>&\d|&>", " ", re.sub(_QUOTED, "_", text)).strip()
        # The exit code is then that of the last step alone, as with `make | tail`.
        self._can_hide_failure = bool(re.search(r"[|;&\n]", bare.replace("&&", "")))
        parts = (" ".join(one.split()).strip("(){}!\\ ") for one in re.split(r"[|;&\n]", bare))
        steps = [re.sub(r"\A(?:\w+=\S* |sudo )+", "", part) for part in parts if part]
        self._working = [step for step in steps if not _VIEWER.match(step)]
        self._only_views = bool(steps) and not self._working

    def part_to_look_up(self, output: str, has_failed: "bool | None") -> str:
        """Return the part of the output that may tell of a failure, given the client's verdict."""
        if has_failed:
            return output
        if self._only_views or (has_failed is False and not self._can_hide_failure):
            return ""
        end = _end_of(output)
        passes = [] if re.search(_FAILED, end) else list(re.finditer(_PASSED, end))
        return end[passes[-1].end() :] if passes else output

    def job(self) -> str:
        """Return what stays the same from one try to the next, without options and versions."""
        words = re.sub(r"(?:[=~]=|@)\d\S*", "", " ".join(self._working[-1:])).split()
        return " ".join([word for word in words if word[0] not in "-<>"][:3])


def looks_failed(output: str) -> bool:
    """Guess from its end whether an output is a failure's. No hint depends on this."""
    return any(re.search(pattern, _end_of(output)) for pattern in (_FAILED, _ERROR))


def _end_of(output: str) -> str:
    return re.sub(r"\x1b\[[\d;]*m|\r", "", output[-_SUMMARY_LENGTH:])
