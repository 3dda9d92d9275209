"""The files in which a repository tells agents and contributors how to work in it."""

import re

_AGENT_FILES = r"(?:agents?|claude|gemini)(?:\.(?:local|override))?\.md|contributing\.\w+"
# These lie in hidden folders or have hidden names, and are read all the same.
_HIDDEN = (
    r"\.(?:cursor|claude|windsurf)/rules/.*\.mdc?|\.(?:cursor|windsurf|cline)rules"
    r"|\.github/(?:copilot-instructions|contributing)\.md|\.claude/claude\.md"
)
_GUIDE = re.compile(rf"(?:.*/)?(?:{_AGENT_FILES}|[^/]*\.mdc)", re.IGNORECASE)
_HIDDEN_GUIDE = re.compile(rf"(?:[^./][^/]*/)*(?:{_HIDDEN})", re.IGNORECASE)
_TROUBLESHOOTING = re.compile(
    r"troubleshoot|known.issues|common.(?:errors|problems)", re.IGNORECASE
)
FOLDERS = (".cursor", ".claude", ".windsurf", ".github")


def is_guide(name: str) -> bool:
    """Tell whether a file holds mostly rules, of which only those about failures become Cards."""
    return bool(_GUIDE.fullmatch(name) or is_hidden_guide(name))


def is_hidden_guide(name: str) -> bool:
    return bool(_HIDDEN_GUIDE.fullmatch(name))


def is_troubleshooting(name: str) -> bool:
    return bool(_TROUBLESHOOTING.search(name))
