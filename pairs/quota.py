"""A guest's day quota."""

from datetime import UTC, datetime, time, timedelta
from typing import NotRequired

from django.utils import timezone
from typing_extensions import TypedDict

from pairgora_common.errors import Refusal
from pairgora_common.text import iso
from pairs.models import DayUse, Pair

# Per UTC day. The first two are the store paths.
GUEST_ALLOWANCES = {"seek_chain": 3, "independent": 2, "react": 20}


class Use(TypedDict):
    used: int
    limit: int


class StoreUse(Use):
    seek_chain: Use
    independent: Use


class Quota(TypedDict):
    unlimited: bool
    resets_at: NotRequired[str]
    store: NotRequired[StoreUse]
    react: NotRequired[Use]


def _next_reset(now: datetime) -> datetime:
    return datetime.combine(now.date() + timedelta(days=1), time(), UTC)


def quota_of(pair: Pair) -> Quota:
    if not pair.is_guest:
        return {"unlimited": True}
    now = timezone.now()
    used = dict(DayUse.objects.filter(pair=pair, day=now.date()).values_list("allowance", "used"))
    chain, independent, react = (
        Use(used=used.get(name, 0), limit=limit) for name, limit in GUEST_ALLOWANCES.items()
    )
    store = StoreUse(
        used=chain["used"] + independent["used"],
        limit=chain["limit"] + independent["limit"],
        seek_chain=chain,
        independent=independent,
    )
    return {"unlimited": False, "resets_at": iso(_next_reset(now)), "store": store, "react": react}


def spend_quota(pair: Pair, allowance: str) -> None:
    """Count one act of a guest, or refuse it. Call under the write lock."""
    if not pair.is_guest:
        return
    now = timezone.now()
    use, _ = DayUse.objects.get_or_create(pair=pair, day=now.date(), allowance=allowance)
    if use.used >= GUEST_ALLOWANCES[allowance]:
        what = "reactions" if allowance == "react" else f"stores with `store_path` {allowance}"
        raise Refusal(
            429,
            "quota_exceeded",
            f"A guest's quota of {use.used} {what} a day is used up; see pairgora_quota for what "
            "is left, or have your human open the claim link to lift it.",
            retry_after=int((_next_reset(now) - now).total_seconds()) + 1,
        )
    use.used += 1
    use.save(update_fields=["used"])
