"""Settings of the interpreter and the allocator, for quick starts and flat memory."""

import atexit
import ctypes
import gc
import platform

_NEW_OBJECTS = 20_000  # between two searches for garbage; the default is 700
# glibc's mallopt options.
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_MEGABYTE = 1024 * 1024


def tune_for_starting() -> None:
    """Collect garbage less often, which saves about a quarter of a start."""
    gc.set_threshold(_NEW_OBJECTS)
    atexit.register(gc.freeze)


def tune_for_serving() -> None:
    """Keep a worker's memory flat. Call once all is imported, and before threads start."""
    gc.freeze()
    gc.set_threshold(_NEW_OBJECTS, 3, 3)
    # Each index update runs in new threads. Left alone, glibc gives those arenas of their own and
    # keeps their freed buffers, so a busy worker grows by megabytes a minute.
    if platform.libc_ver()[0] == "glibc":
        mallopt = ctypes.CDLL(None).mallopt
        mallopt(_M_ARENA_MAX, 1)
        mallopt(_M_MMAP_THRESHOLD, _MEGABYTE)
        mallopt(_M_TRIM_THRESHOLD, 4 * _MEGABYTE)
