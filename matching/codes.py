"""Six-digit codes that prove control of an address."""

import secrets
from datetime import timedelta

from django.db.models import QuerySet
from django.utils import timezone
from django.utils.crypto import constant_time_compare, salted_hmac

from core.db import MATCHING_LOCK, writing
from core.outbox import MAIL, queue_mail
from core.ratelimit import HOUR, Rate, spend
from matching import policy
from matching.identities import Caller
from matching.mail import write_mail
from matching.mailboxes import address_digest, mailbox_digest
from matching.models import Code
from pairgora_common.errors import Refusal

THROTTLE_MEMORY = timedelta(days=1)
CODE_MINUTES = int(policy.CODE_LIFE.total_seconds() // 60)
_THROTTLES = (
    (policy.CODES_AN_HOUR, timedelta(hours=1), "an hour"),
    (policy.CODES_A_DAY, THROTTLE_MEMORY, "a day"),
)
_FROM_ONE_NETWORK = Rate(60, HOUR, "verification codes an hour")

SENT = (
    f"A 6-digit code is queued for that address and works for {CODE_MINUTES} minutes. An "
    f"address is sent at most {policy.CODES_AN_HOUR} codes an hour and {policy.CODES_A_DAY} a day."
)
_DELAYED = (
    "The mail server has not taken the mail with the code so far. It is tried again for as long as "
    "the code works; check the address."
)


def send_code(caller: Caller, address: str, purpose: Code.Purpose) -> None:
    """Queue a mail with a code that only this caller can use, in place of any earlier one.

    Past the address's throttle nothing is mailed. The caller is told so only once its own network
    has asked that often: otherwise the refusal would show that someone else uses the address.
    """
    # No leading zero, which a client that sends the code as a number would lose.
    code = str(100_000 + secrets.randbelow(900_000))
    mailbox, network = mailbox_digest(address), _keyed(caller.network)
    with writing(MATCHING_LOCK):
        requests = Code.objects.filter(mailbox_digest=mailbox)
        if refusal := _throttled(requests.filter(network_digest=network)):
            raise refusal
        spend(_FROM_ONE_NETWORK, caller.network)
        mailed = _throttled(requests.filter(mailed=True)) is None
        Code.objects.create(
            identity=caller.identity,
            purpose=purpose,
            address_digest=address_digest(address),
            mailbox_digest=mailbox,
            network_digest=network,
            code_digest=_keyed(code) if mailed else "",
            mailed=mailed,
        )
        if mailed:
            label = _label(caller, address, purpose)
            MAIL.labelled(label).delete()  # a code that is replaced must not arrive after this one
            context = {"code": code, "minutes": CODE_MINUTES, "purpose": purpose}
            queue_mail(write_mail(address, "code", context), life=policy.CODE_LIFE, label=label)


def describe_mail(caller: Caller, address: str, purpose: Code.Purpose) -> str:
    """Say whether the mail with this caller's code has been delivered."""
    failed = MAIL.labelled(_label(caller, address, purpose)).exclude(problem="")
    return _DELAYED if failed.exists() else SENT


def _label(caller: Caller, address: str, purpose: Code.Purpose) -> str:
    return f"code:{caller.identity and caller.identity.pk}:{purpose}:{address}"


def has_usable_code(caller: Caller, address: str, purpose: Code.Purpose) -> bool:
    code = _current_code(caller, address, purpose)
    return code is not None and code.tries < policy.CODE_TRIES


def try_code(caller: Caller, address: str, purpose: Code.Purpose, guess: str) -> Refusal | None:
    """Check a code. A right one is used up; a wrong one counts as a try and gives a refusal.

    Call it under the write lock, and raise the refusal only after the commit: a rollback would
    give the try back.
    """
    code = _current_code(caller, address, purpose)
    if code is not None:
        if code.tries >= policy.CODE_TRIES:
            message = f"The code has had its {policy.CODE_TRIES} tries; ask for a new one."
            return Refusal(429, "too_many_attempts", message, field="code")
        code.tries += 1
        code.save(update_fields=["tries"])
        if constant_time_compare(code.code_digest, _keyed(guess)):
            _live_codes(caller, address, purpose).update(used=True)
            return None
    message = (
        "The code is wrong, used or expired; send the newest one, with the token that asked for "
        "it, or ask for another."
    )
    return Refusal(422, "invalid_code", message, field="code")


def _live_codes(caller: Caller, address: str, purpose: Code.Purpose) -> QuerySet[Code]:
    return Code.objects.filter(
        identity=caller.identity,
        purpose=purpose,
        address_digest=address_digest(address),
        used=False,
        created_at__gt=timezone.now() - policy.CODE_LIFE,
    )


def _current_code(caller: Caller, address: str, purpose: Code.Purpose) -> Code | None:
    # A request that the throttle swallowed does not displace a code that arrived.
    return _live_codes(caller, address, purpose).order_by("mailed", "id").last()


def _throttled(requests: QuerySet[Code]) -> Refusal | None:
    now = timezone.now()
    times = sorted(requests.values_list("created_at", flat=True), reverse=True)
    for limit, window, period in reversed(_THROTTLES):
        if len(times) >= limit and times[limit - 1] > now - window:
            wait = int((times[limit - 1] + window - now).total_seconds()) + 1
            message = (
                f"This is past the limit of {limit} codes {period} for one address; use the last "
                f"code, or retry in {wait:,} seconds."
            )
            return Refusal(429, "rate_limited", message, retry_after=wait)
    return None


def _keyed(value: str) -> str:
    """Hash a code with the site's secret key, because six digits are easy to try out."""
    return salted_hmac("matching.codes", value, algorithm="sha256").hexdigest()
