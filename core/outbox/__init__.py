"""The one queue through which all mail and all posts leave. No request waits for their servers."""

from core.outbox.mail import (
    MAIL,
    forget_mail_to,
    mail_from_template,
    queue_mail,
    undelivered_to,
)
from core.outbox.mail_files import ACCOUNT_HEADER, erase_mail_files
from core.outbox.models import Outgoing
from core.outbox.routes import TIDY, NotTaken, Route, writer

__all__ = [
    "ACCOUNT_HEADER",
    "MAIL",
    "TIDY",
    "NotTaken",
    "Outgoing",
    "Route",
    "erase_mail_files",
    "forget_mail_to",
    "mail_from_template",
    "queue_mail",
    "undelivered_to",
    "writer",
]
