from typing import Any

from django import template

from profiles.catalogue import archetypes_fitting
from profiles.comparison import compare
from profiles.models import Take

MAX_CANDIDATES = 2

register = template.Library()


@register.filter
def percent(share: float) -> str:
    return f"{share:.0%}"


@register.inclusion_tag("profiles/bars.html")
def profile_bars(human: Take | None, agent: Take | None, *, own: bool = False) -> dict[str, Any]:
    """The eight bars. On the pair's `own` page each disagreement comes with a question."""
    bars = compare(human.result if human else None, agent.result if agent else None)
    return {
        "bars": bars,
        "human": human,
        "agent": agent,
        "own": own,
        "agreements": sum(bar.agrees for bar in bars),
        "disagreements": sum(bool(bar.disagreement) for bar in bars),
        "any_undecided": any(not mark.on_axis.pole for bar in bars for mark in bar.marks),
    }


@register.inclusion_tag("profiles/verdict.html")
def profile_verdict(take: Take, label: str) -> dict[str, Any]:
    """The type that one take gives, or those that it lies between."""
    fitting = archetypes_fitting(take.type_code)
    return {
        "take": take,
        "label": label,
        "candidates": fitting if len(fitting) <= MAX_CANDIDATES else [],
    }
