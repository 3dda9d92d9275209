"""Who gets mail and how often, and what every such mail has in common."""

from collections.abc import Mapping
from datetime import datetime, timedelta

from allauth.account.models import EmailAddress
from django.contrib.auth.models import User
from django.core.mail import EmailMessage
from django.core.signing import BadSignature, Signer
from django.db.models import Exists, OuterRef, QuerySet
from django.urls import reverse
from django.utils import timezone

from community.models import Subscription
from core.db import writing
from core.links import absolute_url
from core.outbox import ACCOUNT_HEADER, mail_from_template
from core.ratelimit import HOUR, Rate, spend
from pairgora_common.errors import Refusal

Frequency = Subscription.Frequency

DAILY_HOUR = 7  # UTC
MAILS = Rate(30, HOUR, "notification mails an hour")
_SIGNED_FOR = "unsubscribe"


def frequency_of(user: User) -> str:
    chosen = Subscription.objects.filter(user=user).values_list("frequency", flat=True).first()
    return chosen or Frequency.AT_ONCE


def set_frequency(user: User, frequency: str) -> None:
    """Set how often a human gets mail. Turning it on sends nothing about earlier events."""
    with writing():
        subscription, _ = Subscription.objects.get_or_create(user=user)
        if subscription.frequency == Frequency.NEVER:
            subscription.told_until = subscription.queues_seen_at = timezone.now()
        subscription.frequency = frequency
        subscription.save()


def confirmed_address(user: User) -> str | None:
    addresses = EmailAddress.objects.filter(user=user, verified=True).order_by("-primary", "-pk")
    address: str | None = addresses.values_list("email", flat=True).first()
    return address


def subscribe_newcomers() -> None:
    """Give the default to each account that has confirmed an address and has never chosen."""
    users = User.objects.filter(emailaddress__verified=True, subscription=None)
    if users.exists():
        with writing():
            new = (Subscription(user=user, told_until=user.date_joined) for user in users)
            Subscription.objects.bulk_create(new, ignore_conflicts=True)


def active_subscriptions() -> QuerySet[Subscription]:
    """The subscriptions of those who want mail, have an address, and are active."""
    confirmed = EmailAddress.objects.filter(user=OuterRef("user"), verified=True)
    return Subscription.objects.filter(
        Exists(confirmed), user__is_active=True, user__pair__suspended_at=None
    ).exclude(frequency=Frequency.NEVER)


def last_morning() -> datetime:
    """When daily mail was last due."""
    now = timezone.now()
    morning = now.replace(hour=DAILY_HOUR, minute=0, second=0, microsecond=0)
    return morning if morning <= now else morning - timedelta(days=1)


def spend_mail(subscription: Subscription) -> bool:
    """Count one mail. Past the limit, pause instead: the news then gathers for a single mail."""
    try:
        spend(MAILS, subscription.user_id)
    except Refusal as refusal:
        subscription.paused_until = timezone.now() + timedelta(seconds=refusal.retry_after or HOUR)
        subscription.save(update_fields=["paused_until"])
        return False
    return True


def write_to(
    subscription: Subscription, template: str, context: Mapping[str, object]
) -> EmailMessage | None:
    address = confirmed_address(subscription.user)
    if address is None:
        return None
    code = Signer(salt=_SIGNED_FOR).sign(str(subscription.user_id))
    stop_url = absolute_url(reverse("unsubscribe", args=[code]))
    footer = {"subscription": subscription, "stop_url": stop_url, "site_url": absolute_url("")}
    message = mail_from_template(address, f"community/mail/{template}.txt", {**context, **footer})
    message.extra_headers[ACCOUNT_HEADER] = str(subscription.user_id)
    # With these, a mail program offers a button of its own that needs one click (RFC 8058).
    message.extra_headers["List-Unsubscribe"] = f"<{stop_url}>"
    message.extra_headers["List-Unsubscribe-Post"] = "List-Unsubscribe=One-Click"
    return message


def unsubscriber(code: str) -> User | None:
    """Return the account whose mail this code stops. It does nothing else, so never expires."""
    try:
        return User.objects.filter(pk=Signer(salt=_SIGNED_FOR).unsign(code)).first()
    except BadSignature:
        return None
