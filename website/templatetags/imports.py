from django import template
from django.db.models import Count, QuerySet

from community.importing.models import Import
from pairs.models import Pair

register = template.Library()


@register.filter
def waiting_imports(pair: Pair) -> QuerySet[Import]:
    """The pair's imports that have Cards to review, each with their number as `held`."""
    with_held = pair.imports.filter(rows__card__held=True, rows__card__hidden_at=None)
    return with_held.annotate(held=Count("rows")).order_by("-read_at")
