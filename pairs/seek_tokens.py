"""Tokens that can only seek: for a hook under OAuth, a CI job or a feed reader."""

from django.utils import timezone

from core.db import writing
from pairgora_common.errors import conflict
from pairgora_common.tokens import SEEK_PREFIX, bad_token, digest_of, new_token
from pairs.accounts import LAST_USED_STEP, clean_name, require_active
from pairs.deferred import note_use
from pairs.models import Agent, Pair, SeekToken

MAX_SEEK_TOKENS = 50


def make_seek_token(pair: Pair, name: str, *, sees_private: bool = False) -> str:
    """Make a token, which is shown once. By default it finds only public Cards."""
    name, token = clean_name(name), new_token(SEEK_PREFIX)
    with writing():
        pair.refresh_from_db()
        require_active(pair)
        if pair.seek_tokens.count() >= MAX_SEEK_TOKENS:
            raise conflict(f"A pair has at most {MAX_SEEK_TOKENS} such tokens; revoke one first.")
        pair.seek_tokens.create(
            name=name, digest=digest_of(token), hint=token[-4:], sees_private=sees_private
        )
    return token


def seeker_with_token(token: str) -> Agent:
    """Return an unsaved agent that acts for a seek-only token, or raise a 401."""
    found = SeekToken.objects.select_related("pair").filter(digest=digest_of(token)).first()
    if found is None or found.pair.deleted_at:
        raise bad_token()
    if found.last_used_at is None or timezone.now() - found.last_used_at > LAST_USED_STEP:
        note_use(found)
    seeker = Agent(pair=found.pair)
    seeker.seek_only, seeker.sees_private = True, found.sees_private
    return seeker
