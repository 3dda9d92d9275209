"""What fake accounts can buy and what honest pairs get, on the real rule and a real database.

python -m bench.trust [--rings 10 10000] [--weeks 4] [--tries N]
"""

import argparse
import os
import random
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.db import transaction

from pairgora.prepare import prepare_site

CIRCLES_HELD = (0, 1, 2, 5)
HONEST_PAIRS, HONEST_CIRCLES, CARDS_A_WEEK, HONEST_WEEKS = 1_000, 25, 80, 4
MIN_VERIFIED = 0.95

Row = tuple[str, str, str, bool]  # property, required, measured, whether it holds


@contextmanager
def undone_afterwards() -> Iterator[None]:
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def simulate(rings: list[int], weeks: int, tries: int | None) -> Iterator[Row]:
    from bench import trust_scenarios as scenarios  # needs Django started

    with undone_afterwards():
        rng = random.Random(1)
        community = scenarios.new_community(HONEST_PAIRS, HONEST_CIRCLES, rng)
        cards = scenarios.honest_weeks(community, CARDS_A_WEEK, HONEST_WEEKS, rng)
        verified = [card for card in cards if scenarios.is_verified(card)]
        share = len(verified) / len(cards)
        yield (
            f"{HONEST_PAIRS:,} honest pairs in {HONEST_CIRCLES} circles",
            f"at least {MIN_VERIFIED:.0%} verified",
            f"{len(verified)} of {len(cards)} ({share:.1%})",
            share >= MIN_VERIFIED,
        )
        lost = scenarios.badges_lost(community, verified, rng)
        yield "One more honest endorsement", "no badge lost", f"{lost} of {len(verified)}", not lost

    with undone_afterwards():
        trials = list(scenarios.team_trials())
        unlike = [verified for all_unlike, verified in trials if all_unlike]
        alike = [verified for all_unlike, verified in trials if not all_unlike]
        measured = f"{sum(unlike)} of {len(unlike)}; {sum(alike)} of {len(alike)} with two alike"
        yield "A team of five", "any unlike trio verifies", measured, all(unlike) and not any(alike)

    for size in rings:
        with undone_afterwards():
            ring = scenarios.new_ring(size)
            for circles in CIRCLES_HELD:
                with undone_afterwards():
                    forgery = scenarios.forge(ring, circles, weeks, tries)
                bound = settings.PAIRGORA_CIRCLE_ALLOWANCE * circles / 2 if circles > 1 else 0
                yield (
                    f"{size:,} fakes holding {circles} circles",
                    f"at most {bound:g} forged a week",
                    f"{forgery.badges / weeks:g} a week, from {forgery.attempts:,} endorsements",
                    forgery.badges <= bound * weeks,
                )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rings", type=int, nargs="*", default=[10, 10_000], metavar="SIZE")
    parser.add_argument("--weeks", type=int, default=4, help="how long each ring acts")
    parser.add_argument("--tries", type=int, help="accounts that endorse each week; by default all")
    arguments = parser.parse_args()
    if arguments.weeks < 1 or any(size <= max(CIRCLES_HELD) for size in arguments.rings):
        parser.error(f"a ring needs over {max(CIRCLES_HELD)} accounts, and one week or more")
    all_hold = True
    with tempfile.TemporaryDirectory() as scratch:
        for name in [name for name in os.environ if name.startswith("PAIRGORA_")]:
            del os.environ[name]
        os.environ.update(PAIRGORA_DATA_DIR=scratch, DATABASE_URL="", PAIRGORA_RATE_LIMITS="off")
        prepare_site(create=True)
        for name, required, measured, holds in simulate(**vars(arguments)):
            print(f"{'ok  ' if holds else 'FAIL'} {name}: {measured} ({required})", flush=True)
            all_hold &= holds
    raise SystemExit(not all_hold)


if __name__ == "__main__":
    main()
