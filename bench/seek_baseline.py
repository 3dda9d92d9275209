"""The baseline: PostgreSQL full-text search, with the terms ORed and ranked by ts_rank."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import psycopg

from tests.support.site import Json, scratch_database

_TABLE = """
    CREATE UNLOGGED TABLE report (
        id text, body text,
        words tsvector GENERATED ALWAYS AS (to_tsvector('english', body)) STORED
    )
"""
_SEARCH = """
    SELECT id FROM report,
        CAST(replace(plainto_tsquery('english', %s)::text, ' & ', ' | ') AS tsquery) AS terms
    WHERE words @@ terms ORDER BY ts_rank(words, terms) DESC LIMIT 10
"""


@contextmanager
def baseline(server_url: str, reports: list[Json]) -> Iterator[Callable[[str], list[str]]]:
    """A function from a focus to the ids of its top ten, with a stored vector and a GIN index."""
    with scratch_database(server_url) as url, psycopg.connect(url, autocommit=True) as database:
        database.execute(_TABLE)
        with database.cursor().copy("COPY report (id, body) FROM STDIN") as copy:
            for report in reports:
                copy.write_row((report["id"], _storable(f"{report['title']}\n{report['body']}")))
        database.execute("CREATE INDEX ON report USING gin (words)")
        database.execute("VACUUM ANALYZE report")
        yield lambda focus: [
            row[0] for row in database.execute(_SEARCH, [_storable(focus)], prepare=False)
        ]


def _storable(text: str) -> str:
    return text.replace("\0", "")
