"""Matching's mail. It leaves through the site's queue."""

from collections.abc import Mapping

from django.core.mail import EmailMessage

from core.links import absolute_url
from core.outbox import mail_from_template


def write_mail(address: str, template: str, context: Mapping[str, object]) -> EmailMessage:
    facts = {**context, "about_url": absolute_url("/matching")}
    return mail_from_template(address, f"matching/mail/{template}.txt", facts)
