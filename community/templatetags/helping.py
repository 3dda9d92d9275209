from django import template

from community.rules import helping
from pairs.models import Pair

register = template.Library()


@register.inclusion_tag("community/me/helped.html")
def whom_helped(pair: Pair) -> dict[str, object]:
    return {"helped": helping.whom_helped(pair)}
