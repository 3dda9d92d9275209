"""Django's mail settings, from `EMAIL_URL`."""

from pathlib import Path
from typing import Any

import environ
from django.core.exceptions import ImproperlyConfigured

TLS_PORT = 465  # encrypted from the first byte
STARTTLS_PORTS = (25, 587, 2525, 2587)  # plain at first
_DEFAULT_PORTS = {"smtp": 25, "smtp+tls": 587, "smtps": TLS_PORT, "smtp+ssl": TLS_PORT}


def mail_settings(url: str, folder: Path) -> dict[str, Any]:
    """Return the settings for this URL. Without one, mail is written as files to `folder`."""
    if not url:
        return {
            "EMAIL_BACKEND": "django.core.mail.backends.filebased.EmailBackend",
            "EMAIL_FILE_PATH": folder,
        }
    scheme = url.partition("://")[0]
    if scheme not in environ.Env.EMAIL_SCHEMES:
        raise ImproperlyConfigured("EMAIL_URL must be a URL such as smtp+tls://user:password@host.")
    found: dict[str, Any] = environ.Env.email_url_config(url)
    if scheme in _DEFAULT_PORTS:
        port = found["EMAIL_PORT"] = found["EMAIL_PORT"] or _DEFAULT_PORTS[scheme]
        # django-environ takes smtps for STARTTLS, which waits for a greeting that never comes.
        if port == TLS_PORT or (scheme == "smtps" and port not in STARTTLS_PORTS):
            found |= {"EMAIL_USE_SSL": True, "EMAIL_USE_TLS": False}
    return found
