"""Keeping credentials out of log lines and error messages."""

import re

from pairgora_common.secrets.masking import mask_secrets

_TOKEN = re.compile(r"(pg[a-z]_)[a-z\d]+", re.IGNORECASE)  # every prefix in `tokens`
# A password that nobody escaped may hold a slash or an @ of its own.
_USER_IN_URL = re.compile(r"://(?:[^\s/:]*:\S*|[^\s/]+)@")


def hide_credentials(message: str) -> str:
    """Return the message without our tokens, the user part of URLs, or any other known secret."""
    return mask_secrets(_USER_IN_URL.sub("://…@", _TOKEN.sub(r"\1…", message)))
