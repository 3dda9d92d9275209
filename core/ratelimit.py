"""Fixed-window rate limits that hold across workers."""

import ipaddress
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field

from django.conf import settings
from django.db import connection
from django.http import HttpRequest, HttpResponse
from django.utils import timezone
from django.utils.crypto import salted_hmac

from core import rate_counters
from pairgora_common.errors import Refusal

MINUTE = 60
HOUR = 60 * MINUTE
DAY = 24 * HOUR

_PAST_THE_LIMIT = "rate_limited"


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
        raise Refusal(429, _PAST_THE_LIMIT, message, retry_after=wait)
    if bill := _bill.get():
        bill.add(counted)


@dataclass
class _Bill:
    """What one call has spent so far."""

    transactions: int  # how many were open when it began
    items: list[rate_counters.Counted] = field(default_factory=list)

    def add(self, counted: rate_counters.Counted) -> None:
        # What a transaction of the call's own counts, its rollback takes back.
        if counted.in_file or len(connection.atomic_blocks) == self.transactions:
            self.items.append(counted)

    def cancel(self) -> None:
        while self.items:
            self.items.pop().take_back()


_bill: ContextVar[_Bill | None] = ContextVar("bill", default=None)


@contextmanager
def one_call() -> Iterator[_Bill]:
    """A call that one limit refuses gets back what it spent of the others."""
    bill = _Bill(len(connection.atomic_blocks))
    outer = _bill.set(bill)
    try:
        yield bill
    except Refusal as refusal:
        if refusal.code == _PAST_THE_LIMIT:
            bill.cancel()
        raise
    finally:
        _bill.reset(outer)


def one_call_a_request(
    get_response: Callable[[HttpRequest], HttpResponse],
) -> Callable[[HttpRequest], HttpResponse]:
    """Middleware: `one_call` for views, whose refusals are responses by the time they get here."""

    def respond(request: HttpRequest) -> HttpResponse:
        with one_call() as bill:
            response = get_response(request)
            if response.status_code == 429:
                bill.cancel()
        return response

    return respond


def network_of(address: str) -> str:
    """The network that a limit counts as one caller: an IPv4 address, or an IPv6 /64."""
    try:
        parsed = ipaddress.ip_address(address)
    except ValueError:
        return address
    if isinstance(parsed, ipaddress.IPv6Address):
        return str(parsed.ipv4_mapped or ipaddress.ip_network((int(parsed), 64), strict=False))
    return str(parsed)
