"""A user of matching's HTTP API, for benchmarks and tests alike."""

import email
import http.client
import json
import re
from collections.abc import Callable
from contextlib import closing
from email.message import EmailMessage
from email.policy import default
from typing import Any, Self

from tests.support.site import Json, Site

# Method, path, body and headers, to status and reply.
Send = Callable[[str, str, Json | None, dict[str, str]], tuple[int, Json]]


class Person:
    def __init__(self, address: str, send: Send, read_mail: Callable[[str], list[str]]) -> None:
        self.address, self.send, self.read_mail = address, send, read_mail
        self.token = ""

    @classmethod
    def on(cls, site: Site, address: str) -> Self:
        """Someone who uses a running site, whose mail is written as files."""

        def send(method: str, path: str, body: Json | None, headers: dict[str, str]) -> Any:
            with closing(http.client.HTTPConnection("127.0.0.1", site.port, timeout=60)) as server:
                server.request(method, path, None if body is None else json.dumps(body), headers)
                response = server.getresponse()
                return response.status, json.loads(response.read())

        def read_mail(to: str) -> list[str]:
            return [mail.get_content() for mail in mails_of(site) if mail["To"] == to]

        return cls(address, send, read_mail)

    def call(self, method: str, path: str, **body: Any) -> tuple[int, Json]:
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        return self.send(method, path, body or None, headers)

    def ok(self, method: str, path: str, **body: Any) -> Json:
        status, reply = self.call(method, path, **body)
        if status >= 300:
            raise AssertionError(f"{method} {path} was refused: {reply}")
        return reply

    def code(self) -> str:
        """The code that was mailed last."""
        return str(re.findall(r"code is (\d{6})", "".join(self.read_mail(self.address)))[-1])

    def try_publish(self, i_seek: str, i_offer: str, **more: Any) -> tuple[int, Json]:
        need = {"i_seek": i_seek, "i_offer": i_offer, "contact": {"email": self.address}} | more
        status, reply = self.call("POST", "/api/needs", **need)
        self.token = reply.get("details", {}).get("anonymous_token", self.token)
        return status, reply

    def publish(self, i_seek: str, i_offer: str, **more: Any) -> str:
        """Publish a need, verifying the address if asked to, and give its id."""
        status, reply = self.try_publish(i_seek, i_offer, **more)
        if reply.get("error_code") == "NEEDS_EMAIL_VERIFICATION":
            self.ok("POST", "/api/contact/verify-code", email=self.address, code=self.code())
            status, reply = self.try_publish(i_seek, i_offer, **more)
        if status != 201:
            raise AssertionError(f"The need was refused: {reply}")
        return str(reply["need_id"])

    def poll(self, query: str = "") -> Json:
        return self.ok("GET", f"/api/matches?{query}")


def mails_of(site: Site) -> list[EmailMessage]:
    """All mail that a site has written, oldest first."""
    files = sorted((site.data_dir / "mail").glob("*"), key=lambda file: file.stat().st_mtime_ns)
    texts = [text for file in files for text in file.read_bytes().split(b"-" * 79 + b"\n")]
    return [email.message_from_bytes(text, policy=default) for text in texts if text.strip()]
