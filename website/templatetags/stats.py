from django import template

from community import stats
from pairs.models import Pair

register = template.Library()


@register.inclusion_tag("website/me/helped.html")
def whom_helped(pair: Pair) -> dict[str, object]:
    return {"helped": stats.whom_helped(pair)}
