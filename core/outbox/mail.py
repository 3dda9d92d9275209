"""The route of mail, which never logs whom a message is for."""

from collections.abc import Mapping
from datetime import timedelta
from smtplib import SMTPRecipientsRefused, SMTPResponseException
from urllib.parse import urlsplit
from uuid import UUID

from django.conf import settings
from django.core.mail import EmailMessage
from django.template.loader import render_to_string

from core.outbox.models import Outgoing
from core.outbox.routes import LIFE, NotTaken, Route, writer
from pairgora_common.text import one_line

_WITHOUT_A_SERVER = {
    f"django.core.mail.backends.{name}.EmailBackend" for name in ("filebased", "console", "locmem")
}


def _send(message: EmailMessage, row_id: UUID) -> None:
    # A crash right after the server took a mail sends it again. With the same id, mail programs
    # can show it once.
    message_id = f"<{row_id}@{urlsplit(settings.PAIRGORA_PUBLIC_URL).hostname}>"
    ours = {"Message-ID": message_id, "Auto-Submitted": "auto-generated"}
    message.extra_headers = ours | message.extra_headers
    try:
        message.send()
    except SMTPRecipientsRefused:
        raise NotTaken("the mail server refused the address") from None
    except SMTPResponseException as error:
        raise NotTaken(f"the mail server answered {error.smtp_code}") from None
    except OSError as error:
        raise NotTaken(f"no mail server answered: {type(error).__name__}") from None


MAIL = Route("mail", _send)


def mail_from_template(address: str, template: str, context: Mapping[str, object]) -> EmailMessage:
    """Render a mail. The template's first paragraph is the subject."""
    subject, _, body = render_to_string(template, context).strip().partition("\n\n")
    return EmailMessage(one_line(subject), body + "\n", to=[address])


def queue_mail(message: EmailMessage, *, life: timedelta = LIFE, label: str = "") -> None:
    """Queue a plain-text mail to one address, which is also its label unless it is given one."""
    (address,) = message.to
    facts = {
        "address": address,
        "subject": str(message.subject),
        "body": str(message.body),
        "headers": message.extra_headers,
    }
    # Writing a file keeps nobody waiting, and whoever tries a site looks for the code at once.
    at_once = settings.EMAIL_BACKEND in _WITHOUT_A_SERVER
    MAIL.queue(as_written, facts, life=life, label=label or address.lower(), at_once=at_once)


@writer("plain-mail")
def as_written(address: str, subject: str, body: str, headers: dict[str, str]) -> EmailMessage:
    return EmailMessage(subject, body, to=[address], headers=headers)


def forget_mail_to(address: str) -> None:
    """Drop every queued mail to this address, as when its account ends."""
    MAIL.labelled(address.lower()).delete()


def undelivered_to(address: str) -> Outgoing | None:
    """The newest mail to this address that the mail server failed to take."""
    return MAIL.labelled(address.lower()).exclude(problem="").order_by("created_at").last()
