"""The program that `sandbox` starts: it limits itself, reads one upload, and prints a reply."""

import json
import signal
import sys
import time
from dataclasses import asdict
from pathlib import Path
from types import FrameType

from pairgora_client.readers.item_file import ItemFile
from pairgora_client.readers.limits import (
    LIMITS,
    MAX_MEMORY_BYTES,
    MAX_SECONDS,
    allowed_seconds,
    past_limit,
    too_many,
    too_slow,
)
from pairgora_client.readers.sandbox import Findings
from pairgora_client.readers.source_reader import SourceReader
from pairgora_common.errors import Refusal
from pairgora_common.text import clean_text


class _OutOfTime(BaseException):
    """The CPU time is used up. It is no `Exception`, so that no parser catches it."""


def _read(path: Path, name: str, items: Path) -> Findings:
    size, started = path.stat().st_size, time.process_time()
    with SourceReader(LIMITS) as reader, items.open("w+b") as file:
        item_file = ItemFile(file)

        def check_time(*_: int | FrameType | None) -> None:
            records = max(item_file.count, reader.cache.count)
            if time.process_time() - started > allowed_seconds(size, records):
                raise _OutOfTime

        if sys.platform != "win32":
            signal.signal(signal.SIGPROF, check_time)
            signal.setitimer(signal.ITIMER_PROF, 0.05, 0.05)
        try:
            reader.add(path, name)
            for item in reader:
                item_file.add(item)
                if item_file.count > LIMITS.records:
                    raise too_many(LIMITS.records)
        except _OutOfTime:
            raise too_slow(reader.current) from None
        finally:
            if sys.platform != "win32":
                signal.setitimer(signal.ITIMER_PROF, 0)
    warnings = [*reader.warnings, *reader.left_out.sentences()]
    return Findings(
        list(map(clean_text, warnings)), list(map(clean_text, reader.ignored)), reader.one_note
    )


def _limit_this_process() -> None:
    if sys.platform == "win32":
        return
    import resource

    # The timer in `_read` cannot interrupt a library's C code. This limit can.
    limits = {resource.RLIMIT_CPU: MAX_SECONDS + 2, resource.RLIMIT_CORE: 0}
    if sys.platform == "linux":  # macOS does not enforce it
        limits[resource.RLIMIT_AS] = MAX_MEMORY_BYTES
    for kind, limit in limits.items():
        ceiling = resource.getrlimit(kind)[1]
        lowest = limit if ceiling == resource.RLIM_INFINITY else min(limit, ceiling)
        resource.setrlimit(kind, (lowest, lowest))


def _main() -> None:
    path, name, items = json.load(sys.stdin)
    _limit_this_process()
    out_of_memory = past_limit(f"{MAX_MEMORY_BYTES // 2**20} MB of memory to read it")
    reply: object
    try:
        reply = asdict(_read(Path(path), name, Path(items)))
    except MemoryError:
        reply = out_of_memory.as_reply()
    except Refusal as refusal:
        reply = refusal.as_reply()
    print(json.dumps(reply))


if __name__ == "__main__":
    _main()
