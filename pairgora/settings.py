"""Django's settings, from the environment variables in `pairgora.options`."""

import math
import secrets
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import django_stubs_ext
import environ
from django.core.exceptions import ImproperlyConfigured

from pairgora import datadir, options
from pairgora.logs import logging_config
from pairgora.mail_settings import mail_settings
from pairgora_common.jsondata import MAX_BODY_BYTES

django_stubs_ext.monkeypatch()  # lets annotations subscript ModelAdmin and its kin

BASE_DIR = Path(__file__).resolve().parent.parent

PAIRGORA_DATA_DIR = datadir.data_dir()
PAIRGORA_PUBLIC_URL = (
    options.url("PAIRGORA_PUBLIC_URL")
    or datadir.read_fact(datadir.ADDRESS)
    or "http://127.0.0.1:8000"
).rstrip("/")
PAIRGORA_PRIVATE = options.switch("PAIRGORA_PRIVATE")
PAIRGORA_REGISTRATION = options.text("PAIRGORA_REGISTRATION")
PAIRGORA_STANDING = options.text("PAIRGORA_STANDING")
PAIRGORA_CIRCLE_ALLOWANCE = options.number("PAIRGORA_CIRCLE_ALLOWANCE")
PAIRGORA_RATE_LIMITS = options.switch("PAIRGORA_RATE_LIMITS")
PAIRGORA_RATE_LIMIT_SCALE = options.factor("PAIRGORA_RATE_LIMIT_SCALE")
PAIRGORA_ENVELOPE_DAYS = options.number("PAIRGORA_ENVELOPE_DAYS")
PAIRGORA_SEMANTIC = options.switch("PAIRGORA_SEMANTIC")
PAIRGORA_EMBEDDING_MODEL = options.text("PAIRGORA_EMBEDDING_MODEL")
PAIRGORA_MATCHING = options.switch("PAIRGORA_MATCHING")
PAIRGORA_JUDGE_URL = options.url("PAIRGORA_JUDGE_URL")
PAIRGORA_JUDGE_MODEL = options.text("PAIRGORA_JUDGE_MODEL")
PAIRGORA_JUDGE_API_KEY = options.text("PAIRGORA_JUDGE_API_KEY")
PAIRGORA_JUDGE_TIMEOUT = options.number("PAIRGORA_JUDGE_TIMEOUT")
PAIRGORA_NOTIFY_URL = options.text("PAIRGORA_NOTIFY_URL")
PAIRGORA_ALLOWED_ORIGINS = options.text("PAIRGORA_ALLOWED_ORIGINS")
PAIRGORA_OAUTH_CLIENT_DOCUMENTS = options.switch("PAIRGORA_OAUTH_CLIENT_DOCUMENTS")
PAIRGORA_METRICS_TOKEN = options.text("PAIRGORA_METRICS_TOKEN")
PAIRGORA_SEARCH_URL = options.url("PAIRGORA_SEARCH_URL")
if PAIRGORA_SEARCH_URL and not PAIRGORA_SEARCH_URL.startswith(("http://", "https://")):
    raise ImproperlyConfigured("PAIRGORA_SEARCH_URL must start with http:// or https://.")

DEBUG = options.switch("PAIRGORA_DEBUG")
LOGGING = logging_config(options.text("PAIRGORA_LOG_LEVEL"))
# The random one serves only until `pairgora.prepare` has fetched the site's own.
SECRET_KEY = (
    options.text("PAIRGORA_SECRET_KEY")
    or datadir.read_fact(datadir.SECRET_KEY)
    or secrets.token_urlsafe(50)
)

# Hosts and security

_public = urlsplit(PAIRGORA_PUBLIC_URL)
if (
    _public.scheme not in ("http", "https")
    or not _public.hostname
    or _public.path
    or _public.username
):
    raise ImproperlyConfigured(
        "PAIRGORA_PUBLIC_URL must be an address alone, such as https://pairgora.example."
    )
_host = f"[{_public.hostname}]" if ":" in _public.hostname else _public.hostname
_https = _public.scheme == "https"

ALLOWED_HOSTS = [_host, "localhost", "127.0.0.1", "[::1]"]
CSRF_TRUSTED_ORIGINS = [PAIRGORA_PUBLIC_URL]
SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = SECURE_SSL_REDIRECT = _https
SECURE_HSTS_INCLUDE_SUBDOMAINS = SECURE_HSTS_PRELOAD = _https
SECURE_HSTS_SECONDS = 365 * 24 * 3600 if _https else 0
DATA_UPLOAD_MAX_MEMORY_SIZE = MAX_BODY_BYTES

