"""The resident memory of `serve` with one worker, beside an earlier commit's on the same data."""

import argparse
import shutil
from pathlib import Path

from bench.deployment import Seed, seeded
from bench.seek_data import focus_of
from tests.support.site import LAST_RELEASE, Site, released

SEEKS = 100


def measure(name: str, seed: Seed, source: Path | None) -> int:
    site = Site(seed.site.data_dir.with_name(name), source=source)
    shutil.copytree(seed.site.data_dir, site.data_dir)
    with site:
        client = site.client(seed.tokens[0])
        for query in seed.queries[:SEEKS]:
            client.ok("pairgora_seek", envelope=focus_of(query))
        sizes = site.memory()
    print(f"{name}: {sum(sizes) / 1e6:.0f} MB, by process:", *(round(one / 1e6) for one in sizes))
    return sum(sizes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder of reports and queries")
    parser.add_argument("--against", default=LAST_RELEASE, metavar="COMMIT")
    parser.add_argument("--cards", type=int, help="import only this many of the reports")
    given = parser.parse_args()
    with (
        released(given.against) as earlier,
        seeded("sqlite", given.data, source=earlier, cards=given.cards) as seed,
    ):
        ratio = measure("this version", seed, None) / measure(given.against, seed, earlier)
    print(f"as a ratio: {ratio:.2f}")


if __name__ == "__main__":
    main()
