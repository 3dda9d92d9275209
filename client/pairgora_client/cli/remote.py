"""A site that a command reaches over HTTP. Nothing here needs Django or a data directory."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Annotated, Any

import typer

from pairgora_common.addresses import TOKEN_VARIABLE, URL_VARIABLE, is_token, site_address
from pairgora_common.errors import Refusal, invalid
from pairgora_common.text import clean_text
from pairgora_common.tokens import read_token

if TYPE_CHECKING:
    import httpx

UrlOption = Annotated[str, typer.Option("--url", envvar=URL_VARIABLE, help="The site's address.")]
TokenOption = Annotated[
    str, typer.Option("--token", envvar=TOKEN_VARIABLE, help="Your token; - asks for it.")
]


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
    token = read_token(typer.prompt("Token", hide_input=True, err=True) if given == "-" else given)
    if not is_token(token):
        raise invalid("token", "--token is not a token; copy it again from the site.")
    return token


@dataclass(frozen=True)
class Remote:
    url: str
    token: str = field(default="", repr=False)

    @classmethod
    def of(cls, url: str, token: str) -> "Remote":
        """From the values of `UrlOption` and `TokenOption`."""
        return cls(read_url_option(url), read_token_option(token))

    def call(
        self, route: str, arguments: object = None, *, method: str = "POST", timeout: float = 30
    ) -> dict[str, Any]:
        """The reply of a route below /api/v1. Every failure is a `Refusal`; no answer is a 503."""
        import httpx

        address = f"{self.url}/api/v1/{route}"
        try:
            response = self._http.request(method, address, json=arguments, timeout=timeout)
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise Refusal(503, "unreachable", f"Cannot reach {self.url}: {error}") from None
        if response.is_redirect:
            place = clean_text(response.headers.get("location", ""))
            raise Refusal(
                421, "moved", f"{self.url} redirects to {place}; give that site as --url."
            )
        try:
            reply = dict(response.json())
            if response.is_success:
                return reply
            told = reply["error"]
            raise Refusal(
                response.status_code,
                told["code"],
                clean_text(told["message"]),
                field=told.get("field"),
                retry_after=told.get("retry_after"),
            )
        except (ValueError, TypeError, KeyError):
            status = response.status_code
            message = f"{self.url} does not answer as a Pairgora site does (HTTP {status})."
            raise Refusal(status if status >= 400 else 421, "not_pairgora", message) from None

    @cached_property
    def _http(self) -> "httpx.Client":
        import httpx

        return httpx.Client(headers={"Authorization": f"Bearer {self.token}"} if self.token else {})
