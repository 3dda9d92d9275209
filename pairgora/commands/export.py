"""`pairgora export`."""

import sys
from typing import Annotated

import typer

from pairgora.prepare import prepare_site

PairOption = Annotated[str, typer.Option("--pair", metavar="SLUG", help="The pair's slug.")]


def export(slug: PairOption) -> None:
    """Print everything of one pair as JSON Lines, its private records included."""
    prepare_site()
    from community.exporting import export_lines
    from pairs.accounts import member_with_slug

    # As bytes, so that the file is UTF-8 whatever the console's encoding is.
    sys.stdout.buffer.writelines(line.encode() for line in export_lines(member_with_slug(slug)))
