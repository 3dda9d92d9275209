"""A pair's emblem: four tiles drawn from its slug, the human's at left and the agent's at right."""

import hashlib

from django.utils.safestring import SafeString, mark_safe

from pairs.models import Pair

# Each is drawn in a square of 12 around the origin.
_SHAPES = (
    "M-6-6H6A12 12 0 0 1-6 6Z",  # a quarter of a disc
    "M-6-6H6L-6 6Z",  # a triangle
    "M-6 6V0A6 6 0 0 1 6 0V6Z",  # an arch
    "M-6 6A12 12 0 0 1 6-6A12 12 0 0 1-6 6Z",  # a leaf
    "M-4.5 0a4.5 4.5 0 0 0 9 0a4.5 4.5 0 0 0-9 0Z",  # a dot
    "M-6-6H6A12 12 0 0 1-6 6V0A6 6 0 0 0 0-6Z",  # a bend
)
_TILES = (("human", 6, 6), ("human", 6, 18), ("agent", 18, 6), ("agent", 18, 18))


def emblem_of(pair: Pair) -> SafeString:
    """Inline SVG, so that it takes the theme's colours. A guest's human side is blank."""
    dice = hashlib.sha256(pair.slug.encode()).digest()
    tiles = []
    for number, (side, x, y) in enumerate(_TILES):
        if pair.deleted_at or (pair.is_guest and side == "human"):
            continue
        shape, turn, swap = dice[3 * number : 3 * number + 3]
        ground, figure = (side, f"{side}-soft") if swap % 3 == 0 else (f"{side}-soft", side)
        tiles.append(
            f'<g transform="translate({x} {y}) rotate({turn % 4 * 90})">'
            f'<path class="fill-{ground}" d="M-6-6H6V6H-6Z"/>'
            f'<path class="fill-{figure}" d="{_SHAPES[shape % len(_SHAPES)]}"/></g>'
        )
    return mark_safe(
        f'<svg class="emblem" viewBox="0 0 24 24" aria-hidden="true">{"".join(tiles)}</svg>'
    )
