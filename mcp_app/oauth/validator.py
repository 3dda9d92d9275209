"""The toolkit's rules for codes and tokens, with the subject of a consent carried through them."""

from datetime import timedelta
from typing import Any
from uuid import UUID

from django.db.models import Q
from django.utils import timezone
from django.utils.crypto import constant_time_compare
from oauth2_provider.models import Grant, RefreshToken
from oauth2_provider.oauth2_validators import OAuth2Validator

from matching.identities import identity_of_consent
from mcp_app.oauth.audiences import MATCHING
from mcp_app.oauth.tokens import revoke_disconnected
from pairgora_common.tokens import digest_of
from pairs.models import Agent

# Two windows of one client may refresh at once. The slower is refused, but not taken for a thief.
REFRESH_RACE = timedelta(seconds=60)


class Validator(OAuth2Validator):  # type: ignore[misc]
    """Carries a consent's subject: as a grant's `nonce`, then as its tokens' `token_family`."""

    def _check_secret(self, provided_secret: str, stored_secret: str) -> bool:
        return constant_time_compare(digest_of(provided_secret), stored_secret)

    def save_authorization_code(
        self, client_id: str, code: dict[str, str], request: Any, *args: Any, **kwargs: Any
    ) -> None:
        # The token endpoint hashes the code that it is sent in the same way.
        super().save_authorization_code(client_id, {"code": digest_of(code["code"])}, request)

    def validate_code(
        self, client_id: str, code: str, client: Any, request: Any, *args: Any, **kwargs: Any
    ) -> bool:
        if not super().validate_code(client_id, code, client, request):
            return False
        grant = Grant.objects.get(code=code)
        request.subject = UUID(grant.nonce)
        return _is_alive(request.subject, grant.resource)

    def validate_refresh_token(
        self, refresh_token: str, client: Any, request: Any, *args: Any, **kwargs: Any
    ) -> bool:
        same = RefreshToken.objects.filter(token_checksum=digest_of(refresh_token))
        if same.filter(revoked__gt=timezone.now() - REFRESH_RACE).exists():
            return False
        if not super().validate_refresh_token(refresh_token, client, request):
            # A late replay has ended the whole connection.
            revoke_disconnected(Q(id__in=same.values("token_family")))
            return False
        current = request.refresh_token_instance
        request.subject = current.token_family
        return _is_alive(request.subject, current.resource)

    def revoke_token(self, token: str, *args: Any, **kwargs: Any) -> None:
        """Revoke a token and its agent, so that My pair no longer lists that as connected."""
        subjects = [
            subject
            for column in ("token_checksum", "access_token__token_checksum")
            for subject in RefreshToken.objects.filter(**{column: digest_of(token)}).values_list(
                "token_family", flat=True
            )
        ]
        super().revoke_token(token, *args, **kwargs)
        revoke_disconnected(Q(id__in=subjects))

    def _create_refresh_token(self, request: Any, *args: Any) -> Any:
        token = super()._create_refresh_token(request, *args)
        token.token_family = request.subject
        token.save(update_fields=["token_family"])
        return token


def _is_alive(subject: UUID, resources: list[str]) -> bool:
    if MATCHING.resource in resources:
        return identity_of_consent(subject) is not None
    return Agent.objects.filter(id=subject, revoked_at=None).exists()