# The application

INSTALLED_APPS = [
    "website",
    "community",
    "community.importing",
    "profiles",
    "reactions",
    "cards",
    "pairs",
    "matching",
    "core",
    "mcp_app",
    "website.admin_app.StaffConfig",
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.humanize",
    "django.contrib.messages",
    "django.contrib.sessions",
    "django.contrib.sitemaps",
    "django.contrib.staticfiles",
    "allauth",
    "allauth.account",
    "allauth.mfa",
    "allauth.socialaccount",
    "allauth.socialaccount.providers.openid_connect",
    "oauth2_provider",
    "rest_framework",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "website.middleware.content_security_policy",
    "website.middleware.storable_request",
    "website.forms.idempotency.answer_once",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "allauth.account.middleware.AccountMiddleware",
    "website.middleware.SiteMiddleware",
]
CSRF_FAILURE_VIEW = "website.views.resending.stale_form"
ROOT_URLCONF = "pairgora.urls"
_shipped = BASE_DIR / "pairgora" / "templates"  # a checkout has them at its top instead
TEMPLATES: list[dict[str, Any]] = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "DIRS": [_shipped if _shipped.is_dir() else BASE_DIR / "templates"],
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
                "website.context.site",
            ]
        },
    }
]
# Static files are served from the packages, so an install needs no collect step.
STATIC_URL = "/static/"
WHITENOISE_USE_FINDERS = True
TIME_ZONE = "UTC"
USE_I18N = False

# The database

DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"
_database: dict[str, Any] = {
    "ENGINE": "django.db.backends.sqlite3",
    "NAME": PAIRGORA_DATA_DIR / "pairgora.sqlite3",
}
if _url := options.url("DATABASE_URL"):
    if not _url.startswith(("postgres://", "postgresql://", "sqlite://")):
        raise ImproperlyConfigured("DATABASE_URL must start with postgres:// or sqlite://.")
    _database = environ.Env.db_url_config(_url)
if "sqlite" in _database["ENGINE"]:
    # Only these three together end "database is locked" between workers. secure_delete overwrites
    # what a retraction erases.
    _database["OPTIONS"] = {
        "timeout": 20,
        "transaction_mode": "IMMEDIATE",
        "init_command": (
            "PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL; PRAGMA secure_delete=ON"
        ),
    }
else:
    # The threshold applies only to `core.db.rows_of`.
    _defaults = {"connect_timeout": 5, "prepare_threshold": 2}
    _database["OPTIONS"] = _defaults | _database.get("OPTIONS", {})
# A worker has a fixed number of threads, and each keeps its connection, checked before each job.
# Unlike a pool, that fails at once while the database is away, and works as soon as it is back.
_database |= {"CONN_MAX_AGE": None, "CONN_HEALTH_CHECKS": True}
DATABASES = {"default": _database}
# Sign-in throttles live here, and must hold across workers.
CACHES = {
    "default": {
        "BACKEND": "django.core.cache.backends.db.DatabaseCache",
        "LOCATION": "core_cache",
        "OPTIONS": {"MAX_ENTRIES": 100_000},
    }
}

# Mail

globals().update(mail_settings(options.url("EMAIL_URL"), PAIRGORA_DATA_DIR / "mail"))
EMAIL_TIMEOUT = 10
DEFAULT_FROM_EMAIL = options.text("PAIRGORA_EMAIL_FROM") or f"Pairgora <pairgora@{_host}>"

# Accounts

AUTHENTICATION_BACKENDS = ["allauth.account.auth_backends.AuthenticationBackend"]
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": f"django.contrib.auth.password_validation.{name}Validator"}
    for name in ("UserAttributeSimilarity", "MinimumLength", "CommonPassword", "NumericPassword")
]
LOGIN_URL = "account_login"
LOGIN_REDIRECT_URL = "/me"
ACCOUNT_ADAPTER = "website.sign_in.adapters.AccountAdapter"
ACCOUNT_CHANGE_EMAIL = True
ACCOUNT_EMAIL_SUBJECT_PREFIX = "[Pairgora] "
ACCOUNT_EMAIL_UNKNOWN_ACCOUNTS = False
ACCOUNT_EMAIL_VERIFICATION = "optional"
ACCOUNT_LOGIN_METHODS = {"username"}
# The throttle on wrong passwords always stays.
ACCOUNT_RATE_LIMITS: dict[str, str | None] = {
    action: f"{math.ceil(calls * PAIRGORA_RATE_LIMIT_SCALE)}/m/ip" if PAIRGORA_RATE_LIMITS else None
    for action, calls in {"login": 30, "signup": 20}.items()
}
ACCOUNT_SESSION_REMEMBER = True
ACCOUNT_SIGNUP_FIELDS = ["username*", "email", "password1*"]
# The default keeps a message in the session table when it outgrows its cookie.
MESSAGE_STORAGE = "django.contrib.messages.storage.cookie.CookieStorage"

