"""Masking secrets and home paths in output that a command of the client shows or sends."""

import os
import re
from functools import cache
from urllib.parse import quote

from pairgora_common.secrets.masking import HOME_PATH, MASK, mask_secrets
from pairgora_common.symptoms.lines import without_colours

_SECRET_NAME = r"(?i)token|secret|passw|_pass$|_pwd$|_key$|credential"
_SHORTEST_VALUE = 8


def masked(text: str) -> str:
    """Mask secrets, known by the server's patterns or from this environment, and home paths."""
    text = mask_secrets(without_colours(text))  # a colour may stand in the middle of a secret
    known = [value for name, value in os.environ.items() if re.search(_SECRET_NAME, name)]
    for value in sorted(known, key=len, reverse=True):
        if len(value) >= _SHORTEST_VALUE:
            text = text.replace(value, MASK)
    return re.sub(HOME_PATH, "~", _without_own_home(text))


def _without_own_home(text: str) -> str:
    """Put ~ for this user's home, in any case, with either slash, and as part of a URL."""
    home = os.path.expanduser("~").rstrip("/\\")  # noqa: PTH111
    return _spellings_of(home).sub("~", text) if home else text


@cache
def _spellings_of(home: str) -> re.Pattern[str]:
    spelled = "".join(
        r"(?:\\{1,2}|/|%5C|%2F)"
        if one in "/\\"
        # A set, because two equal alternatives for each letter make a near miss take minutes.
        else f"(?:{'|'.join({re.escape(one), re.escape(quote(one))})})"
        for one in home
    )
    return re.compile(rf"(?i)(?<![\w.]){spelled}(?![\w-])")
