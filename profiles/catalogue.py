"""The two forms, their statements and the sixteen types.

A published file of statements never changes, because takes are scored against it for good. To
change a statement, add the next file and raise `VERSION`.
"""

import csv
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import cache
from pathlib import Path

from profiles.axes import LETTER_AXES, Pole

VERSION = 1
UNRESOLVED = "?"
_DATA = Path(__file__).parent / "data"


class Answer(StrEnum):
    STRONGLY_AGREE = "strongly_agree"
    AGREE = "agree"
    NEUTRAL = "neutral"
    DISAGREE = "disagree"
    STRONGLY_DISAGREE = "strongly_disagree"
    UNOBSERVED = "unobserved"


@dataclass(frozen=True)
class Form:
    name: str
    source: str
    values: Mapping[str, float]  # of every answer but `unobserved`
    threshold: float  # a score this far from zero, and not zero, resolves its axis

    @property
    def answers(self) -> list[str]:
        return [*map(str, self.values), Answer.UNOBSERVED.value]


DEEP = Form("deep", "agent_deep", {Answer.AGREE: 1, Answer.DISAGREE: -1}, threshold=0.2)
SHORT = Form(
    "short",
    "human_short",
    {
        Answer.STRONGLY_AGREE: 1,
        Answer.AGREE: 0.5,
        Answer.NEUTRAL: 0,
        Answer.DISAGREE: -0.5,
        Answer.STRONGLY_DISAGREE: -1,
    },
    threshold=0,
)
FORMS = {form.name: form for form in (DEEP, SHORT)}
FORM_OF_SOURCE = {form.source: form for form in (DEEP, SHORT)}


@dataclass(frozen=True)
class Statement:
    id: str
    axis: str
    sign: int  # the pole that agreeing leans to
    weight: int
    text: str


def statements_of(form: Form, version: int = VERSION) -> tuple[Statement, ...]:
    """A form's statements in the order in which they are asked, which mixes the axes."""
    return _read_statements(form.name, version)


@cache
def _read_statements(form_name: str, version: int) -> tuple[Statement, ...]:
    with (_DATA / f"statements-{version}.csv").open(encoding="utf-8", newline="") as lines:
        return tuple(
            Statement(row["id"], row["axis"], int(row["sign"]), int(row["weight"]), row["text"])
            for row in csv.DictReader(lines)
            if row["form"] == form_name
        )


@dataclass(frozen=True)
class Archetype:
    code: str
    name: str
    motto: str
    portrait: str
    strength: str
    watch: str
    experiment: str

    def get_absolute_url(self) -> str:
        return f"/profile/types/{self.code}"

    @property
    def poles(self) -> list[Pole]:
        return [pole for axis in LETTER_AXES for pole in axis.poles if pole.letter in self.code]


@cache
def archetypes() -> dict[str, Archetype]:
    """The sixteen types by code."""
    written = tomllib.loads((_DATA / "archetypes.toml").read_text(encoding="utf-8"))
    return {code: Archetype(code, **words) for code, words in written.items()}


def archetypes_fitting(code: str) -> list[Archetype]:
    """The types that a code with unresolved letters may yet turn out to be."""
    return [
        archetype
        for archetype in archetypes().values()
        if all(mine in (UNRESOLVED, its) for mine, its in zip(code, archetype.code, strict=True))
    ]