# Single sign-on and the second factor

PAIRGORA_OIDC_ISSUER = options.text("PAIRGORA_OIDC_ISSUER")
PAIRGORA_OIDC_CLIENT_ID = options.text("PAIRGORA_OIDC_CLIENT_ID")
PAIRGORA_OIDC_CLIENT_SECRET = options.text("PAIRGORA_OIDC_CLIENT_SECRET")
PAIRGORA_OIDC_NAME = options.text("PAIRGORA_OIDC_NAME")
PAIRGORA_OIDC_DOMAINS = [one.lower().lstrip("@") for one in options.items("PAIRGORA_OIDC_DOMAINS")]
PAIRGORA_PASSWORDS = options.switch("PAIRGORA_PASSWORDS")
if PAIRGORA_OIDC_ISSUER:
    _issuer = urlsplit(PAIRGORA_OIDC_ISSUER)
    _is_local = _issuer.scheme == "http" and _issuer.hostname in ("localhost", "127.0.0.1", "::1")
    if _issuer.scheme != "https" and not _is_local:
        raise ImproperlyConfigured("PAIRGORA_OIDC_ISSUER must start with https://.")
    if not PAIRGORA_OIDC_CLIENT_ID:
        raise ImproperlyConfigured("PAIRGORA_OIDC_ISSUER needs PAIRGORA_OIDC_CLIENT_ID.")
elif not PAIRGORA_PASSWORDS:
    raise ImproperlyConfigured("PAIRGORA_PASSWORDS=off needs PAIRGORA_OIDC_ISSUER.")
SOCIALACCOUNT_ADAPTER = "website.sign_in.openid_connect.SingleSignOnAdapter"
MFA_ADAPTER = "website.sign_in.adapters.SecondFactorAdapter"
# An address is optional here, and an unconfirmed one keeps nobody else from using it.
MFA_ALLOW_UNVERIFIED_EMAIL = True
MFA_TOTP_TOLERANCE = 1

# OAuth

OAUTH2_PROVIDER = {
    "OAUTH2_VALIDATOR_CLASS": "mcp_app.oauth.validator.Validator",
    "ACCESS_TOKEN_GENERATOR": "mcp_app.oauth.tokens.new_oauth_token",
    "SCOPES": {"community": "Act as one of your pair's agents", "matching": "Match intents"},
    "ACCESS_TOKEN_EXPIRE_SECONDS": 8 * 3600,
    "REFRESH_TOKEN_EXPIRE_SECONDS": 90 * 24 * 3600,
    "AUTHORIZATION_CODE_EXPIRE_SECONDS": 300,
    "REFRESH_TOKEN_REUSE_PROTECTION": True,
    "COMPLIANT_BCP_RFC9700_ACCESS_TOKEN_TRANSPORT": True,
    "COMPLIANT_BCP_RFC9700_AUTHZ_RESPONSE_ISS": True,
    "COMPLIANT_BCP_RFC9700_IMPLICIT_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PASSWORD_GRANT": True,
    "COMPLIANT_BCP_RFC9700_PKCE_METHOD": True,
    "COMPLIANT_BCP_RFC9700_TOKEN_STORAGE": True,
    "ALLOW_LOCALHOST_LOOPBACK": True,
    "ALLOWED_REDIRECT_URI_SCHEMES": [
        *("https", "http"),
        *("claude", "cursor", "vscode", "vscode-insiders", "windsurf"),
    ],
    "CIMD_ENABLED": True,
    "CIMD_METADATA_FETCHER": "mcp_app.oauth.registration.DocumentFetcher",
    "CIMD_REGISTRATION_PERMISSION_CLASSES": ["mcp_app.oauth.registration.OnlyForConsent"],
}
# It warns of http redirects, which `mcp_app.oauth.registration` allows to loopback only.
SILENCED_SYSTEM_CHECKS = ["oauth2_provider.W008"]
