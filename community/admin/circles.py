"""Another name for `community.rules.circles`."""

from community.rules.circles import CircleUse, circle_uses

__all__ = ["CircleUse", "circle_uses"]
