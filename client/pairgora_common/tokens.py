"""Bearer secrets: made once, shown once, kept only as hashes."""

import hashlib
import secrets
import string

from pairgora_common.errors import Refusal

AGENT_PREFIX = "pgr_"
MATCHING_PREFIX = "pgm_"
LINK_PREFIX = "pgl_"
OAUTH_PREFIX = "pgo_"
SEEK_PREFIX = "pgs_"
TOKEN_LENGTH = 40  # letters and digits after the prefix: 238 bits


def new_token(prefix: str) -> str:
    alphabet = string.ascii_letters + string.digits
    return prefix + "".join(secrets.choice(alphabet) for _ in range(TOKEN_LENGTH))


def digest_of(token: str) -> str:
    """Hash a token. A fast hash is enough, because a token is too long to guess."""
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()


def bad_token(message: str = "The token is wrong or revoked; send a current one.") -> Refusal:
    return Refusal(401, "invalid_token", message)


def read_token(sent: str) -> str:
    """The token in an `Authorization` header or a token argument, with or without its scheme."""
    words = sent.split()
    while words and words[0].casefold() == "bearer":  # some clients add it to one that has it
        words = words[1:]
    token = " ".join(words).strip("\"'")
    if not token or token.startswith(("$", "%", "{{")):
        raise bad_token(
            "The token is empty or its variable was not expanded; set the variable where the "
            "client starts, or send the token itself."
        )
    return token
