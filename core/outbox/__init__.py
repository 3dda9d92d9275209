"""The one queue through which all mail and all posts leave. No request waits for their servers."""

from core.outbox.mail import (
    MAIL,
    forget_mail_to,
    mail_from_template,
    queue_mail,
    undelivered_to,
)
from core.outbox.models import Outgoing
from core.outbox.routes import TIDY, NotTaken, Route, writer

__all__ = [
    "MAIL",
    "TIDY",
    "NotTaken",
    "Outgoing",
    "Route",
    "forget_mail_to",
    "mail_from_template",
    "queue_mail",
    "undelivered_to",
    "writer",
]
