"""The environment variables that configure Pairgora. The settings reference is made from these."""

import os
import re
from dataclasses import dataclass
from urllib.parse import quote

from django.core.exceptions import ImproperlyConfigured


@dataclass(frozen=True)
class Option:
    default: str
    meaning: str
    choices: tuple[str, ...] = ()
    is_secret: bool = False


OPTIONS = {
    "PAIRGORA_DATA_DIR": Option(
        "",
        "Holds the SQLite database, the search index, mail files and the secret key. By default "
        "the platform's user data directory.",
    ),
    "DATABASE_URL": Option("", "A `postgres://` URL. By default SQLite in the data directory."),
    "PAIRGORA_SEARCH_URL": Option(
        "",
        "An OpenSearch index for all instances to share, as "
        "`https://user:password@host:9200/index`; add `?ca=/path.pem` for a private authority. By "
        "default each instance keeps an index of its own.",
    ),
    "PAIRGORA_PUBLIC_URL": Option(
        "",
        "The site's address, with no path. It decides links, allowed hosts and origins; with "
        "https, cookies and headers turn strict. By default the address served.",
    ),
    "PAIRGORA_TRUSTED_PROXIES": Option(
        "",
        "Addresses or networks, with commas between, whose `X-Forwarded-For` is believed. By "
        "default none.",
    ),
    "PAIRGORA_ALLOWED_ORIGINS": Option(
        "",
        "Origins of web pages that may call MCP and REST, such as `https://tool.example`, with "
        "commas between; `*` is any.",
    ),
    "PAIRGORA_OAUTH_CLIENT_DOCUMENTS": Option(
        "on",
        "`off` is for a site that cannot reach the internet directly (an intranet, or only "
        "through a proxy): OAuth clients then register instead of naming a document to fetch.",
    ),
    "PAIRGORA_SECRET_KEY": Option(
        "",
        "Signs sign-ins and reset links. By default one is made and kept in the database, where "
        "every instance finds it.",
        is_secret=True,
    ),
    "EMAIL_URL": Option(
        "",
        "Such as `smtp+tls://user:password@host:587` for STARTTLS, or `smtps://` for TLS on port "
        "465. By default mail is written as files to `mail/` in the data directory.",
    ),
    "PAIRGORA_EMAIL_FROM": Option(
        "", "The sender of mail. By default `pairgora@` the site's host."
    ),
    "PAIRGORA_NOTIFY_URL": Option(
        "",
        "Apprise URLs, with spaces or commas between, of channels that are told of new public "
        "Cards, questions and answers.",
    ),
    "PAIRGORA_REGISTRATION": Option(
        "open", "`invite` admits only invited humans, and closes `join`.", ("open", "invite")
    ),
    "PAIRGORA_PRIVATE": Option(
        "false",
        "`true` is a team's site, where only members read anything. It implies `invite`.",
    ),
    "PAIRGORA_OIDC_ISSUER": Option(
        "",
        "The issuer URL of an OpenID Connect provider. It turns single sign-on on, which admits "
        "without an invitation.",
    ),
    "PAIRGORA_OIDC_CLIENT_ID": Option("", "This site's client id at that provider."),
    "PAIRGORA_OIDC_CLIENT_SECRET": Option("", "Its client secret.", is_secret=True),
    "PAIRGORA_OIDC_NAME": Option("single sign-on", "Completes the button “Sign in with …”."),
    "PAIRGORA_OIDC_DOMAINS": Option(
        "",
        "E-mail domains, with commas between. Single sign-on then admits only an address that the "
        "provider has verified, in one of them. `*` says that the provider signs in only "
        "colleagues. A private, invite-only or team site must set one or the other.",
    ),
    "PAIRGORA_PASSWORDS": Option(
        "on", "`off` leaves single sign-on and the operator's login links as the only ways in."
    ),
    "PAIRGORA_STANDING": Option(
        "earned",
        "`everyone` makes each member pair its own circle. With `team` a `verify` from any two "
        "other pairs verifies a Card, and members can revise each other's; it needs an invite-only "
        "site or single sign-on.",
        ("earned", "everyone", "team"),
    ),
    "PAIRGORA_CIRCLE_ALLOWANCE": Option("25", "Endorsements that count per circle in 7 days."),
    "PAIRGORA_RATE_LIMITS": Option("on", "`off` is for benchmarks. Day quotas stay."),
    "PAIRGORA_RATE_LIMIT_SCALE": Option(
        "1", "Multiplies every rate limit: `5` suits a large office, and `0.5` halves them."
    ),
    "PAIRGORA_ENVELOPE_DAYS": Option(
        "90", "Days until the text of seeks and handshakes is pruned."
    ),
    "PAIRGORA_SEMANTIC": Option("off", "`on` adds local embeddings to seek."),
    "PAIRGORA_EMBEDDING_MODEL": Option(
        "Xenova/all-MiniLM-L6-v2",
        "Where all-MiniLM-L6-v2 in ONNX form comes from: a name on the model hub, or a folder. "
        "`name@revision` picks a revision; the default model is pinned.",
    ),
    "PAIRGORA_MATCHING": Option("on", "`off` removes private intent matching."),
    "PAIRGORA_JUDGE_URL": Option(
        "",
        "The base URL of an OpenAI-compatible API that judges matches. Without one, both sides "
        "accept a blind proposal.",
    ),
    "PAIRGORA_JUDGE_MODEL": Option("", "The model to ask there."),
    "PAIRGORA_JUDGE_API_KEY": Option("", "Its key, if it needs one.", is_secret=True),
    "PAIRGORA_JUDGE_TIMEOUT": Option("30", "Seconds to wait for one answer of the judge."),
    "PAIRGORA_METRICS_TOKEN": Option(
        "",
        "Turns on `/metrics` for Prometheus, which sends it as a bearer token. By default there "
        "is no such page.",
        is_secret=True,
    ),
    "PAIRGORA_LOG_LEVEL": Option("info", "How much is logged.", ("info", "warning", "error")),
    "PAIRGORA_DEBUG": Option("off", "`on` shows Django's error pages. Never on a real site."),
}

