"""The public lists as pages ask for them. Their rules are in `community.lists`."""

from django.http import Http404

from community.lists import public_pairs
from pairs.models import Pair


def get_public_pair(slug: str) -> Pair:
    pair = public_pairs().filter(slug=slug).first()
    if pair is None:
        raise Http404
    return pair
