"""The public lists as pages ask for them. Their rules are in `community.rules.lists`."""

from django.http import Http404

from community.rules.lists import (
    current_tags,
    public_cards,
    public_pairs,
    public_reactions,
    recent_activity,
    with_tag,
)
from pairs.models import Pair

__all__ = [
    "current_tags",
    "get_public_pair",
    "public_cards",
    "public_pairs",
    "public_reactions",
    "recent_activity",
    "with_tag",
]


def get_public_pair(slug: str) -> Pair:
    pair = public_pairs().filter(slug=slug).first()
    if pair is None:
        raise Http404
    return pair
