"""Which versions a Card is for, and whether a reader's are among them.

Nobody names an ecosystem, so every spelling is rewritten as a PEP 440 version, which `packaging`
then orders. What people sent is kept and shown as they wrote it.
"""

import operator
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Annotated, Any, Literal

from packaging.version import Version
from pydantic import AfterValidator, BeforeValidator, Field

from pairgora_common.text import one_line

MAX_RANGES = 20
MAX_VERSIONS = 100
MAX_ENTRY = 200
_MAX_COPIES = 5  # of one package, as npm installs side by side

Applies = Literal["yes", "no", "unknown"]

_NAME = r"(?P<name>[@.]?\w[\w.+#/: -]*?)(?:\[[a-z][\w, -]*\])?"
_NAME_THEN_REST = (
    re.compile(
        _NAME + r"(?::? version)?(?: ?[@:] ?| |(?=[<>=!~^≥≤(\[]))"
        r"(?P<rest>(?:[<>=!~^≥≤(\[*]|v?\d).*)"
    ),
    re.compile(_NAME + r"[-_/](?P<rest>v?\d.*)"),  # flumpy-3.12.1, nginx/1.25
    re.compile(r"(?P<name>[a-z]+?)(?P<rest>v?\d+\.\d.*)"),  # go1.22
)
_OTHER_NAMES = {
    "nodejs": "node",
    "golang": "go",
    "python3": "python",
    "postgresql": "postgres",
    "k8s": "kubernetes",
}
# Where one entry holds several, as in "httpx 0.28, starlette 0.37".
_BETWEEN_ENTRIES = re.compile(r"[;\n]|,(?= ?(?!v\d)[a-z@.][^\[\]]{0,30}+(?!\]))", re.IGNORECASE)

# A Debian epoch is dropped, as a Card names the upstream version.
_VERSION = re.compile(
    r"v?(?:\d+[:!])?(?P<release>\d+(?:\.\d+)*+)(?P<tail>(?:[.~+_-]?[a-z\d]++)*)", re.ASCII
)
_STAGE = re.compile(
    r"[.~_-]?(?P<stage>alpha|beta|preview|pre|rc|cr|milestone|post|dev|snapshot|canary|nightly|next"
    r"|[abm](?=\.?\d))(?![a-z])[.-]?(?P<number>\d*)"
)
_STAGES = {"cr": "rc", "milestone": "a", "m": "a"} | dict.fromkeys(
    ("snapshot", "canary", "nightly", "next"), "dev"
)
_BEFORE_RELEASE = re.compile(r"~|-(?:0\.)?\d{14}-")  # Debian's tilde, and Go's pseudo-versions
_REMARK = re.compile(r"(?<=\w) (?:lts|\(.*\))$")

_CLAUSE = re.compile(r"(?P<sign>[<>=!~^]*)(?P<version>.+?)(?P<any>(?:\.[x*])*)(?P<up>\+?)")
_FROM_TO = re.compile(r"(?<![^ |])(v?[\d.]+)(?: - | to |–|-(?=\d+\.[\d.]+$))(?=v?\d)")
_INTERVAL = re.compile(r"(?P<open>[\[(])(?P<low>[\w.-]*),(?P<high>[\w.-]*)(?P<close>[\])])")
_COMPARISONS: dict[str, Callable[[Version, Version], bool]] = {
    "==": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    "<=": operator.le,
    ">": operator.gt,
    "<": operator.lt,
}
_THROUGH = "<=="  # our own sign for the end of "3.9 - 3.12", which takes in every 3.12.x
_OUTSIDE = "!=*"  # our own sign for "!=3.12", which leaves out every 3.12.x
_FULL_LENGTH = 3  # a version of fewer numbers, such as 3.12, stands for its whole series
_OTHER_SIGNS = {"===": "==", ">>": ">", "<<": "<", "=>": ">=", "=<": "<=", "~>": "~=", "=": ""}


@dataclass(frozen=True)
class _Bound:
    sign: str
    version: Version

    def admits(self, version: Version) -> bool | None:
        """Say whether the version passes; None if it is too short, as 3.12 is for >=3.12.1."""
        theirs, ours = version.release, self.version.release
        is_series = len(theirs) < len(ours) and ours[: len(theirs)] == theirs
        # Only ">=3.12.0" and "<3.12.0" treat all of the series 3.12 alike.
        if is_series and (any(ours[len(theirs) :]) or self.sign not in (">=", "<")):
            return None
        if self.sign == _OUTSIDE:
            return theirs[: len(ours)] != ours
        if version.local and not self.version.local:  # 3.0.2-0ubuntu1 is a build of 3.0.2
            version = Version(version.public)
        return _COMPARISONS[self.sign](version, self.version)


