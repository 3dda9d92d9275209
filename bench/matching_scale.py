"""What matching one new need costs in pools of two sizes, as a ratio within one run.

The pool's vectors are those of a set of intents, blurred with seeded noise. The arrivals are the
intents themselves: each is embedded, compared and introduced by the real worker steps.
"""

import argparse
import os
import statistics
import tempfile
import time
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path
from typing import Any
from uuid import uuid4

import django
import numpy as np

from bench.matching import read_intents
from tests.support.site import Json, scratch_database

NOISE = 0.03  # per component; leaves a copy at a cosine of about 0.86 to its source
BATCH = 1000


def add_needs(intents: list[Json], vectors: list[bytes | None]) -> None:
    from django.utils import timezone

    from matching.models import Entry, Identity, Mailbox, Need

    expires_at = timezone.now() + timedelta(days=30)
    needs = [
        Need(
            identity=Identity(),
            mailbox=Mailbox(digest=uuid4().hex),
            i_seek=intent["i_seek"],
            i_offer=intent["i_offer"],
            for_judge=False,
            expires_at=expires_at,
        )
        for intent in intents
    ]
    Identity.objects.bulk_create(need.identity for need in needs)
    Mailbox.objects.bulk_create(need.mailbox for need in needs)
    Need.objects.bulk_create(needs)
    Entry.objects.bulk_create(
        Entry(need=need, vectors=packed) for need, packed in zip(needs, vectors, strict=True)
    )


def grow_pool(size: int, intents: list[Json], sources: Any) -> None:
    from matching.models import Entry
    from matching.worker.pool import pack

    dice = np.random.default_rng(size)
    while (missing := min(BATCH, size - Entry.objects.count())) > 0:
        picks = dice.integers(len(intents), size=missing)
        rows = sources[picks] + dice.normal(0, NOISE, (missing, *sources.shape[1:]))
        rows /= np.linalg.norm(rows, axis=2, keepdims=True)
        add_needs([intents[pick] for pick in picks], [pack(row) for row in rows])


def measure(intents: list[Json], sizes: list[int]) -> None:
    from django.core.management import call_command
    from django.db import connection

    from core.embeddings import embed
    from matching.models import Match
    from matching.progress import JobName
    from matching.worker import Worker

    call_command("migrate", verbosity=0)
    texts = [[f"{i['i_seek']} {i['i_offer']}", i["i_seek"], i["i_offer"]] for i in intents]
    sources = np.array([embed(three) for three in texts])
    steps, medians = Worker().steps, []
    for size in sizes:
        grow_pool(size, intents, sources)
        before, wall, cpu = Match.objects.filter(state="proposed").count(), [], []
        for intent in intents:
            add_needs([intent], [None])
            started = time.perf_counter(), time.process_time()
            while steps[JobName.MATCH]() or steps[JobName.INTRODUCE]():
                pass
            wall.append(1000 * (time.perf_counter() - started[0]))
            cpu.append(1000 * (time.process_time() - started[1]))
        proposals = Match.objects.filter(state="proposed").count() - before
        medians.append((statistics.median(wall[1:]), statistics.median(cpu[1:])))
        print(
            f"{connection.vendor}, pool of {size:,}: median {medians[-1][0]:.1f} ms a need "
            f"({medians[-1][1]:.1f} ms of CPU here); the first, which reads the new part of the "
            f"pool, {wall[0]:.0f} ms; {proposals} proposals for {len(intents)} arrivals"
        )
    (small_wall, small_cpu), (large_wall, large_cpu) = medians
    print(f"Ratio: {large_wall / small_wall:.2f} in time, {large_cpu / small_cpu:.2f} in CPU")
    connection.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("intents", type=Path, help="as for bench.matching")
    parser.add_argument("--sizes", type=int, nargs=2, default=[5_000, 50_000])
    parser.add_argument("--postgres", default="", help="a server on which to make a database")
    options = parser.parse_args()
    with ExitStack() as stack:
        os.environ |= {
            "DJANGO_SETTINGS_MODULE": "pairgora.settings",
            "PAIRGORA_DATA_DIR": stack.enter_context(tempfile.TemporaryDirectory()),
            "DATABASE_URL": options.postgres
            and stack.enter_context(scratch_database(options.postgres)),
            "PAIRGORA_JUDGE_URL": "",
            "PAIRGORA_JUDGE_MODEL": "",
        }
        django.setup()
        measure(read_intents(options.intents), options.sizes)


if __name__ == "__main__":
    main()
