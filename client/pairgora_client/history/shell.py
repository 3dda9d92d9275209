"""Reading a shell command line: what it runs, what it writes, and whether two do the same job.

This is no full shell parser. A line that it misreads only costs `history` one entry.
"""

import re
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

_MAX_READ = 4_000  # characters of a command line, without its here-documents
_HERE_DOCUMENT = re.compile(r"""(?s)<<-? ?['"]?(\w+)['"]?([^\n]*)\n(.*?)(?:\n\s*\1\b|\Z)""")
_TOKEN = re.compile(
    r"""\#[^\n]* | \d?>&\d | [&\d]?>>? | && | \|[|&]? | [;&\n()<]
    | (?:'[^']*'|"(?:[^"\\]|\\.)*"|\$\([^)]*\)|\\.|[^\s;&|<>()])+""",
    re.VERBOSE | re.DOTALL,
)
_ASSIGNMENT = re.compile(r"(?:\$env:)?\w+=")
_PATCHED_FILE = re.compile(r"^(?:\*\*\* \w+ File: |\+\+\+ b/)(.+)$", re.MULTILINE)
# What stands before the program that does the work.
_LAUNCHER = re.compile(
    r"""(?:(?:sudo|time|env|nice|nohup|exec|npx|bunx|uvx|do|then|if|[!{])(?:\ -\S+)*\ |
        timeout\ \S+\ | \w+=\S*\ | \S*python[\d.]*\ -m\ |
        (?:uv|poetry|pipenv|pdm|bundle|pnpm)\ (?:run|exec)\ )*""",
    re.VERBOSE,
)
# These only look around. When one fails, the agent guessed a name, which teaches nothing.
_LOOKING = re.compile(
    r"""(?:awk|cat|cd|cmp|command|cut|date|df|diff|done|du|echo|else|env|exit|fd|fi|file|find|for
        |get-\w+|e?grep|head|id|jq|ldd|less|ls|lsof|man|nl|nm|od|popd|printenv|printf|ps|pushd|pwd
        |readlink|rg|sed|select-\w+|set|sleep|sort|ss|stat|tail|tee|test|tr|tree|true|type|uname
        |uniq|wc|which|whoami|xargs|xxd|apply_patch|pairgora|[\[\]:}]+)(?:\ |$)
    | \S+(?:\ \w+)?\ (?:status|log|logs|diff|show|blame|grep|list|ls|ps|view|info|freeze|tree|help
        |version|--version|-V|--help)(?:\ |$)""",
    re.VERBOSE,
)
_INTERPRETER = re.compile(r"(?:python|node|ruby|perl|php|deno|bash|sh)[\d.]*")
_NEAR_SPELLING = 0.75  # the share of letters that two words have in common


@dataclass(frozen=True)
class Step:
    """One program that a command line runs."""

    text: str  # with its launcher and variables, and without redirections
    program: str
    arguments: tuple[str, ...]
    script: str  # the code that it is given with -c, -e or a here-document

    @cached_property
    def words(self) -> tuple[str, ...]:
        """The program and its arguments, without the version numbers that a fix may change."""
        arguments = ("-c",) if self.script else self.arguments
        return (self.program.rstrip("0123456789."), *map(_without_version, arguments))


@dataclass
class CommandLine:
    steps: list[Step] = field(default_factory=list)  # without those that only look around
    writes: list[str] = field(default_factory=list)  # files that it edits
    folder: str = ""  # where it goes with `cd`
    hides_exit_code: bool = False  # as `make | tail` does


