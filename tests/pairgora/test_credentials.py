"""No log or error holds a credential, and URLs in settings are read as people write them."""

import logging
import runpy
from importlib.util import find_spec

import pytest
from django.core.exceptions import ImproperlyConfigured

from pairgora.logs import Formatter
from pairgora_common import tokens

PREFIXES = [value for name, value in vars(tokens).items() if name.endswith("_PREFIX")]


@pytest.fixture
def settings_with(monkeypatch):
    def load(**environment):
        for name, value in environment.items():
            monkeypatch.setenv(name, value)
        return runpy.run_path(find_spec("pairgora.settings").origin)

    return load


def logged(message):
    return Formatter("%(message)s").format(logging.makeLogRecord({"msg": message}))


@pytest.mark.parametrize("prefix", PREFIXES)
def test_no_kind_of_token_is_logged(prefix):
    assert logged(f"GET /feed/{tokens.new_token(prefix)} 404") == f"GET /feed/{prefix}… 404"


def test_no_password_in_a_url_and_no_secret_setting_is_logged(monkeypatch):
    monkeypatch.setenv("PAIRGORA_METRICS_TOKEN", "quince-and-medlar")
    assert logged("GET /metrics/quince-and-medlar 404") == "GET /metrics/… 404"
    assert logged("No reply: https://ada:fig/1@host/x") == "No reply: https://…@host/x"


@pytest.mark.parametrize("password", ["fig/tree", "fig#tree", "fig?t@ee", "12/3", "[f:g]+", "9%"])
def test_a_password_in_a_url_needs_no_escapes(settings_with, password):
    loaded = settings_with(
        EMAIL_URL=f"smtp+tls://ada@example.org:{password}@mail.example:587",
        DATABASE_URL=f"postgres://ada:{password}@db.example/site?application_name=a@b",
    )
    mail = [loaded[f"EMAIL_{name}"] for name in ("HOST_USER", "HOST_PASSWORD", "HOST", "PORT")]
    assert mail == ["ada@example.org", password, "mail.example", 587]
    database = loaded["DATABASES"]["default"]
    assert [database[name] for name in ("PASSWORD", "HOST", "NAME")] == [
        password,
        "db.example",
        "site",
    ]


def test_an_escaped_password_is_not_escaped_twice(settings_with):
    assert settings_with(EMAIL_URL="smtp://a:fig%2F1@h")["EMAIL_HOST_PASSWORD"] == "fig/1"


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("EMAIL_URL", "smtp://ada:figtree"),
        ("DATABASE_URL", "postgres://ada:figtree/site"),
        ("PAIRGORA_SEARCH_URL", "https://ada:figtree"),
        ("PAIRGORA_PUBLIC_URL", "https://ada:figtree@pairgora.example"),
    ],
)
def test_a_bad_url_is_refused_without_being_quoted(settings_with, name, value):
    with pytest.raises(ImproperlyConfigured, match=name) as caught:
        settings_with(**{name: value})
    assert "figtree" not in str(caught.value)


@pytest.mark.parametrize(
    ("url", "port", "encryption"),
    [
        ("smtps://host:465", 465, "SSL"),
        ("smtps://host", 465, "SSL"),
        ("smtps://host:2465", 2465, "SSL"),
        ("smtp+ssl://host", 465, "SSL"),
        ("smtp+tls://host:465", 465, "SSL"),
        ("smtp://host:465", 465, "SSL"),
        ("smtps://host:587", 587, "TLS"),
        ("smtp+tls://host", 587, "TLS"),
        ("smtp://host", 25, None),
    ],
)
def test_mail_is_encrypted_as_its_port_expects(settings_with, url, port, encryption):
    loaded = settings_with(EMAIL_URL=url)
    used = [kind for kind in ("SSL", "TLS") if loaded.get(f"EMAIL_USE_{kind}")]
    assert (loaded["EMAIL_PORT"], used) == (port, [encryption] if encryption else [])
