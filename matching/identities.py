"""Making and finding identities."""

from dataclasses import dataclass
from uuid import UUID

from django.utils import timezone

from core.ratelimit import network_of
from matching import policy
from matching.models import Identity
from pairgora_common.errors import Refusal
from pairgora_common.tokens import MATCHING_PREFIX, bad_token, digest_of, new_token


@dataclass(frozen=True)
class Caller:
    identity: Identity | None
    ip_address: str

    @property
    def network(self) -> str:
        return network_of(self.ip_address)

    def require_identity(self) -> Identity:
        if self.identity is None:
            message = (
                "This needs a token; send the `anonymous_token` that your first publish returned, "
                "as a bearer token or as that argument."
            )
            raise Refusal(401, "unauthorized", message)
        return self.identity

    def refreshed(self) -> "Caller":
        """Read the identity again under the write lock, as a claim may have merged it."""
        return Caller(self.identity and resolve_identity(self.identity.pk), self.ip_address)


def create_anonymous_identity() -> tuple[Identity, str]:
    """A new identity and its token. It is discarded unless it verifies an address in time."""
    token = new_token(MATCHING_PREFIX)
    discard_at = timezone.now() + policy.UNVERIFIED_IDENTITY_LIFE
    return Identity.objects.create(token_digest=digest_of(token), discard_at=discard_at), token


def create_oauth_identity() -> Identity:
    """A new identity for an OAuth consent. It has no token of its own and is never discarded."""
    return Identity.objects.create()


def resolve_identity(identity_id: UUID | str) -> Identity | None:
    """The identity that this id stands for now: itself, or the account it was merged into."""
    return _current(pk=identity_id)


def identity_of_consent(identity_id: UUID | str) -> Identity | None:
    """The identity that an OAuth consent stands for now, unless it is revoked."""
    return _current(pk=identity_id, revoked_at=None)


def identify(token: str) -> Identity:
    """The identity that an anonymous token stands for now, or a 401."""
    identity = _current(token_digest=digest_of(token))
    if identity is None:
        raise bad_token(
            "The token is wrong, revoked or expired; send the `anonymous_token` that you were "
            "given last, or send none and publish or recover your account."
        )
    return identity


def _current(**lookup: UUID | str | None) -> Identity | None:
    found = Identity.objects.select_related("merged_into").filter(**lookup).first()
    return found and (found.merged_into or found)
