"""Finding and masking credentials."""

import re
from collections.abc import Iterator

from pairgora_common.secrets.formats import CONTEXT_FORMATS, SHORTEST_TOKEN, TOKEN_FORMATS, Format

MASK = "[secret]"
SHORTEST_SECRET = len("://:p@h")

_SLASH = r"(?:\\{1,2}|/|%5[Cc]|%2[Ff])"
_NAME_LETTER = r"(?:[\w.-]|%(?!5[Cc]|2[Ff])[0-9A-Fa-f]{2})"
_HOMES = (
    r"(?<![\w.])/(?i:var/|usr/)?(?!users)(?i:home|users)/",
    # In lower case this is often a web route, so a name and more of a path must follow.
    r"(?<![\w.])(?<!GET |PUT )(?<!POST )/users/(?=[A-Za-z][\w.-]*+/)",
    r"(?:(?<![\w.])/(?:mnt/|cygdrive/)?[A-Za-z]|(?<=file://))/(?i:home|users)/",
    rf"(?:(?<=file://)/)?\b[A-Za-z](?::|%3[Aa]){_SLASH}(?i:users){_SLASH}",
    r":\\{1,2}(?i:users)\\{1,2}",
    r"%2[Ff](?i:home|users)%2[Ff]",
    r"\\\\(?i:wsl(?:\$|\.localhost))\\[\w.-]{1,64}\\home\\",
)
HOME_PATH = (
    rf"(?:{'|'.join(_HOMES)})(?P<name>(?![.-]){_NAME_LETTER}++"
    # Where more of the path follows, a name may have several words, as "Ann van Lee" has.
    r"(?:(?:[ '][\w.-]++){0,2}?[ '](?:(?![a-z])\w[\w.-]*+(?=/)|\w[\w.-]*+(?=\\)))?)"
)

_TOKEN_CUES = [(cue, format_) for format_ in TOKEN_FORMATS for cue in format_.cues]


def secrets_in(text: str) -> Iterator[tuple[str, tuple[int, int]]]:
    """The kind and the span of each secret."""
    if len(text) < SHORTEST_SECRET:
        return
    for format_, match in _candidates(text):
        if format_.is_real(match):
            yield format_.kind, match.span("secret")


def _candidates(text: str) -> Iterator[tuple[Format, re.Match[str]]]:
    words = dict.fromkeys([word for word in text.split() if len(word) >= SHORTEST_TOKEN])
    long_words = " ".join(words)
    cued = [format_ for cue, format_ in _TOKEN_CUES if cue in long_words] if words else []
    for format_ in dict.fromkeys(cued):
        # Most cues are chance, which the few words that hold them show at little cost.
        values = [f": {word}" for cue in format_.cues for word in words if cue in word]
        if any(map(format_.is_real, format_.pattern.finditer(" ".join(values)))):
            yield from ((format_, match) for match in format_.pattern.finditer(text))
    lowered = text.replace("İ", "I").lower()  # that one letter would grow, and shift the places
    for format_ in CONTEXT_FORMATS:
        for cue in format_.cues:
            place = lowered.find(cue)
            while place >= 0:
                match = format_.pattern.match(text, place)
                if match:
                    yield format_, match
                place = lowered.find(cue, match.end() if match else place + 1)


def mask_secrets(text: str) -> str:
    """The text with `MASK` in place of each secret."""
    pieces, done = [], 0
    for start, end in sorted(span for _, span in secrets_in(text)):
        if start >= done:
            pieces += [text[done:start], MASK]
        done = max(done, end)
    return "".join(pieces) + text[done:]