# Alternatives, each of bounds that must all hold.
_Range = list[list[_Bound]]


def applies(applies_to: Sequence[str], versions: Sequence[str]) -> Applies:
    """Judge by the packages that both name: "no" if one is out of range, else "yes" if one is in.

    Both lists must have passed their input types, `AppliesTo` and `Versions`.
    """
    if not (applies_to and versions):
        return "unknown"
    used = _read_versions(tuple(versions))
    verdicts = []
    for package, range_ in _read_ranges(tuple(applies_to)).items():
        if found := [version for name, version in used if _same_package(name, package)]:
            verdicts.append(_any(_admits(range_, version) for version in found[:_MAX_COPIES]))
    return "no" if False in verdicts else "yes" if True in verdicts else "unknown"


def package_names(applies_to: Sequence[str]) -> list[str]:
    """Return the packages that these ranges name, as they are spelled there but in lower case."""
    return list(dict.fromkeys(_name_and_rest(entry)[0] for entry in applies_to))


def _any(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    return True if True in found else None if None in found else False


def _all(verdicts: Iterable[bool | None]) -> bool | None:
    found = set(verdicts)
    return False if False in found else None if None in found else True


def _admits(range_: _Range, version: Version) -> bool | None:
    return _any(_all(bound.admits(version) for bound in bounds) for bounds in range_)


def _same_package(one: str, other: str) -> bool:
    """Say whether two names are of one package. Maven's group may be left out of one."""
    return one == other or one.endswith(f":{other}") or other.endswith(f":{one}")


@lru_cache(maxsize=256)
def _read_versions(entries: tuple[str, ...]) -> list[tuple[str, Version]]:
    """Read exact versions. "20.x" says as much as "20": the rest is not known."""
    return [
        (package, _version(re.sub(r"(?:\.[x*])+$", "", rest.strip("=() "))))
        for package, rest in map(_package_and_rest, entries)
    ]


@lru_cache(maxsize=4_096)
def _read_ranges(entries: tuple[str, ...]) -> dict[str, _Range]:
    ranges: dict[str, _Range] = {}
    for package, rest in map(_package_and_rest, entries):
        range_ = [_bounds(alternative) for alternative in _alternatives(rest)]
        ranges[package] = _joined(ranges[package], range_) if package in ranges else range_
    return ranges


def _joined(one: _Range, other: _Range) -> _Range:
    """Join two entries on one package: >=4.2 and <5 narrow, but 3.11 and 3.12 add up."""
    if _only_excludes(one) or _only_excludes(other):
        return [first + second for first in one for second in other]
    if len(one) == len(other) == 1:
        both = [one[0] + other[0]]
        floors = [bound.version for bound in both[0] if bound.sign in ("==", ">=", ">")]
        floor = max(floors, default=Version("0"))
        if _admits(both, floor) or _admits(both, Version(f"{floor.base_version}.0.0.1")):
            return both
    return one + other


def _only_excludes(range_: _Range) -> bool:
    signs = {bound.sign for bound in range_[0]}
    return len(range_) == 1 and bool(signs) and signs <= {"!=", _OUTSIDE}


def _package_and_rest(entry: str) -> tuple[str, str]:
    name, rest = _name_and_rest(entry)
    package = re.sub(r"/v\d+$|[ ._-]", "", name)  # Go writes a major version into the path
    return _OTHER_NAMES.get(package, package), rest


def _name_and_rest(entry: str) -> tuple[str, str]:
    text = _REMARK.sub(_unless_a_version, entry.casefold())
    for pattern in _NAME_THEN_REST:
        if match := pattern.fullmatch(text):
            return match["name"], match["rest"]
    raise ValueError(entry)


def _unless_a_version(remark: re.Match[str]) -> str:
    """Drop the end of "rustc 1.75.0 (82e1608df 2023-12-21)", but not of "libc6 (>= 2.34)"."""
    return "" if re.search(r" v?\d\S*$", remark.string[: remark.start()]) else remark[0]


def _version(text: str) -> Version:
    match = _VERSION.fullmatch(text)
    if match is None or match["tail"] == ".x":
        raise ValueError(text)
    tail, stage = match["tail"], ""
    if named := _STAGE.match(tail):
        tail = tail[named.end() :]
        stage = _STAGES.get(named["stage"], named["stage"]) + named["number"]
    elif _BEFORE_RELEASE.match(tail):
        stage = "dev"
    build = ".".join(re.findall(r"\d+|[a-z]+", tail))
    return Version(match["release"] + stage + (f"+{build}" if build else ""))


def _alternatives(text: str) -> list[str]:
    """The range in plain clauses, with Maven's intervals and npm's hyphens written out."""
    text = text.replace("≥", ">=").replace("≤", "<=")
    text = re.sub(r"(?<=[\])]), ?(?=[\[(])| or (?!later|newer)", "||", text)
    text = re.sub(r"(?<=[<>=~^,]) ", "", text)
    text = re.sub(r" (?:or|and) (?:later|newer|up|above)", "+", text).replace(" and ", " ")
    text = _FROM_TO.sub(rf">=\1 {_THROUGH}", text)
    text = _INTERVAL.sub(_interval_as_clauses, text)
    return [alternative.strip("()[] ") for alternative in text.split("||")]


def _interval_as_clauses(interval: re.Match[str]) -> str:
    low = interval["low"] and (">=" if interval["open"] == "[" else ">") + interval["low"]
    high = interval["high"] and ("<=" if interval["close"] == "]" else "<") + interval["high"]
    return f"{low} {high}"


def _bounds(alternative: str) -> list[_Bound]:
    if alternative == "*":
        return []
    clauses = alternative.replace(",", " ").split()
    if not clauses:
        raise ValueError(alternative)
    return [bound for clause in clauses for bound in _clause(clause)]


def _clause(clause: str) -> list[_Bound]:
    match = _CLAUSE.fullmatch(clause)
    assert match is not None  # any text fits
    version = _version(match["version"])
    sign = ">=" if match["up"] else _OTHER_SIGNS.get(match["sign"], match["sign"])
    release, is_plain = version.release, version == Version(version.base_version)
    is_short = is_plain and len(release) < _FULL_LENGTH and match["sign"] != "==="
    if match["any"] or is_short:
        if sign == ">":
            return [_Bound(">=", _below_next(release).version)]
        if sign == "!=":
            return [_Bound(_OUTSIDE, version)]
        sign = {"==": "", "<=": _THROUGH}.get(sign, sign)
    if sign == "<" and is_plain:  # 2.0rc1 has the changes of 2.0
        return [_Bound("<", Version(f"{version}.dev0"))]
    if sign in _COMPARISONS:
        return [_Bound(sign, version)]
    if sign == "" and not is_plain:
        return [_Bound("==", version)]
    if sign == _THROUGH:
        return [_below_next(release)]
    first_above_zero = next((at for at, part in enumerate(release, 1) if part), len(release))
    fixed = {"": len(release), "^": first_above_zero, "~": 2, "~=": max(len(release) - 1, 1)}
    if sign not in fixed:
        raise ValueError(clause)
    return [_Bound(">=", version), _below_next(release[: fixed[sign]])]


def _below_next(series: tuple[int, ...]) -> _Bound:
    """Return the upper bound of a series, such as that of every 3.12.x."""
    following = (*series[:-1], series[-1] + 1)
    return _Bound("<", Version(".".join(map(str, following)) + ".dev0"))


def _one_each(entries: Any) -> Any:
    if not all(isinstance(entry, str) for entry in entries):
        return entries
    parts = (one_line(part) for entry in entries for part in _BETWEEN_ENTRIES.split(entry))
    return list(dict.fromkeys(filter(None, parts)))


def _checked(read: Callable[[tuple[str, ...]], object], wanted: str) -> AfterValidator:
    def check(entries: list[str]) -> list[str]:
        for position, entry in enumerate(entries, 1):
            if len(entry) > MAX_ENTRY:
                raise ValueError(
                    f"is over the limit of {MAX_ENTRY} characters an entry; shorten it"
                )
            try:
                read((entry,))
            except ValueError:
                raise ValueError(f"cannot be read at entry {position}; send {wanted}") from None
        return entries

    return AfterValidator(check)


AppliesTo = Annotated[
    list[str],
    Field(max_length=MAX_RANGES),
    BeforeValidator(_one_each),
    _checked(_read_ranges, 'names with ranges, such as ["httpx >=0.28", "starlette <0.37.2"]'),
]
Versions = Annotated[
    list[str],
    Field(max_length=MAX_VERSIONS),
    BeforeValidator(_one_each),
    _checked(_read_versions, 'names with exact versions, such as ["httpx 0.28.1"]'),
]
