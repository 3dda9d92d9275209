"""The command line that starts the hook. Whatever is wrong, it exits with 0 in silence.

Clients read other exit codes as an objection: Claude Code then refuses to end its turn, and Gemini
CLI withholds the command's result. One line serves sh and PowerShell, because a plugin or a synced
settings file cannot know which of them will run it. Each shell takes the other's half as a comment.
"""

import re
import shlex
import sys
from pathlib import Path

OLDEST_PYTHON = (3, 9)  # the one that macOS ships
# Tried in turn after the Python that installed the hook. `py` is the launcher of Windows.
PYTHONS = ("python3", "python", "py")

# `cat` takes the input that no Python has read, so that the client meets no broken pipe.
_SH = (
    'for py in {pythons}; do "$py" -I -S {program} {client} && exit; done 2>/dev/null; '
    "cat >/dev/null 2>&1; exit 0"
)
_POWERSHELL = (
    "foreach ($py in {pythons}) {{ try {{ & $py -I -S {program} {client} 2>$null; "
    "if (!$LASTEXITCODE) {{ exit 0 }} }} catch {{}} }}; exit 0"
)
# To sh, the backticks hold an empty command and `#>` starts a comment. To PowerShell, `<#` does.
_BOTH = "echo `# <#` >/dev/null; {sh} #> >$null; {powershell}"


def command_line(program: Path, client: str) -> str:
    """The line for a program at a fixed place on this machine."""
    python, path = _lasting_python().as_posix(), program.as_posix()
    if re.search(r"#>|[\r\n]", python + path):
        raise ValueError(f"The hook cannot be started from a path such as {path!r}.")
    return _line((python, *PYTHONS), shlex.quote(path), powershell_quote(path), client)


def plugin_command_line(sh_root: str, powershell_root: str, client: str) -> str:
    """The line for a plugin, whose folder each shell knows by a variable."""
    return _line(
        PYTHONS, f'"{sh_root}/hooks/hook.py"', f'"{powershell_root}/hooks/hook.py"', client
    )


def _line(pythons: tuple[str, ...], sh_program: str, powershell_program: str, client: str) -> str:
    listed = ", ".join(map(powershell_quote, pythons))
    return _BOTH.format(
        sh=_SH.format(pythons=shlex.join(pythons), program=sh_program, client=client),
        powershell=_POWERSHELL.format(pythons=listed, program=powershell_program, client=client),
    )


def powershell_quote(word: str) -> str:
    """Quote a word for PowerShell, which ends a string at typographic quotes too."""
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"


def program_in(command: str) -> str:
    """The path of the hook's program in a command line, or "" if it runs something else."""
    try:
        words = shlex.split(command.partition("#>")[0].replace("\\", "/"))
    except ValueError:
        return ""
    return next((word for word in words if word.endswith("/hook.py")), "")


def can_block(command: str) -> bool:
    """Whether a command line lets a failure of the hook reach the client."""
    return not command.rstrip().endswith("exit 0")


def _lasting_python() -> Path:
    """This Python, by the name that is likeliest to outlive an upgrade.

    A virtual environment may be gone tomorrow, and a fully resolved path holds a patch version.
    Between the two lies the link that the environment was made from, which upgrades repoint.
    """
    python = Path(sys.executable)
    while (python.parent.parent / "pyvenv.cfg").exists():
        if not python.is_symlink():
            return Path(getattr(sys, "_base_executable", python))
        python = python.parent / python.readlink()
    return python