@lru_cache(maxsize=512)
def read_command(text: str) -> CommandLine:
    """Parse a command line. The result is shared between callers, so do not change it."""
    line, document = CommandLine(), ""
    if "<<" in text:
        document = "\n".join(found[3] for found in _HERE_DOCUMENT.finditer(text))
        text = _HERE_DOCUMENT.sub(r"\2", text)
        line.writes += _PATCHED_FILE.findall(document)
    words: list[str] = []
    redirection = ""
    tokens = _TOKEN.findall(text[:_MAX_READ].replace("\\\n", " ").strip(" \n;"))
    for token in [*tokens, "&&"]:
        if token in ("&&", "||", "|", "|&", ";", "&", "\n", "(", ")"):
            _add_step(line, words, document)
            line.hides_exit_code |= bool(line.steps) and token not in ("&&", "(", ")")
            words = []
        elif token.lstrip("&012") in (">", ">>", "<"):
            redirection = token
        elif redirection:
            if redirection != "<" and words[:1] in ([], ["cat"], ["echo"], ["printf"]):
                line.writes += [] if token.startswith("/dev/") else [_unquoted(token)]
            redirection = ""
        elif not token.startswith("#") and ">&" not in token[:3]:
            words.append(token)
    return line


def _add_step(line: CommandLine, words: list[str], document: str) -> None:
    if not words:
        return
    launcher = _LAUNCHER.match(" ".join(word.replace(" ", "_") for word in words))
    first, *arguments = map(_unquoted, words[launcher[0].count(" ") if launcher else 0 :])
    program = first if _ASSIGNMENT.match(first) else re.split(r"[/\\]", first)[-1].lower()
    if program == "cd" and arguments:
        line.folder = arguments[-1]
    elif _edits_in_place(program, arguments) or (program == "tee" and arguments and not line.steps):
        line.writes.append(arguments[-1])
    elif not _LOOKING.match(" ".join([program, *arguments[:2]])):
        script = ""
        if _INTERPRETER.fullmatch(program):
            is_inline = arguments[:1] in (["-c"], ["-e"])
            script = " ".join(arguments[1:]) if is_inline else document * (arguments in ([], ["-"]))
        line.steps.append(Step(" ".join(words), program, tuple(arguments), script))


def _edits_in_place(program: str, arguments: list[str]) -> bool:
    return program in ("sed", "perl") and any(re.match(r"-[Enprz0]*i", word) for word in arguments)


def _unquoted(word: str) -> str:
    return word.replace('"', "").replace("'", "")


def _without_version(word: str) -> str:
    return re.sub(r"(?<=\w)(?:[=<>~!]=|[<>@=:])[\^~v]?\d.*", "", word).removeprefix("./")


def is_near_spelling(one: str, other: str) -> bool:
    return SequenceMatcher(None, one[-80:], other[-80:]).ratio() >= _NEAR_SPELLING


def does_same_job(failed: Step, later: Step, output: str) -> bool:
    """Say whether a step is another try at one that failed with this output.

    Options, versions, launchers and variables may differ. `make` and `make codegen` are two jobs.
    """
    if failed.script or later.script:
        return failed.words == later.words and is_near_spelling(failed.script, later.script)
    if failed.words == later.words:
        return True
    if failed.words[0] != later.words[0]:  # a mistyped program, or a sibling such as g++ for gcc
        has_arguments = len(failed.words) > 1 and failed.words[1:] == later.words[1:]
        return has_arguments and failed.program in output and "not found" in output
    gone, new = _operands_not_in(failed, later), _operands_not_in(later, failed)
    if gone and new:  # one name in place of another, which the failure complained of
        old, replacement = gone[0], new[0]
        if len(gone) + len(new) > 2 or old not in output:
            return False
        return old in replacement or replacement in old or is_near_spelling(old, replacement)
    if gone:  # all the tests, after one file of them
        return all("/" in word or "." in word for word in gone)
    # More files for a compiler count. Some other test file does not, and nor does another target.
    had_files = any("." in word for word in failed.words[1:])
    return all(had_files or ("." in word and word in output) for word in new)


def _operands_not_in(step: Step, other: Step) -> list[str]:
    """Return the words that only `step` has, without options, their values and variables."""
    return [
        word
        for before, word in zip(step.words, step.words[1:], strict=False)
        if word not in other.words
        and not word.startswith("-")
        and "=" not in word
        and not (before.startswith("-") and (before not in other.words or before.startswith("--")))
    ]
