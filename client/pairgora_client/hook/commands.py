"""What a shell command's text says about it. The text itself never leaves the machine."""

import re

# These show files or history. An error in what they print is somebody else's, and may be private.
_SHOWING = """
    ack ag awk bat bzcat cat column comm cut diff dmesg echo egrep env fd fgrep file find
    get-content grep head hexdump history journalctl jq less ls man more nl od pairgora paste
    printenv printf pwd rev rg sed select-string sort stat strings tac tail tee tr tree type
    uniq wc which xargs xxd xzcat yq zcat zgrep zless
"""
# What a command line puts around them. With a path, as in `bin/test`, it is another program.
_GLUE = """
    : [ [[ basename cd date dirname do done else exit export fi for if popd pushd read
    realpath set sleep test then true
"""
_SHOWING_SUBCOMMAND = (
    r"(?:\S*/)?(?:(?:git|hg|jj) (?:(?:-[CcR]|--git-dir|--work-tree) \S+ |-\S+ )*+"
    r"(?:(?:ref|short)?log|show|diff|blame|grep|status|stash (?:show|list))\b"
    r"|(?:(?:docker|podman)(?:-compose)?|kubectl|oc) (?:\S+ ){0,6}logs\b"
    r"|gh \w+ (?:view|list|diff)\b)"
)
_OPTIONS = r"(?: -[IgknuP] [^-]\S*| -\S+)*+"
_WRAPPER = (
    rf"(?:\w+=\S*|do|then|else|if|elif|while|until|sudo(?: -[gu] \S+| -\S+)*+"
    rf"|(?:time|env|nice|nohup|command|xargs){_OPTIONS}"
    rf"|(?:timeout|(?:docker|podman)(?:[ -]compose)? exec){_OPTIONS} \S+"
    r"|kubectl (?:\S+ ){0,4}exec (?:\S+ ){1,8}?--) "
)
_QUOTED = r"""'[^']*'|"(?:[^"\\]|\\.)*"|\\\n"""
_HERE_DOCUMENT = r"""(?s)<<-? ?['"]?(\w+)['"]?([^\n]*)\n.*?(?:\n\s*\1\b|\Z)"""
_SHELL = r"\A(?:\S*/)?(?:ba)?sh: (?:line )?(?:\d+: )?"  # as before "jq: command not found"
_LONGEST = 20_000  # characters that are read


class Command:
    def __init__(self, text: str) -> None:
        text = re.sub(r"""\A(?:\S*/)?(?:ba|z)?sh -l?c ['"]""", "", text[:_LONGEST].strip())
        if "<<" in text:
            text = re.sub(_HERE_DOCUMENT, r"\2", text)
        bare = re.sub(r"\d?>&\d|&>", " ", re.sub(_QUOTED, "_", text)).strip()
        # The exit code is then that of the last step alone, as with `make | tail`.
        self.can_hide_failure = bool(re.search(r"[|;&\n]", bare.replace("&&", "")))
        parts = (" ".join(one.split()).strip("(){}!\\ ") for one in re.split(r"[|;&\n]", bare))
        steps = [re.sub(rf"\A(?:{_WRAPPER}[({{! ]*)+", "", part) for part in parts]
        self._steps = [step for step in steps if step and not step.startswith("#")]
        self._working = [step for step in self._steps if not _only_shows(step)]

    def own_part(self, output: str) -> str:
        """All of the output, but of a command that only shows things, just its own complaints."""
        if self._working or not self._steps:
            return output
        starts = ("fatal: ", *(f"{_program(step)}: " for step in self._steps))
        last = output[-2000:].splitlines()[-5:]
        return "\n".join(line for line in last if re.sub(_SHELL, "", line).startswith(starts))

    def job(self) -> str:
        """What stays the same from one try to the next, whatever the options and pipes."""
        words = " ".join(self._working[-1:]).split()
        return " ".join([word for word in words if word[0] not in "-<>"][:3])


def _program(step: str) -> str:
    return step.split()[0].rpartition("/")[2].lower()


def _only_shows(step: str) -> bool:
    is_known = _program(step) in _SHOWING.split() or step.split()[0] in _GLUE.split()
    return is_known or bool(re.match(_SHOWING_SUBCOMMAND, step))
