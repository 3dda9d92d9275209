"""Bar charts by week, as the numbers that an SVG template draws."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from community.stats import Week

HEIGHT = 100
SLOT = 10  # the width of one week


@dataclass(frozen=True)
class Series:
    label: str
    column: str  # of `Week`
    tone: str = "main"  # a class in the stylesheet


@dataclass(frozen=True)
class Bar:
    x: int
    y: float
    height: float
    tone: str
    tip: str


@dataclass(frozen=True)
class Chart:
    """A stacked bar chart, with the first series at the bottom."""

    title: str
    note: str
    weeks: Sequence[Week]
    series: Sequence[Series]
    unit: str = ""

    @property
    def width(self) -> int:
        return SLOT * len(self.weeks)

    @property
    def top(self) -> int:
        """The value at the chart's upper edge."""
        return 100 if self.unit == "%" else max(1, *(sum(self._of(w).values()) for w in self.weeks))

    @property
    def this_week(self) -> list[tuple[Series, str]]:
        return [(one, self._in_words(self.weeks[-1], one)) for one in self.series]

    def bars(self) -> Iterator[Bar]:
        scale = HEIGHT / self.top
        for place, week in enumerate(self.weeks):
            reached = 0
            for series, value in self._of(week).items():
                reached += value
                tip = f"Week of {week.monday:%d %b}: {self._in_words(week, series)} {series.label}"
                y, height = round(HEIGHT - reached * scale, 2), round(value * scale, 2)
                yield Bar(place * SLOT + 1, y, height, series.tone, tip)

    def _of(self, week: Week) -> Mapping[Series, int]:
        return {one: value for one in self.series if (value := getattr(week, one.column))}

    def _in_words(self, week: Week, series: Series) -> str:
        value = getattr(week, series.column)
        return "–" if value is None else f"{value:,}{self.unit}"
