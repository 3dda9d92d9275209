"""The human's and the agent's results side by side, ready to draw."""

from dataclasses import dataclass

from profiles.axes import AXES, Axis
from profiles.scoring import AxisScore, Result

# Two marks this far apart, on a scale from -1 to 1, differ even if they are not on opposite poles.
WIDE_GAP = 0.75


@dataclass(frozen=True)
class Mark:
    who: str  # "human" or "agent"
    on_axis: AxisScore

    @property
    def position(self) -> float:
        """Where the mark lies, in percent of the bar from its negative end."""
        return 50 + 50 * self.on_axis.score

    @property
    def reading(self) -> str:
        pole = self.on_axis.pole
        return f"{pole.name}, {abs(self.on_axis.score):.0%}" if pole else "undecided"


@dataclass(frozen=True)
class Bar:
    axis: Axis
    marks: list[Mark]  # the human's first; none for one who observed nothing on this axis

    @property
    def start(self) -> float:
        return min(mark.position for mark in self.marks)

    @property
    def gap(self) -> float:
        return max(mark.position for mark in self.marks) - self.start

    @property
    def ends(self) -> list[tuple[str, str]]:
        """Each pole's name, and who leans to it: "human", "agent", "both" or nobody."""
        ends = []
        for pole in self.axis.poles:
            who = [mark.who for mark in self.marks if mark.on_axis.pole == pole]
            ends.append((pole.name, "both" if len(who) == 2 else "".join(who)))
        return ends

    @property
    def agrees(self) -> bool:
        return any(who == "both" for _, who in self.ends) and not self.disagreement

    @property
    def disagreement(self) -> str:
        """A sentence on how the two views differ. Empty if they are close or one is missing."""
        if len(self.marks) < 2:
            return ""
        human, agent = (mark.on_axis for mark in self.marks)
        if human.pole and agent.pole and human.pole != agent.pole:
            return (
                f"The human feels that {human.pole.habit}; the logs show that {agent.pole.habit}."
            )
        if abs(human.score - agent.score) < WIDE_GAP:
            return ""
        if human.pole and abs(human.score) > abs(agent.score):
            return f"The human is sure that {human.pole.habit}; the logs show much less of it."
        if agent.pole:
            return f"The logs show clearly that {agent.pole.habit}; the human is much less sure."
        return ""


def compare(human: Result | None, agent: Result | None) -> list[Bar]:
    results = [(who, result) for who, result in (("human", human), ("agent", agent)) if result]
    bars = []
    for axis in AXES:
        marks = [Mark(who, result.axes[axis.key]) for who, result in results]
        bars.append(Bar(axis, [mark for mark in marks if mark.on_axis.observed]))
    return bars
