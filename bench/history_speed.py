"""`pairgora history` on a gigabyte of transcripts, against parsing their JSON.

python -m bench.history_speed FOLDER [--megabytes 1000]      (FOLDER from `bench.history --keep`)

The real clients' transcripts are copied until they have that size, each copy as another session
at another time. Once each stays a file, and once a client's are joined into a single file.
"""

import argparse
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from itertools import count
from pathlib import Path

PARSE = """
import json, pathlib, sys
for path in pathlib.Path(sys.argv[1]).rglob("*.jsonl"):
    for line in path.open("rb"):
        json.loads(line)
"""
_SESSION = re.compile(rb'("session(?:Id|_id)":")[0-9a-f]{8}')


def fill(home: Path, kept: Path, megabytes: int, *, joined: bool) -> None:
    homes = list(kept.glob("*/home"))
    originals = [
        (path.relative_to(one), path.read_bytes()) for one in homes for path in one.rglob("*.jsonl")
    ]
    for one in homes:
        shutil.copytree(one, home, dirs_exist_ok=True)
    first_of = {path.parts[0]: path for path, _ in originals}
    size = 0
    for copy in count():
        for path, content in originals:
            content = _SESSION.sub(rb"\g<1>%08x" % copy, content)
            content = re.sub(rb'("timestamp":")\d{4}', rb"\g<1>%d" % (3000 + copy), content)
            target = first_of[path.parts[0]] if joined else path.with_stem(f"{path.stem}-{copy}")
            with (home / target).open("ab") as file:
                size += file.write(content)
            if size >= megabytes * 1_000_000:
                return


def measure(home: Path, *arguments: str) -> tuple[float, float, bytes]:
    """Run Python, and return its CPU seconds, its peak megabytes and what it printed."""
    command = [sys.executable, *arguments]
    with subprocess.Popen(command, env={"HOME": str(home)}, stdout=subprocess.PIPE) as process:
        printed = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    assert status == 0, command
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, printed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kept", type=Path)
    parser.add_argument("--megabytes", type=int, default=1000)
    given = parser.parse_args()
    for megabytes, joined in (
        (given.megabytes // 10, False),
        (given.megabytes, False),
        (given.megabytes, True),
    ):
        with tempfile.TemporaryDirectory() as scratch:
            home = Path(scratch)
            fill(home, given.kept, megabytes, joined=joined)
            parsing, _, _ = measure(home, "-c", PARSE, scratch)
            seconds, memory, printed = measure(home, "-m", "pairgora", "history", "--all", "--json")
        found = json.loads(printed)
        print(
            f"{megabytes} MB in {found['transcripts']} files: {seconds:.1f} s against "
            f"{parsing:.1f} s ({seconds / parsing:.2f} times), {memory:.0f} MB of memory, "
            f"{found['total']} failures",
            flush=True,
        )


if __name__ == "__main__":
    main()
