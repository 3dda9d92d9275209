"""How well matching finds the couples of a labelled set of intents, on a real server.

Each line of the set is `{"id", "i_seek", "i_offer", "matches": [ids]}`. Every intent is published
in file order by a user of its own. The judge's key is read from PAIRGORA_JUDGE_API_KEY.
"""

import argparse
import json
import os
import sqlite3
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import closing
from pathlib import Path

from tests.support.matching_client import Person
from tests.support.site import Json, Site

Couples = set[frozenset[str]]

_UNFINISHED = """
    SELECT (SELECT COUNT(*) FROM matching_entry WHERE vectors IS NULL)
        + (SELECT COUNT(*) FROM matching_match WHERE state = 'candidate' AND due_at < :tomorrow)
"""


def read_intents(path: Path) -> list[Json]:
    lines = (path / "intents.jsonl" if path.is_dir() else path).read_text().splitlines()
    return [json.loads(line) for line in lines if line.strip()]


def wait_until_done(site: Site, seconds: float) -> None:
    """No route tells a user that matching is done, so this looks at the queue itself."""
    deadline = time.monotonic() + seconds
    tomorrow = time.strftime("%Y-%m-%d", time.gmtime(time.time() + 86400))
    with closing(sqlite3.connect(site.data_dir / "pairgora.sqlite3", timeout=20)) as database:
        while database.execute(_UNFINISHED, {"tomorrow": tomorrow}).fetchone()[0]:
            if time.monotonic() > deadline:
                sys.exit(f"Matching did not finish:\n{site.log.read_text()[-1000:]}")
            time.sleep(0.2)


def couples_in(polls: dict[str, list[str]]) -> Couples:
    """The intents that see the same match id."""
    seen_by = defaultdict(set)
    for intent, match_ids in polls.items():
        for match_id in match_ids:
            seen_by[match_id].add(intent)
    return {frozenset(intents) for intents in seen_by.values()}


def report(label: str, found: Couples, true: Couples) -> None:
    hits = len(found & true)
    figures = f"precision {hits / len(found):.2f}, recall {hits / len(true):.2f}" if found else "-"
    print(f"{label}: {len(found)}, with {hits} of {len(true)} true couples ({figures})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("intents", type=Path, help="a JSON Lines file, or its folder")
    parser.add_argument("--judge-url", default="", help="such as http://localhost:11434/v1")
    parser.add_argument("--judge-model", default="judge")
    parser.add_argument("--wait", type=float, default=1800, help="the most seconds to wait")
    options = parser.parse_args()
    intents = read_intents(options.intents)
    true = {frozenset([one["id"], other]) for one in intents for other in one["matches"]}

    passed_on = ("PAIRGORA_JUDGE_API_KEY", "PAIRGORA_JUDGE_TIMEOUT", "PAIRGORA_EMBEDDING_MODEL")
    env = {name: os.environ[name] for name in passed_on if name in os.environ}
    if options.judge_url:
        env |= {
            "PAIRGORA_JUDGE_URL": options.judge_url,
            "PAIRGORA_JUDGE_MODEL": options.judge_model,
        }
    with (
        tempfile.TemporaryDirectory() as folder,
        Site(Path(folder, "data"), workers=2, **env) as site,
    ):
        people = {}
        for number, intent in enumerate(intents):
            person = people[intent["id"]] = Person.on(site, f"user{number}@example.com")
            person.publish(intent["i_seek"], intent["i_offer"])
        wait_until_done(site, options.wait)
        polls = {intent: person.poll("limit=100") for intent, person in people.items()}

    print(f"{len(intents)} intents, judge: {options.judge_model if options.judge_url else 'none'}")
    for label, key in (("Proposed", "proposals"), ("Revealed", "matches")):
        ids = {intent: [item["match_id"] for item in poll[key]] for intent, poll in polls.items()}
        report(label, couples_in(ids), true)


if __name__ == "__main__":
    main()
