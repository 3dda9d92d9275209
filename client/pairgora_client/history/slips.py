"""Telling a failure that another agent would meet too from a slip, by what it took to get past it.

A fix in the source code is committed, so nobody meets that failure again. What lasts is a command
that must be run first, a variable, an option, a version, or a setting.
"""

import re
from pathlib import PurePath

from pairgora_client.history.episodes import Episode, files_written, folder_of
from pairgora_client.history.shell import Step, does_same_job, is_near_spelling, read_command
from pairgora_client.readers.transcripts import Run

MANY_TRIES = 3  # a failure that comes back so often was no slip of the pen

_SOURCE_FILE = re.compile(
    r"\.(?:py|pyi|[cm]?[jt]sx?|vue|svelte|rs|go|java|kt|scala|swift|c|cc|cpp|h|hpp|cs|rb|php|pl|pm"
    r"|exs?|dart|lua|sh|sql|html|s?css|snap)\Z"
)
_SETTINGS_FILE = re.compile(r"conf|settings|setup|rc\.|\Abuild\.")
_FAILED_CHECK = re.compile(r"(?i)assert|\bexpect(?:ed|\()|NotImplemented|not (?:yet )?implemented")
_USAGE = re.compile(
    r"(?i)\busage:|(?:unknown|unrecogni[sz]ed|invalid|unexpected|no such|bad) "
    r"(?:[\w-]+ )?(?:option|argument|flag|command|switch)|did you mean|syntax error"
)
_CHANGED_UPSTREAM = re.compile(
    r"(?i)deprecat|\b(?:since|as of|until) \S* ?v?\d|breaking change"
    r"|no longer (?:support|accept|export|exist|available|allow|include|provide)"
    r"|\d (?:has )?(?:removed|renamed|dropped|moved|changed|requires)"
    r"|(?:removed|renamed|dropped|moved|changed)\b[^.\n]{0,60}\bin \S* ?v?\d"
)
_CHECK = re.compile(r"test|spec|lint|check|fmt|format|build|debug|\b(?:tsc|mypy|ruff|vet|clippy)\b")
_TIDYING = re.compile(r"chmod |fmt|format|--fix|--write|black")
_EVERYDAY_STEP = re.compile(r"git (?:add|stash|commit|pull|rebase|fetch(?!.* -))\b|mkdir |touch ")
_VERBOSITY = re.compile(r"-[vqxs]+|--(?:verbose|quiet|silent|debug|tb=\w+|(?:no-)?colou?r\S*)")
_VARIABLE = re.compile(r"[A-Z][A-Z\d_]*=")


class Remedy:
    """What the agent changed between the last run with a failure and the first without it."""

    def __init__(self, episode: Episode) -> None:
        assert episode.got_past is not None
        self.failed = read_command(episode.runs[-1].command).steps[-1]
        chain, output = read_command(episode.got_past.command).steps, episode.runs[-1].output
        same = [at for at, step in enumerate(chain) if does_same_job(self.failed, step, output)]
        *preparation, self.retry = chain[: same[-1] + 1] if same else chain
        runs = [one for one in episode.last_round if isinstance(one, Run) and not one.failed]
        steps = [step for run in runs for step in read_command(run.command).steps]
        known = read_command(episode.runs[-1].command).steps
        self.steps = [
            step
            for step in [*steps, *preparation]
            if step not in known and not _EVERYDAY_STEP.match(step.text)
        ]
        files = files_written([*episode.last_round, episode.got_past])
        self.files = [path for path in files if not path.endswith(".md")] or files

    @property
    def new_words(self) -> list[str]:
        """The options, variables and names that only the retry has."""
        return _words_not_in(self.retry, self.failed)

    @property
    def dropped_words(self) -> list[str]:
        return _words_not_in(self.failed, self.retry)


def _words_not_in(step: Step, other: Step) -> list[str]:
    known = other.text.split()
    return [word for word in step.text.split() if not (word in known or _VERBOSITY.fullmatch(word))]


