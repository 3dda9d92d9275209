"""A real mail server on loopback, which a test can make refuse or hang.

with MailServer() as smtp:
    site = make_site(EMAIL_URL=smtp.url).start()
    mail = smtp.wait_for("ada@example.org", "Confirm")
"""

import asyncio
import email
import re
import threading
import time
from email.policy import default

from aiosmtpd.controller import Controller

from tests.support.site import free_port


def eventually(check, seconds=120):
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "It did not happen in time."
        time.sleep(0.1)
    return result


def link_in(mail, part):
    """The first link in the mail's text that holds `part`."""
    return next(link for link in re.findall(r"http\S+", mail.get_content()) if part in link)


class MailServer:
    def __init__(self):
        self.port = free_port()
        self.url = f"smtp://127.0.0.1:{self.port}"
        self.mood = "working"  # or "refusing", or "hanging"
        self.turned_away = threading.Event()  # set when a mail is refused or left hanging
        self.received = []
        self._controller = Controller(self, "127.0.0.1", self.port, ready_timeout=60)

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    async def handle_RCPT(self, server, session, envelope, address, options):
        if self.mood == "working":
            envelope.rcpt_tos.append(address)
            return "250 OK"
        self.turned_away.set()
        while self.mood == "hanging":
            await asyncio.sleep(0.05)
        return f"550 No mail for {address} today"

    async def handle_DATA(self, server, session, envelope):
        mail = email.message_from_bytes(envelope.content, policy=default)
        self.received.append((envelope.rcpt_tos, mail))
        return "250 OK"

    def mails_to(self, address):
        return [mail for to, mail in self.received if to == [address]]

    def read(self, address):
        return [mail.get_content() for mail in self.mails_to(address)]

    def wait_for(self, address, words=""):
        """The newest mail to the address with these words in its subject or text."""

        def found():
            mails = self.mails_to(address)
            return [mail for mail in mails if words in mail["Subject"] + mail.get_content()]

        return eventually(found)[-1]
