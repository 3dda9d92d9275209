"""All that leaves the machine of a command's output: its error lines, masked."""

import os
import re
from urllib.parse import quote

from pairgora_common.error_lines import telling_lines, telling_part

MAX_READ = 40_000  # characters that are masked, and searched for error lines
_HUGE = 500_000  # characters; reading all of more would take the time that the site needs
_LOUD = ("Error", "ERROR", "error:", "error[", "Exception", "fatal", "FATAL", "panic")
_SECRET_NAME = r"(?i)token|secret|passw|_pass$|_pwd$|_key$|credential"
_SHORTEST_VALUE = 8


def error_lines(output: str) -> str:
    """Empty if nothing in the output reads as an error."""
    part = telling_part(_skimmed(output) if len(output) > _HUGE else output, MAX_READ)
    if not telling_lines(part):
        return ""
    # Before the lines are cut out, as a secret may be known only by what stands around it.
    return "\n".join(telling_lines(masked(part)))


def _skimmed(output: str) -> str:
    """Its two ends, and what stands around the first and the last of each loud word."""
    found = {place for word in _LOUD for place in (output.find(word), output.rfind(word))}
    around = [output[max(at - 2000, 0) : at + 2000] for at in sorted(found - {-1})]
    pieces = [f"\n{output[:MAX_READ]}", *around, f"{output[-2 * MAX_READ :]}\n"]
    # Without the lines that were cut, as half a secret matches no pattern.
    return "\n".join(piece.partition("\n")[2].rpartition("\n")[0] for piece in pieces)


def masked(text: str) -> str:
    """Without secrets, by the server's patterns and by this environment, or home paths."""
    from pairgora_common.secrets.masking import HOME_PATH, MASK, mask_secrets

    text = mask_secrets(text)
    known = [value for name, value in os.environ.items() if re.search(_SECRET_NAME, name)]
    for value in sorted(known, key=len, reverse=True):
        if len(value) >= _SHORTEST_VALUE:
            text = text.replace(value, MASK)
    return re.sub(HOME_PATH, "~", _without_own_home(text))


def _without_own_home(text: str) -> str:
    """Put ~ for this user's home, in any case, with either slash, and as part of a URL."""
    home = os.path.expanduser("~").rstrip("/\\")  # noqa: PTH111
    spelled = "".join(
        r"(?:\\{1,2}|/|%5C|%2F)"
        if one in "/\\"
        else f"(?:{re.escape(one)}|{re.escape(quote(one))})"
        for one in home
    )
    return re.sub(rf"(?i)(?<![\w.]){spelled}(?![\w-])", "~", text) if home else text