def slip_reason(episode: Episode, remedy: Remedy) -> str:
    """Return why an episode that was overcome is not worth a Card, or "" if it is."""
    assert episode.got_past is not None
    if remedy.files and (reason := _ordinary_editing(episode, remedy)):
        return reason
    if remedy.steps and _only_tidied_its_own_file(episode, remedy):
        return "the agent's own file"
    if remedy.files:
        return ""
    if "--check" in remedy.dropped_words or {"--fix", "--write"} & set(remedy.new_words):
        return "formatting"
    if remedy.new_words or remedy.dropped_words or remedy.failed.script != remedy.retry.script:
        was_mistyped = _was_mistyped(remedy.failed, remedy.retry, episode.runs[-1].output)
        return "mistyped command" if was_mistyped else ""
    if remedy.steps:
        return ""
    is_elsewhere = folder_of(episode.runs[-1]) != folder_of(episode.got_past)
    return "wrong folder" if is_elsewhere else "passed with no lasting change"


def _ordinary_editing(episode: Episode, remedy: Remedy) -> str:
    """Return a reason if the edits were the everyday work of making code run."""
    if any(map(_VARIABLE.match, remedy.new_words)):
        return ""
    output, lines = episode.first.output, "\n".join(episode.lines.shown)
    if any(map(_is_source, remedy.files)) and _FAILED_CHECK.search(lines):
        return "a test or check that was not yet made to pass"
    if len(episode.runs) >= MANY_TRIES or not all(map(_only_checks, remedy.steps)):
        return ""
    if _CHANGED_UPSTREAM.search("\n".join([lines, *episode.remarks])):
        return ""
    is_own = set(remedy.files) <= set(files_written(episode.before))
    is_pointed_at = any(_is_named(path, output) for path in remedy.files)
    if all(map(_is_source, remedy.files)) and (is_pointed_at or is_own):
        return "a mistake in the code"
    return "the agent's own file" if is_pointed_at and is_own else ""


def _only_checks(step: Step) -> bool:
    """Say whether a step only looks at the problem, as a script, a linter or a test does."""
    return bool(step.script or _CHECK.search(" ".join(step.words[:3])))


def _only_tidied_its_own_file(episode: Episode, remedy: Remedy) -> bool:
    """Say whether a file that the agent had just written only needed formatting or `chmod`."""
    return all(_TIDYING.search(step.text) for step in remedy.steps) and any(
        _is_named(path, episode.first.output) for path in files_written(episode.before)
    )


def _was_mistyped(failed: Step, retry: Step, output: str) -> bool:
    """Say whether the change to a command only corrected the way in which it was written."""
    if failed.script != retry.script:
        return True
    old, new = [failed.program, *failed.arguments], [retry.program, *retry.arguments]
    if old == new:  # so the launcher, a variable or the quoting has changed
        return re.sub(r"""["'\\]""", "", failed.text) == re.sub(r"""["'\\]""", "", retry.text)
    if _USAGE.search(output):
        return True
    gone = [word for word in old if word not in new]
    added = [word for word in new if word not in old]
    if len(gone) != 1 or len(added) != 1:
        return False
    if gone == [failed.program]:  # one that was there, but too old, was no slip
        return "not found" in output and is_near_spelling(gone[0], added[0])
    if failed.words == retry.words or re.search(r"^-|=|\d", gone[0] + added[0]):
        return False  # another version, or another option
    is_same_file = PurePath(gone[0]).name == PurePath(added[0]).name
    return is_same_file or (is_near_spelling(gone[0], added[0]) and f"{gone[0]}-" not in added[0])


def _is_source(path: str) -> bool:
    name = PurePath(path).name
    return bool(_SOURCE_FILE.search(name)) and not _SETTINGS_FILE.search(name)


def _is_named(path: str, output: str) -> bool:
    return PurePath(path).name in output
