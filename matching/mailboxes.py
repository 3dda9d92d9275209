"""E-mail addresses, the mailboxes that they reach, and a mailbox's day quotas."""

import hmac
import secrets
from datetime import datetime, timedelta
from typing import Literal

from django.core.exceptions import ValidationError
from django.core.validators import validate_email
from django.utils import timezone

from matching import policy
from matching.models import Mailbox, Salt
from pairgora_common.errors import Refusal
from pairgora_common.tokens import digest_of

MAX_ADDRESS_LENGTH = 254

Quota = Literal["publications", "edits", "introductions"]
_QUOTAS: dict[Quota, int] = {
    "publications": policy.PUBLICATIONS_A_DAY,
    "edits": policy.EDITS_A_DAY,
    "introductions": policy.INTRODUCTIONS_A_DAY,
}


def read_address(text: str) -> str:
    """Normalise an address to lower case with an ASCII domain, or raise `ValueError`."""
    local, _, domain = text.lower().removeprefix("mailto:").strip("<> ").rpartition("@")
    try:
        address = f"{local}@{domain.encode('idna').decode()}"
        validate_email(address)
    except (ValidationError, UnicodeError):
        address = ""
    # Quoting, source routes, encoded words and address literals all spell one inbox in endless
    # ways, each of which would have a throttle of its own.
    if not 0 < len(address) <= MAX_ADDRESS_LENGTH or set(address) & set('"[%!?'):
        raise ValueError("must be one e-mail address, such as name@example.com")
    return address


def address_digest(address: str) -> str:
    """Hash an address with the site's salt, so that no ready-made table reverses it.

    The salt is not the secret key, because changing that must not lose accounts or lift freezes.
    The inner hash lets a migration salt hashes whose addresses it does not know.
    """
    salt, _ = Salt.objects.get_or_create(id=1, defaults={"key": secrets.token_hex(32)})
    return hmac.new(salt.key.encode(), digest_of(address).encode(), "sha256").hexdigest()


def mailbox_digest(address: str) -> str:
    """Hash an address so that spellings of one inbox agree: a +suffix, or Gmail's dots."""
    local, _, domain = address.rpartition("@")
    local = local.partition("+")[0]
    if domain in ("gmail.com", "googlemail.com"):
        local, domain = local.replace(".", ""), "gmail.com"
    return address_digest(f"{local}@{domain}")


def has_quota(mailbox: Mailbox, quota: Quota) -> bool:
    return mailbox.day != timezone.now().date() or getattr(mailbox, quota) < _QUOTAS[quota]


def spend_quota(mailbox: Mailbox, quota: Quota) -> None:
    """Count one use or refuse with 429. The mailbox must have been read under the write lock."""
    now = timezone.now()
    if not has_quota(mailbox, quota):
        wait = int((next_day() - now).total_seconds()) + 1
        message = (
            f"This address has used its {_QUOTAS[quota]} {quota} of the day; "
            "retry after midnight UTC."
        )
        raise Refusal(429, "rate_limited", message, retry_after=wait)
    if mailbox.day != now.date():
        mailbox.day = now.date()
        mailbox.publications = mailbox.edits = mailbox.introductions = 0
    setattr(mailbox, quota, getattr(mailbox, quota) + 1)
    mailbox.save(update_fields=["day", *_QUOTAS])


def next_day() -> datetime:
    return timezone.now().replace(hour=0, minute=0, second=0, microsecond=0) + timedelta(days=1)