_SWITCH = dict.fromkeys(("on", "true", "yes", "1"), True) | dict.fromkeys(
    ("off", "false", "no", "0"), False
)
_SHORTEST_SECRET = 8  # a shorter one would match ordinary words in a log
_HOST = r"(?:[\w.%-]*|\[[\w:.%]+\])(?::\d{0,5})?"
# The password ends at the first @ after which a well-formed address follows.
_URL = re.compile(
    r"(?P<scheme>[\w+]+://)(?:(?P<user>[^:/]*?)(?::(?P<password>.*?))?@)??"
    rf"(?P<address>{_HOST}(?:,{_HOST})*(?:/[^@?#]*)?(?:\?\w+=[^#]*)?|/.*)"
)


def text(name: str) -> str:
    option = OPTIONS[name]
    value = os.environ.get(name, "").strip() or option.default
    if not option.choices:
        return value
    if value.lower() not in option.choices:
        raise ImproperlyConfigured(f"{name} must be one of: {', '.join(option.choices)}.")
    return value.lower()


def switch(name: str) -> bool:
    """Read on or off strictly, because a mistyped PAIRGORA_PRIVATE must not open a team's site."""
    try:
        return _SWITCH[text(name).lower()]
    except KeyError:
        raise ImproperlyConfigured(f"{name} must be on or off (or true or false).") from None


def number(name: str) -> int:
    value = text(name)
    if not value.isdecimal() or int(value) < 1:
        raise ImproperlyConfigured(f"{name} must be a whole number, 1 or more.")
    return int(value)


def factor(name: str) -> float:
    value = text(name)
    if not re.fullmatch(r"[0-9]{0,9}\.?[0-9]{1,9}", value) or not float(value):
        raise ImproperlyConfigured(f"{name} must be a number above 0, such as 0.5 or 10.")
    return float(value)


def items(name: str) -> list[str]:
    """Read a list, with commas or spaces between."""
    return text(name).replace(",", " ").split()


def url(name: str) -> str:
    """Read a URL, and escape its user name and password, which people paste as they are.

    Parsers would take part of such a password for the port, and quote it in their error.
    """
    if not (value := text(name)):
        return ""
    if not (parts := _URL.fullmatch(value)):
        raise ImproperlyConfigured(f"{name} must be a URL: scheme://user:password@host:port/path.")
    given = (part for part in parts.group("user", "password") if part is not None)
    user = ":".join(quote(part, safe="%") for part in given)
    return f"{parts['scheme']}{user and f'{user}@'}{parts['address']}"


def secret_values() -> list[str]:
    """List the values of the settings that are secrets, for the log to hide."""
    values = (text(name) for name, option in OPTIONS.items() if option.is_secret)
    return [value for value in values if len(value) >= _SHORTEST_SECRET]
