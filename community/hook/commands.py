"""What a shell command's text says about it. The text itself never leaves the machine."""

import re

# These show files or history. An error in what they print is somebody else's, and may be private.
_SHOWING = frozenset(
    [
        "ack",
        "ag",
        "awk",
        "bat",
        "cat",
        "cd",
        "column",
        "cut",
        "diff",
        "echo",
        "egrep",
        "env",
        "export",
        "fd",
        "file",
        "find",
        "grep",
        "head",
        "jq",
        "less",
        "ls",
        "more",
        "nl",
        "pairgora",
        "printenv",
        "printf",
        "pwd",
        "rg",
        "sed",
        "set",
        "sort",
        "stat",
        "strings",
        "tac",
        "tail",
        "tee",
        "tr",
        "tree",
        "true",
        "type",
        "uniq",
        "wc",
        "which",
        "xargs",
        "xxd",
        "yq",
        "zcat",
        "zgrep",
        "journalctl",
        "dmesg",
        "history",
        "man",
        "sleep",
        "for",
        "do",
        "done",
        "if",
        "then",
        "else",
        "fi",
        "get-content",
        "select-string",
    ]
)
_SHOWING_SUBCOMMAND = (
    r"(?:git|hg|jj) (?:-\S+ (?:\S+ )?)?(?:log|show|diff|blame|grep|status)\b"
    r"|(?:docker|podman|kubectl) (?:\S+ ){0,4}logs\b|gh \w+ (?:view|list|diff)\b"
)
_WRAPPER = r"(?:\w+=\S*|sudo|time|env|nohup|command|xargs|do|then|else|if|timeout \S+|[({!])\s+"
_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\\n"""
_HERE_DOCUMENT = r"""(?s)<<-? ?['"]?(\w+)['"]?([^\n]*)\n.*?(?:\n\s*\1\b|\Z)"""
_LONGEST = 20_000  # characters that are read


class Command:
    def __init__(self, text: str) -> None:
        text = re.sub(r"""\A(?:\S*/)?(?:ba|z)?sh -l?c ['"]""", "", text[:_LONGEST].strip())
        if "<<" in text:
            text = re.sub(_HERE_DOCUMENT, r"\2", text)
        bare = re.sub(r"\d?>&\d|&>", " ", re.sub(_QUOTED, "_", text)).strip()
        # The exit code is then that of the last step alone, as with `make | tail`.
        self.can_hide_failure = bool(re.search(r"[|;&\n]", bare.replace("&&", "")))
        steps = [
            re.sub(rf"\A(?:{_WRAPPER})+", "", one.strip()) for one in re.split(r"[|;&\n]", bare)
        ]
        self._steps = [step for step in steps if step and not step.startswith("#")]
        self._working = [step for step in self._steps if not _only_shows(step)]

    def own_part(self, output: str) -> str:
        """All of the output, but of a command that only shows things, just its own complaints."""
        if self._working or not self._steps:
            return output
        starts = ("fatal: ", *(f"{_program(step)}: " for step in self._steps))
        return "\n".join(
            line for line in output[-2000:].splitlines()[-5:] if line.startswith(starts)
        )

    def job(self) -> str:
        """What stays the same from one try to the next, whatever the options and pipes."""
        words = " ".join(self._working[-1:]).split()
        return " ".join([word for word in words if word[0] not in "-<>"][:3])


def _program(step: str) -> str:
    return step.split()[0].rpartition("/")[2].lower()


def _only_shows(step: str) -> bool:
    return _program(step) in _SHOWING or bool(re.match(_SHOWING_SUBCOMMAND, step))
