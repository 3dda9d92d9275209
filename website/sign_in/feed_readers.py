"""How a feed reader gets into a private site: with a seek-only token."""

import re
from base64 import b64decode

from django.http import HttpRequest

from pairgora_common.tokens import bad_token, read_token
from pairs.accounts import require_active
from pairs.seek_tokens import seeker_with_token

_FEED = re.compile(r"/(trail|pairs/[\w-]+)/feed")


def is_feed_reader(request: HttpRequest) -> bool:
    """Whether it asks for a feed with a token. Raises a `Refusal` if that is no good one.

    Readers differ in what they can send: `?token=`, a bearer token, or the password of Basic.
    """
    if not _FEED.fullmatch(request.path):
        return False
    sent = request.GET.get("token") or request.headers.get("Authorization")
    if not sent:
        return False
    if sent.startswith("Basic "):
        try:
            user, _, password = b64decode(sent.removeprefix("Basic ")).decode().partition(":")
        except ValueError:
            raise bad_token() from None
        sent = password or user
    require_active(seeker_with_token(read_token(sent)).pair)
    # The feed repeats its own address, which must not hold the token.
    rest = request.GET.copy()
    rest.pop("token", None)
    request.META["QUERY_STRING"] = rest.urlencode()
    return True
