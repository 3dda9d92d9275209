"""Scoring: a pure function of a form, a catalogue version and answers."""

from collections.abc import Mapping
from dataclasses import dataclass

from typing_extensions import TypedDict

from profiles.axes import AXES, LETTER_AXES, Axis, Pole
from profiles.catalogue import UNRESOLVED, VERSION, Archetype, Form, archetypes, statements_of


@dataclass(frozen=True)
class AxisScore:
    score: float  # from -1, the negative pole, to 1
    pole: Pole | None  # None while unresolved
    observed: bool  # whether any of its statements was answered


@dataclass(frozen=True)
class Result:
    axes: dict[str, AxisScore]
    completeness: float

    @property
    def type_code(self) -> str:
        poles = (self.axes[axis.key].pole for axis in LETTER_AXES)
        return "-".join(pole.letter if pole else UNRESOLVED for pole in poles)

    @property
    def archetype(self) -> Archetype | None:
        """The type that the four letters name, or None while one is unresolved."""
        return archetypes().get(self.type_code)


def score(form: Form, answers: Mapping[str, str], version: int = VERSION) -> Result:
    """Score each axis. Unobserved and unanswered statements pull it toward zero."""
    statements = statements_of(form, version)
    values = {key: form.values[answer] for key, answer in answers.items() if answer in form.values}

    def score_axis(axis: Axis) -> AxisScore:
        own = [statement for statement in statements if statement.axis == axis.key]
        lean = sum(each.sign * each.weight * values.get(each.id, 0) for each in own)
        mean = lean / sum(each.weight for each in own)
        resolved = mean != 0 and abs(mean) >= form.threshold
        pole = axis.poles[mean > 0] if resolved else None
        return AxisScore(mean, pole, observed=any(each.id in values for each in own))

    answered = sum(each.weight for each in statements if each.id in values)
    completeness = answered / sum(each.weight for each in statements)
    return Result({axis.key: score_axis(axis) for axis in AXES}, completeness)


class AxisView(TypedDict):
    score: float
    pole: str | None
    resolved: bool


class ResultView(TypedDict):
    type_code: str
    archetype: str | None
    axes: dict[str, AxisView]
    completeness: float


def describe_result(result: Result) -> ResultView:
    """A result as replies and exports give it."""
    return {
        "type_code": result.type_code,
        "archetype": result.archetype.name if result.archetype else None,
        "axes": {
            key: {
                "score": round(axis.score, 4),
                "pole": axis.pole.name if axis.pole else None,
                "resolved": axis.pole is not None,
            }
            for key, axis in result.axes.items()
        },
        "completeness": round(result.completeness, 4),
    }
