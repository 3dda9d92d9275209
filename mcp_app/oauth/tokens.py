"""Whom an OAuth token acts for.

Each consent makes one subject, an agent or a matching identity, and one family of tokens. The
family bears the subject's id, so the toolkit's own tables are all that is needed.
"""

from datetime import timedelta
from uuid import UUID

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone
from oauth2_provider.models import (
    AccessToken,
    Application,
    DeviceGrant,
    RefreshToken,
    clear_expired,
)

from core.prepared import prepared
from mcp_app.oauth.audiences import COMMUNITY, MATCHING, Audience
from pairgora_common.tokens import OAUTH_PREFIX, digest_of, new_token
from pairs.accounts import revoke_agent
from pairs.models import Agent

# Clients keep their registration for long, and few recover when it is gone.
IDLE_CLIENT_DAYS = 365
# By then a client has exchanged the code of its consent, or the code has expired.
TIME_TO_CONNECT = timedelta(hours=1)


def new_oauth_token(request: object = None) -> str:
    return new_token(OAUTH_PREFIX)


def agent_id_for(token: str) -> UUID | None:
    """The agent behind a live access token. The caller checks that it is not revoked."""
    return _subject_of(token, COMMUNITY)


def identity_id_for(token: str) -> UUID | None:
    """The matching identity behind a live access token."""
    return _subject_of(token, MATCHING)


@prepared
def _access_tokens(checksum: str) -> QuerySet[AccessToken]:
    tokens: QuerySet[AccessToken] = AccessToken.objects.filter(token_checksum=checksum)
    return tokens.filter(user__isnull=False).select_related("refresh_token")


def _subject_of(token: str, audience: Audience) -> UUID | None:
    access = next(iter(_access_tokens(digest_of(token))), None)
    # The toolkit would take a token that names no resource for every resource.
    if not (access and access.is_valid([audience.scope]) and audience.resource in access.resource):
        return None
    refresh = getattr(access, "refresh_token", None)
    subject: UUID | None = refresh.token_family if refresh else None
    return subject


def revoke_disconnected(which: Q) -> None:
    """Revoke those of these agents that OAuth made and that have no way in left."""
    live = RefreshToken.objects.filter(token_family=OuterRef("id"), revoked=None)
    agents = Agent.objects.filter(which, ~Exists(live), revoked_at=None, token=None)
    for agent in agents.exclude(oauth_client=""):
        revoke_agent(agent)


def prune_oauth() -> None:
    """Delete expired codes and tokens, and self-registered clients that have long had none."""
    clear_expired()
    DeviceGrant.objects.filter(expires__lt=timezone.now()).delete()
    revoke_disconnected(Q(created_at__lt=timezone.now() - TIME_TO_CONNECT))
    Application.objects.exclude(registration_source=Application.RegistrationSource.MANUAL).filter(
        updated__lt=timezone.now() - timedelta(days=IDLE_CLIENT_DAYS), grant=None
    ).exclude(id__in=RefreshToken.objects.values("application")).delete()
