"""HTTP for the hook and for the commands, so that both trust the same authorities and proxies."""

import ipaddress
import os
import socket
import ssl
import sys
from contextlib import suppress
from email.message import Message
from functools import cache
from http.client import HTTPException
from urllib import request as urllib_request
from urllib.error import URLError
from urllib.parse import urlsplit

AUTHORITY_VARIABLES = ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS")

# A Python from conda or uv does not look where the system keeps its authorities.
_SYSTEM_FOLDER = "/etc/ssl/certs"
_RED_HAT_FILE = "/etc/pki/tls/certs/ca-bundle.crt"
_MAC_KEYCHAINS = (
    "/System/Library/Keychains/SystemRootCertificates.keychain",
    "/Library/Keychains/System.keychain",
)
# OpenSSL's codes for the faults that trusting another authority would not cure.
_OUT_OF_DATE, _OTHER_NAME = (9, 10), (62, 64)


class Unreachable(Exception):
    """No reply came. The message says why, and names the cure where one is known."""


class Response:
    def __init__(self, status: int, headers: Message, body: bytes) -> None:
        self.status, self.headers, self.body = status, headers, body


def request(
    method: str,
    url: str,
    *,
    body: bytes | None = None,
    content_type: str = "application/json",
    token: str = "",
    timeout: float = 30,
    limit: int | None = None,
) -> Response:
    """Send one request, and return the reply whatever its status. Raises `Unreachable`.

    No redirect is followed, as it would take the token elsewhere. `limit` caps the bytes read.
    """
    headers = {"Content-Type": content_type, "User-Agent": "pairgora-client"}
    if token:
        headers["Authorization"] = f"Bearer {token}"
    try:
        asked = urllib_request.Request(url, body, headers, method=method)
        with _opener(url).open(asked, timeout=timeout) as reply:
            return Response(reply.status, reply.headers, reply.read(limit))
    except (OSError, HTTPException, ValueError) as error:
        cause = error.reason if isinstance(error, URLError) else error
        site = "/".join(url.split("/")[:3])
        raise Unreachable(f"Cannot reach {site}: {_explain(cause)}") from None


def is_loopback(url: str) -> bool:
    """Whether the address names this machine."""
    host = (urlsplit(url).hostname or "").rstrip(".")
    with suppress(OSError):  # short forms, such as 127.1
        host = socket.inet_ntoa(socket.inet_aton(host))
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host}".endswith(".localhost")
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _opener(url: str) -> urllib_request.OpenerDirector:
    opener = urllib_request.OpenerDirector()
    opener.add_handler(urllib_request.UnknownHandler())
    opener.add_handler(urllib_request.HTTPHandler())
    if url.startswith("https:"):
        files = tuple(filter(None, map(os.environ.get, AUTHORITY_VARIABLES)))
        opener.add_handler(urllib_request.HTTPSHandler(context=_tls_context(files)))
    if not is_loopback(url):
        proxies = urllib_request.getproxies()
        if proxies.get("all", "").startswith("http:"):
            proxies = dict.fromkeys(("http", "https"), proxies["all"]) | proxies
        opener.add_handler(urllib_request.ProxyHandler(proxies))
    return opener


@cache
def _tls_context(extra_files: tuple[str, ...]) -> ssl.SSLContext:
    """A context that checks certificates against the system's store and these files."""
    # From Python 3.13 on, `create_default_context` refuses many companies' own authorities.
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_default_certs()
    context.load_verify_locations(capath=_SYSTEM_FOLDER)
    for file in (_RED_HAT_FILE, *extra_files):
        with suppress(OSError):  # `_explain` names a variable whose file cannot be read
            context.load_verify_locations(file)
    if sys.platform == "darwin":
        import subprocess

        export = ["/usr/bin/security", "find-certificate", "-a", "-p", *_MAC_KEYCHAINS]
        with suppress(OSError, ValueError, subprocess.SubprocessError):
            context.load_verify_locations(cadata=subprocess.check_output(export, text=True))
    return context


def _explain(cause: object) -> str:
    if not isinstance(cause, ssl.SSLCertVerificationError):
        return f"{str(getattr(cause, 'strerror', None) or cause).rstrip('.')}."
    fault = f"its certificate is refused ({cause.verify_message.rstrip('.')})."
    if cause.verify_code in _OUT_OF_DATE:
        return f"{fault} Check this machine's clock, or ask the site's operator to renew it."
    if cause.verify_code in _OTHER_NAME:
        return f"{fault} Use the address that the certificate was made for."
    for name in filter(os.environ.get, AUTHORITY_VARIABLES):
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(os.environ[name])
        except OSError:
            return f"{fault} {name} must name a readable PEM file, and {os.environ[name]} is none."
    return (
        f"{fault} If your company has an authority of its own, add it to the system's store, or "
        f"name its PEM file in {' or '.join(AUTHORITY_VARIABLES)}."
    )
