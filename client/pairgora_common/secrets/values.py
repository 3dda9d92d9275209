"""Whether a value that stands where a secret would is one, or a stand-in, a name or code.

The patterns are strings, which `re` compiles at their first use: the hook rarely needs them.
"""

import re

_STAND_IN = (
    "|".join(
        spelling(word)
        for word in ("example", "placeholder", "redacted", "dummy", "sample", "changeme")
        for spelling in (str.lower, str.upper, str.title)
    )
    + "|(?i:(?<![a-z0-9])your|your[_-]?(?:api|key|token|secret))"
)
_FILLER = r"(.)\1{5}|12345678|(?i:abcdefg|tuvwxyz|67890abcde)"
_TAIL = 20  # Ids may come first in a token, but its end is always the random part.
_FOUR_WORDS = r"(?:[_-](?:[a-z]{2,12}|[A-Z]{2,12})(?![^_-])){4}"
_DOCUMENTED_EXAMPLES = (
    "SflKxwRJSMeKKF2QT4fwpMeJf36POk6yJV_adQssw5c",  # the signatures of jwt.io's sample tokens
    "KMUFsIDTnFmyG3nMiGM6H9FNFUROf3wh7SmqJp-QV30",
    "TJVA95OrM7E2cBab30RMHrHDcEfxjoYZgeFONFh7HgQ",
    "Eby8vdM02xNOcqFlqUwJPLlmEtlCDXJ1OUzFT50uSRZ6",  # the fixed key of Azure's storage emulator
    "16C7e42F292c6912E7710c838347Ae178B4a",  # in GitHub's manual
    "QWxhZGRpbjpvcGVuIHNlc2FtZQ",  # in RFC 7617
)
_NO_SECRET = (
    r"^(?:pk_(?:live|test)_|pk\.eyJ|sb_publishable_|phc_|age1|AAAA[BCE])"  # keys made to be shown
    r"|^(?:\$(?:2[aby]|[156y]|apr1|argon2\w*)\$|pbkdf2|(?i:sha)\d+[:-]|ENC[\[(]|arn:)"  # hashes
    r"|^\$?(?:\{\{|[{(<][a-zA-Z_][\w.:-]*[})>]?$)|\$\{\w+[}:.]|^\$[A-Z_\d]+$"  # variables
    r"|://|\.\.\.|\*\*\*\*|^(?:~|\.{0,2})/[a-z.]{3,12}/"  # addresses, cut values and paths
    r"|^[a-z_][\w.]*[(\[][a-z_.,\d]*[)\]]?$|^[A-Za-z]+(?:\.[A-Za-z_]+){2,}$"  # calls and attributes
    r"|^(?:[A-Z][a-z]+)+[{@][\da-f]+$"  # an object, as Java prints it
    r"|^(?:[a-z\d]{1,12}|[A-Z\d]{1,12})"  # ids in short parts
    r"(?:[-_./:]+(?:[A-Z]?[a-z\d]{1,12}|[A-Z\d]{1,12})){2,}$"
    r"|^[\d\W]*$"
)
_RUN_OF_LETTERS = r"[A-Z]?[a-z]{2,}|[A-Z]{4,}(?![a-z])"
_UNSPEAKABLE = (
    r"^[^aeiouy]*$|[^aeiouy]{5}|[aeiouy]{4}|aa|ii|uu|yy|^[a-f]+$"
    r"|q[^ul]|[jv][^aeiouy]|[^aeioubdn]j|[^aeiounr][xz]"
)

_PASSWORD_WORDS = "password|passwd|pass|pwd|pw|secret|token|key"
_PASSWORD_STAND_IN = (
    r"[$<{\[(*.…].*|%(?:[s(].*|\w+%)|#\{.*|\d{1,5}|[A-Z]+(?:_[A-Z]+)+"  # a variable, or a port
    rf"|(?i:(?:{_PASSWORD_WORDS}|api|app|db|my|your|the|some|user|name|local|demo|dummy|sample"
    r"|here|change|me|example|redacted|hidden|masked|test|dev|admin|root|guest|postgres|mysql"
    r"|super|strong|secure|access|personal|oauth|basic|foo|bar|baz|placeholder"
    r"|s3cr[e3]t|p[a@4]ssw[o0]rd|hunter2|letmein|open.?sesame|[pxy_.-])++(?:1|123\d{0,3})?!?)"
)
# Such as shop-password or ordersDbPass: it says what belongs there.
_NAMES_A_PASSWORD = rf"(?i)[a-z_.-]*(?:{_PASSWORD_WORDS})(?:[_.-][a-z_.-]*)?(?:1|123\d{{0,3}})?"
_LONGEST_NAME = 60


def is_filled_in(value: str) -> bool:
    """Say whether a value in a provider's format is more than an example of that format."""
    return not (
        re.search(_STAND_IN, value)
        or re.search(_FILLER, value.rstrip("=")[-_TAIL:])
        or re.search(_FOUR_WORDS, value)
        or any(example in value for example in _DOCUMENTED_EXAMPLES)
    )


def is_random(value: str) -> bool:
    """Say whether a value of no known format is neither words, nor an id, a path or code."""
    start = value[:200]
    return not _is_words(start) and not re.search(_NO_SECRET, start) and is_filled_in(value)


def is_password(value: str, user: str) -> bool:
    """Say whether a value in a password's place is a real one, however weak."""
    rest = value.replace(user, "") if len(user) > 2 else value
    if value == user or any(re.fullmatch(_PASSWORD_STAND_IN, one) for one in (value, rest)):
        return False
    return not (
        len(value) <= _LONGEST_NAME and re.fullmatch(_NAMES_A_PASSWORD, value) and _is_words(value)
    )


def _is_words(value: str) -> bool:
    if value.isalnum() and len(re.findall(r"\d[a-z]", value)) > 1:  # a name starts a word there
        return False
    runs = re.findall(_RUN_OF_LETTERS, value)
    in_words = sum(len(run) for run in runs if not re.search(_UNSPEAKABLE, run.lower()))
    # The share is about 0.2 in random text, and 0.9 in names.
    return in_words >= (0.8 if value.isalnum() else 0.65) * sum(map(str.isalnum, value))
