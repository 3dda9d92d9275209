"""The limits on an upload. The command has none of them, as it reads on its user's own machine."""

from dataclasses import dataclass

from pairgora_common.errors import Refusal
from pairgora_common.text import clean_text, shorten


@dataclass(frozen=True)
class Limits:
    unpacked_bytes: int
    records: int


LIMITS = Limits(unpacked_bytes=20 * 2**20, records=5_000)
MAX_MEMORY_BYTES = 256 * 2**20
MAX_SECONDS = 45


def allowed_seconds(size: int, records: int) -> float:
    """Return the CPU time that an upload of so many bytes may take to give so many records."""
    return min(MAX_SECONDS, 1 + size / 10_000 + records / 100)


def too_slow(file: str = "") -> Refusal:
    what = f"“{shorten(clean_text(file), 200)}”" if file else "This upload"
    message = f"{what} takes too long to read for the size of the upload; use `pairgora import`."
    return Refusal(413, "too_large", message)


def too_many(limit: int) -> Refusal:
    return past_limit(f"{limit:,} files or records")


def past_limit(limit: str) -> Refusal:
    return Refusal(413, "too_large", f"This is over the limit of {limit}; use `pairgora import`.")
