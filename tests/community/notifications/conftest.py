from datetime import timedelta

import pytest
from allauth.account.models import EmailAddress
from django.contrib.auth.models import User
from django.core import mail
from django.utils import timezone

from community.notifications import notification_jobs
from core.outbox import MAIL
from tests.support.webhook import Webhook


def confirm(user):
    address = f"{user.username}@example.org"
    EmailAddress.objects.create(user=user, email=address, verified=True, primary=True)
    return user


@pytest.fixture
def clock(time_machine):
    time_machine.move_to(timezone.now().replace(hour=12))
    return time_machine


@pytest.fixture
def staff(db, clock):
    return confirm(User.objects.create_user("staff", is_staff=True))


@pytest.fixture
def webhook(settings, monkeypatch):
    monkeypatch.setattr("apprise.NotifyBase.throttle", lambda *_, **__: None)
    with Webhook() as server:
        settings.PAIRGORA_NOTIFY_URL = server.url
        yield server


@pytest.fixture
def tell(db, clock):
    """Lets some time pass and runs every job. Gives the mail that left, by its reader's name."""
    jobs = notification_jobs()

    def run(send=True, **span):
        clock.shift(timedelta(**span or {"seconds": 5}))
        for job in [*jobs, MAIL.job]:
            if send or not job.name.startswith("send-"):
                job.catch_up()
        left = {message.to[0].partition("@")[0]: message for message in mail.outbox}
        assert len(left) == len(mail.outbox)
        mail.outbox.clear()
        return left

    return run
