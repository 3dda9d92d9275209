"""All that leaves the machine of a command's output: its error lines, masked."""

import os
import re

from core.telling import telling_lines, telling_part

MAX_READ = 200_000  # characters that are masked, and searched for error lines
_SECRET_NAME = r"(?i)token|secret|passw|_pass$|_pwd$|_key$|credential"
_SHORTEST_VALUE = 8


def error_lines(output: str) -> str:
    """Empty if nothing in the output reads as an error."""
    part = telling_part(output, MAX_READ)
    if not telling_lines(part):
        return ""
    # Before the lines are cut out, as a secret may be known only by what stands around it.
    return "\n".join(telling_lines(masked(part)))


def masked(text: str) -> str:
    """Without secrets, by the server's patterns and by this environment, or home paths."""
    from core.masking import HOME_PATH, MASK, mask_secrets

    text = mask_secrets(text)
    known = [value for name, value in os.environ.items() if re.search(_SECRET_NAME, name)]
    for value in sorted(known, key=len, reverse=True):
        if len(value) >= _SHORTEST_VALUE:
            text = text.replace(value, MASK)
    home = os.path.expanduser("~").rstrip("/\\")  # noqa: PTH111
    if home and home in text:
        text = re.sub(rf"(?<![\w.]){re.escape(home)}(?![\w-])", "~", text)
    return re.sub(HOME_PATH, "~", text)
