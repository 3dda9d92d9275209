"""The parts of `pairgora export` that work on this machine's site."""

import sys

from pairgora import options
from pairgora.prepare import prepare_site
from pairgora_client.cli.export import PageReader


def names_a_site() -> bool:
    """Say whether the environment is that of a server."""
    return bool(options.text("PAIRGORA_DATA_DIR") or options.text("DATABASE_URL"))


def print_pair(slug: str) -> None:
    """Print everything of one pair as JSON Lines, its private records included."""
    prepare_site()
    from community.pair_export import export_lines
    from pairs.accounts import member_with_slug

    # As bytes, so that the file is UTF-8 whatever the console's encoding is.
    sys.stdout.buffer.writelines(line.encode() for line in export_lines(member_with_slug(slug)))


def page_reader(slug: str) -> PageReader:
    """Return a reader of the public Cards. They are the same for every pair."""
    prepare_site()
    from pairgora.api.export import read_page
    from pairs.accounts import member_with_slug

    if slug:
        member_with_slug(slug)
    return read_page
