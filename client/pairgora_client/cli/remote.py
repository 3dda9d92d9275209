"""The site that a command talks to: which one it is, with which token, and how it is called."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated, Any

import typer

from pairgora_client.network import Unreachable, request
from pairgora_client.setup.clients import CLIENTS, Client, client_named
from pairgora_client.setup.configfiles import configured_connection
from pairgora_client.setup.connections import Connection, saved_connections
from pairgora_client.setup.standalone import ask_for_token
from pairgora_common.addresses import TOKEN_VARIABLE, URL_VARIABLE, is_token, site_address
from pairgora_common.errors import Refusal, invalid
from pairgora_common.projects import project_name
from pairgora_common.text import clean_text
from pairgora_common.tokens import SEEK_PREFIX, read_token

UrlOption = Annotated[
    str,
    typer.Option(
        "--url", envvar=URL_VARIABLE, help="The site's address; by default the connected one."
    ),
]
TokenOption = Annotated[
    str, typer.Option("--token", envvar=TOKEN_VARIABLE, help="Your token; - asks for it.")
]


def read_client_argument(given: str) -> Client:
    try:
        return client_named(given)
    except ValueError as error:
        raise invalid("client", str(error)) from None


def read_url_option(given: str) -> str:
    if not given.strip():
        raise invalid("url", f"Name the site with --url, or in {URL_VARIABLE}.")
    try:
        return site_address(given)
    except ValueError as error:
        raise invalid("url", str(error)) from None


def read_token_option(given: str) -> str:
    if not given:
        return ""
    token = read_token(ask_for_token() if given == "-" else given)
    if not is_token(token):
        raise invalid("token", "--token is not a token; copy it again from the site.")
    return token


def read_project_option(remote: str) -> str:
    try:
        return project_name(remote) if remote else ""
    except ValueError as error:
        raise invalid("project", f"--project {error}.") from None


def known_connections() -> list[Connection]:
    """What `connect` saved, the newest first; or else what the clients' own files say."""
    try:
        known = list(reversed(saved_connections().values()))
    except ValueError as error:
        raise invalid("url", str(error)) from None
    for client in () if known else CLIENTS.values():
        with suppress(ValueError, OSError):  # `doctor` tells of a file that cannot be read
            known += filter(None, [configured_connection(client)])
    return known


@dataclass(frozen=True)
class Remote:
    url: str
    token: str = field(default="", repr=False)

    @classmethod
    def of(cls, url: str, token: str) -> "Remote":
        """The site for the values of `UrlOption` and `TokenOption`, or a `Refusal`."""
        if site := cls.find(url, token):
            return site
        raise invalid("url", f"Name the site with --url or {URL_VARIABLE}, or connect to it first.")

    @classmethod
    def find(cls, url: str = "", token: str = "") -> "Remote | None":
        """Fill in what was not given from the saved connections. None if no site is known.

        A saved token is used only for the site that it was saved for.
        """
        known = [] if url and token else known_connections()
        if not (url or known):
            return None
        url = read_url_option(url or known[0].url)
        same_site = [one for one in known if one.url == url]
        saved = [each for one in same_site for each in (one.agent_token(), one.hook_token) if each]
        best = min(saved, key=lambda each: each.startswith(SEEK_PREFIX), default="")
        return cls(url, read_token_option(token or best))

    def call(
        self, route: str, arguments: object = None, *, method: str = "POST", timeout: float = 30
    ) -> dict[str, Any]:
        """The reply of a route below /api/v1. Every failure is a `Refusal`; no answer is a 503."""
        body = None if arguments is None else json.dumps(arguments, ensure_ascii=False)
        status, reply = self.send(method, f"/api/v1/{route}", body, timeout=timeout)
        if status < 300:
            return reply
        try:
            told = reply["error"]
            raise Refusal(
                status,
                told["code"],
                clean_text(told["message"]),
                field=told.get("field"),
                retry_after=told.get("retry_after"),
            )
        except (TypeError, KeyError):
            raise self._not_pairgora(status) from None

    def send(
        self,
        method: str,
        path: str,
        body: str | None,
        *,
        content_type: str = "application/json",
        timeout: float = 30,
    ) -> tuple[int, dict[str, Any]]:
        """The status and the JSON object with which the site answers, or a `Refusal`."""
        try:
            response = request(
                method,
                self.url + path,
                body=None if body is None else body.encode(errors="replace"),
                content_type=content_type,
                token=self.token,
                timeout=timeout,
            )
        except Unreachable as error:
            raise Refusal(503, "unreachable", str(error)) from None
        if place := 300 <= response.status < 400 and response.headers.get("Location"):
            message = f"{self.url} redirects to {clean_text(place)}; give that site as --url."
            raise Refusal(421, "moved", message)
        try:
            return response.status, {**json.loads(response.body)}
        except (ValueError, TypeError):
            raise self._not_pairgora(response.status) from None

    def _not_pairgora(self, status: int) -> Refusal:
        message = f"{self.url} does not answer as a Pairgora site does (HTTP {status})."
        return Refusal(status if status >= 400 else 421, "not_pairgora", message)
