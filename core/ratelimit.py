"""Fixed-window rate limits that hold across workers."""

import ipaddress
import math
from dataclasses import dataclass

from django.conf import settings
from django.utils import timezone
from django.utils.crypto import salted_hmac

from core import rate_counters
from pairgora_common.errors import Refusal

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR


@dataclass(frozen=True)
class Rate:
    calls: int
    seconds: int
    what: str  # completes "the limit of 60 …", such as "calls a minute"
    always: bool = False  # holds even with PAIRGORA_RATE_LIMITS=off

    @property
    def allowed(self) -> int:
        """`calls`, as this site's operator has scaled it."""
        return scaled(self.calls)


def scaled(calls: int) -> int:
    return max(1, math.floor(round(calls * settings.PAIRGORA_RATE_LIMIT_SCALE, 6)))


def spend(rate: Rate, who: object, calls: int = 1) -> None:
    """Count a call by `who`, and refuse it with 429 if it is past the limit.

    A window opens with its first call. A limit by the minute never waits for a write. A longer one
    is written with the transaction around it, so that a rollback counts nothing.
    """
    if not (settings.PAIRGORA_RATE_LIMITS or rate.always):
        return
    now = int(timezone.now().timestamp())
    # Keyed, so that the table is no list of addresses.
    key = salted_hmac("rate", f"{rate.what}:{who}", algorithm="sha256").hexdigest()
    counted = rate_counters.count(key, calls, now, rate.seconds, for_reads=rate.seconds <= MINUTE)
    if counted.total > rate.allowed:
        counted.take_back()
        wait = max(1, counted.ends_at - now)
        message = (
            f"This is past the limit of {rate.allowed:,} {rate.what}; retry in {wait:,} seconds."
        )
        raise Refusal(429, "rate_limited", message, retry_after=wait)


def network_of(address: str) -> str:
    """The network that a limit counts as one caller: an IPv4 address, or an IPv6 /64."""
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return address
    if isinstance(parsed, ipaddress.IPv6Address):
        return str(parsed.ipv4_mapped or ipaddress.ip_network((int(parsed), 64), strict=False))
    return str(parsed)
