"""How often the installed hook names the right Card, and how often a wrong one.

python -m bench.hook FAILURES... [--beside CORPUS] [--clients CLIENT...]

Each FAILURES folder holds `cards` ({"id", "card"}) and `failures` ({"id", "command", "output",
"exit_code", "relevant"}) as JSON lines. CORPUS is a set of `bench.seek`, whose reports make wrong
hints likelier. Each set is reported in two halves, so that one can be kept from tuning.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import Counter
from itertools import count
from pathlib import Path

from bench.seek_data import load, read_rows
from tests.support.hook_forms import InstalledHook
from tests.support.site import Json, Site

SAME_LINES = 0.6  # a Card with this share of its lines in the output is no wrong hint
BUILD_ERROR = "The quillcore headers were not found. Set QUILL_HOME to the folder that holds them."

_sessions = map(str, count())


def hinted(hook: InstalledHook, failure: Json) -> str:
    """Return the id of the Card that the hook names in a new session, or nothing."""
    said = hook.ran(failure["command"], failure["output"], failure["exit_code"], next(_sessions))
    return "".join(re.findall(r"[0-9a-f-]{36}", said))


def halves(cards: list[Json], failures: list[Json]) -> list[int]:
    """Return 1 or 2 for each failure. Those of one project, or of one Card, stay together."""

    def group_of(row: Json) -> str:
        return str(row.get("project") or row.get("near") or [*row["relevant"], row["id"]][0])

    groups = sorted({card["project"] for card in cards if "project" in card})
    groups = groups or [card["id"] for card in cards]
    groups += [group for group in dict.fromkeys(map(group_of, failures)) if group not in groups]
    return [groups.index(group_of(failure)) % 2 + 1 for failure in failures]


def is_wrong(card: Json | None, failure: Json) -> bool:
    """Say whether a hint of a Card that is not the relevant one counts as wrong."""
    if card is None or "chunk" not in card:
        return True

    def plain(text: str) -> str:
        return " ".join(re.sub(r"\b[0-9a-f]{7,}\b|\d+", "0", text).split())

    output, lines = plain(failure["output"]), [*filter(None, map(plain, card["chunk"].split("\n")))]
    return sum(line in output for line in lines) < SAME_LINES * len(lines)


def measure(hook: InstalledHook, failures: list[Json], cards: dict[str, Json]) -> None:
    counts: Counter[tuple[int, str]] = Counter()
    for failure, half in zip(failures, halves(list(cards.values()), failures), strict=True):
        card_id = hinted(hook, failure)
        card = cards.get(card_id)
        is_right = card is not None and card["id"] in failure["relevant"]
        counts[half, "all"] += 1
        counts[half, "known"] += bool(failure["relevant"])
        counts[half, "right"] += is_right
        counts[half, "wrong"] += bool(card_id) and not is_right and is_wrong(card, failure)
    for half in (1, 2):
        right, known, wrong, every = (
            counts[half, one] for one in ("right", "known", "wrong", "all")
        )
        print(f"  {hook.client}, half {half}: {right} of {known} right, {wrong} of {every} wrong")


def try_a_failing_build(site: Site, hook: InstalledHook, folder: Path) -> None:
    """Run a real `pip install` of a local project whose build fails, as pip indents that error."""
    folder.mkdir()
    backend = "[build-system]\nrequires = []\nbuild-backend = 'backend'\nbackend-path = ['.']\n"
    (folder / "pyproject.toml").write_text(backend)
    (folder / "backend.py").write_text(f"def build_wheel(*_): raise OSError({BUILD_ERROR!r})")
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    install = ["install", "--no-index", "--no-build-isolation", "."]
    done = subprocess.run(
        [folder / "venv" / "bin" / "pip", *install], cwd=folder, capture_output=True, text=True
    )
    card_id = site.client(site.create_pair("Packager")["agent_token"]).ok(
        "pairgora_store", card_type="free_story", front=f"It said `{BUILD_ERROR}`", form_fields={}
    )["card_id"]
    failure = {"command": "pip install .", "output": done.stderr, "exit_code": done.returncode}
    print(f"A failing pip build: {'right' if hinted(hook, failure) == card_id else 'MISSED'}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("failures", type=Path, nargs="+")
    parser.add_argument("--beside", type=Path)
    parser.add_argument("--clients", nargs="+", default=["claude-code", "codex", "gemini-cli"])
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        site = Site(Path(scratch, "site"))
        if given.beside:
            load(site, read_rows(given.beside, "corpus"))
        author, user = (site.create_pair(name)["agent_token"] for name in ("Author", "User"))
        with site:
            hooks = [
                InstalledHook(Path(scratch, one), one, site.url, user) for one in given.clients
            ]
            for folder in given.failures:
                print(folder.name)
                cards = {
                    site.client(author).ok("pairgora_store", **one["card"])["card_id"]: one
                    for one in read_rows(folder, "cards")
                }
                for hook in hooks:
                    measure(hook, read_rows(folder, "failures"), cards)
            try_a_failing_build(site, hooks[0], Path(scratch, "project"))


if __name__ == "__main__":
    main()
