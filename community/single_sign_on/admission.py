"""Whom single sign-on admits, by what the provider says of them."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from django.conf import settings
from django.core import checks

from pairgora_common.errors import forbidden
from pairgora_common.text import clean_text
from pairs.accounts import is_invite_only

logger = logging.getLogger(__name__)

Claims = Mapping[str, Any]

ANY_DOMAIN = "*"
_VERIFYING_CLAIMS = ("email_verified", "xms_edov")  # the second is Entra ID's word for the first
_GOOGLE = ("https://accounts.google.com", "accounts.google.com")
_GMAIL = ("@gmail.com", "@googlemail.com")
_NEEDS_DOMAINS = (
    "Single sign-on would let everyone whom the provider knows into this closed site. Set "
    "PAIRGORA_OIDC_DOMAINS to your e-mail domains, or to * if it signs in only your colleagues."
)


@dataclass(frozen=True)
class Identity:
    """A person, as the provider describes them."""

    subject: str
    email: str
    doubt: str  # why the address may not be theirs, for the log; empty if it is verified
    workspace: str  # the domain of the Google Workspace that manages the account
    username: str
    name: str

    @property
    def verified_email(self) -> str:
        return "" if self.doubt else self.email


def read_identity(id_token: Claims, userinfo: Claims) -> Identity:
    claims = {**id_token, **userinfo}
    # An address and the word that it is verified must come from the same answer.
    answers = [answer for answer in (userinfo, id_token) if _text(answer.get("email"))]
    vouching = [answer for answer in answers if answer.keys() & _VERIFYING_CLAIMS]
    answer = next(iter(vouching or answers), {})
    email, workspace = _text(answer.get("email")).lower(), _text(claims.get("hd")).lower()
    doubt = _doubt_about(answer)
    if id_token.get("iss") in _GOOGLE and not (workspace or email.endswith(_GMAIL)):
        doubt = "It is a personal Google account, which keeps an address after its owner lost it."
    return Identity(
        subject=id_token["sub"],
        email=email,
        doubt=doubt,
        workspace=workspace,
        username=_text(claims.get("preferred_username") or email).partition("@")[0],
        name=_text(claims.get("name")),
    )


def _text(claim: object) -> str:
    return clean_text(claim).strip() if isinstance(claim, str) else ""


def _doubt_about(answer: Claims) -> str:
    said = [str(answer[name]).lower() for name in _VERIFYING_CLAIMS if name in answer]
    if not answer:
        return "The provider sent no e-mail address."
    if not said:
        return (
            "The provider sent neither email_verified nor xms_edov with the address. In Entra ID, "
            "add the optional claims email and xms_edov to the ID token."
        )
    if not set(said) <= {"true", "1"}:
        return (
            "The provider says that the address is not verified, as Authentik does by default and "
            "Keycloak until it is marked so. Change that there, or set PAIRGORA_OIDC_DOMAINS=* if "
            "it signs in only colleagues."
        )
    return ""


def require_admitted(identity: Identity) -> None:
    """Refuse an identity from outside the site's domains, and log why."""
    if reason := _reason_to_refuse(identity):
        logger.warning("Single sign-on refused someone. %s", reason)
        raise forbidden(
            "This site admits only a verified e-mail address of its own organisation. Sign in "
            "with your work account; if this is it, ask the operator to look in the log."
        )


def _reason_to_refuse(identity: Identity) -> str:
    domains = settings.PAIRGORA_OIDC_DOMAINS
    if not domains:  # `check_domains` does not run under another ASGI server
        return _NEEDS_DOMAINS if is_invite_only() else ""
    if domains == [ANY_DOMAIN]:
        return ""
    if identity.doubt:
        return identity.doubt
    mailbox, _, domain = identity.email.rpartition("@")
    if not mailbox or domain not in domains:
        return f"The address's domain {domain!r} is not in PAIRGORA_OIDC_DOMAINS."
    if identity.workspace and identity.workspace not in domains:
        return f"The Google Workspace {identity.workspace!r} is not in PAIRGORA_OIDC_DOMAINS."
    return ""


def check_domains(**_: object) -> list[checks.CheckMessage]:
    """Stop a closed site from starting before it says whom single sign-on admits."""
    domains = settings.PAIRGORA_OIDC_DOMAINS
    if settings.PAIRGORA_OIDC_ISSUER and is_invite_only() and not domains:
        return [checks.Error(_NEEDS_DOMAINS, id="community.E102")]
    if domains != [ANY_DOMAIN] and any(ANY_DOMAIN in domain for domain in domains):
        message = "PAIRGORA_OIDC_DOMAINS takes whole domains, such as example.org, or * alone."
        return [checks.Error(message, id="community.E103")]
    return []
