"""Verifying a contact address, claiming or recovering its account, and revoking tokens."""

from django.db.models import Q
from django.utils import timezone

from core.db import MATCHING_LOCK, writing
from matching import codes
from matching.identities import Caller, create_anonymous_identity
from matching.inputs import AddressInput, CodeInput, RevokeInput
from matching.mailboxes import address_digest, mailbox_digest
from matching.models import Code, Contact, Identity, Mailbox, Match, Need
from matching.replies import Claimed, CodeSent, Revoked, Verified
from pairgora_common.errors import Refusal, conflict, invalid
from pairgora_common.tokens import MATCHING_PREFIX, digest_of, new_token


class UnverifiedAddress(Refusal):
    """The refusal of an address that needs a code. It carries a new caller's token."""

    def __init__(self, new_token: str | None, mail: str = codes.SENT) -> None:
        message = (
            f"Nothing was published, because the address is not verified yet. {mail} Ask "
            "your human for the code, confirm it with the same token, and publish again."
        )
        super().__init__(409, "needs_email_verification", message)
        self.new_token = new_token


def require_verified(caller: Caller, address: str) -> None:
    """Pass if the caller has verified the address; otherwise mail a code and refuse."""
    if caller.identity is None:
        identity, token = create_anonymous_identity()
        try:
            codes.send_code(Caller(identity, caller.ip_address), address, Code.Purpose.CONTACT)
        except Refusal:
            identity.delete()
            raise
        raise UnverifiedAddress(token)
    if not caller.identity.contacts.filter(address_digest=address_digest(address)).exists():
        # A repeated publish must not void the code that the human is about to read out.
        if not codes.has_usable_code(caller, address, Code.Purpose.CONTACT):
            codes.send_code(caller, address, Code.Purpose.CONTACT)
        raise UnverifiedAddress(None, codes.describe_mail(caller, address, Code.Purpose.CONTACT))


def send_contact_code(caller: Caller, given: AddressInput) -> CodeSent:
    caller.require_identity()
    codes.send_code(caller, given.email, Code.Purpose.CONTACT)
    return {"ok": True, "message": codes.SENT}


def verify_contact(caller: Caller, given: CodeInput) -> Verified:
    with writing(MATCHING_LOCK):
        identity = caller.refreshed().require_identity()
        refusal = codes.try_code(caller, given.email, Code.Purpose.CONTACT, given.code)
        if refusal is None:
            _add_contact(identity, given.email)
    if refusal:
        raise refusal
    message = "The address is verified; publish the need again."
    return {"ok": True, "verified": True, "email": given.email, "message": message}


def send_account_code(caller: Caller, given: AddressInput) -> CodeSent:
    _refuse_second_account(caller, given.email)
    codes.send_code(caller, given.email, Code.Purpose.ACCOUNT)
    return {"ok": True, "message": codes.SENT}


def claim_account(caller: Caller, given: CodeInput) -> Claimed:
    """Make the caller the account of an address, or join it to the one that the address has."""
    with writing(MATCHING_LOCK):
        current = caller.refreshed()
        _refuse_second_account(current, given.email)
        refusal = codes.try_code(caller, given.email, Code.Purpose.ACCOUNT, given.code)
        if refusal is None:
            return _claim(current.identity, given.email)
    raise refusal


def _refuse_second_account(caller: Caller, address: str) -> None:
    if caller.identity and caller.identity.account_digest not in (None, address_digest(address)):
        message = "This token is the account of another address; use a new token for this one."
        raise conflict(message, "email")


def _claim(identity: Identity | None, address: str) -> Claimed:
    token, digest = None, address_digest(address)
    if identity is None:
        identity, token = create_anonymous_identity()
    account = Identity.objects.filter(account_digest=digest).first() or identity

    # The caller brings all it has. A lost token that was never claimed gives up only the needs of
    # this address, and gains nothing.
    unclaimed = Identity.objects.filter(account_digest=None)
    lost = unclaimed.filter(contacts__address_digest=digest)
    brought = Need.objects.filter(identity__in=unclaimed.filter(pk=identity.pk))
    found = Need.objects.filter(identity__in=lost.exclude(pk=account.pk), address_digest=digest)
    merged = brought.update(identity=account) + found.update(identity=account)
    if account != identity:
        known = account.contacts.values("address_digest")
        identity.contacts.filter(address_digest__in=known).delete()
        identity.contacts.update(identity=account)
        Identity.objects.filter(pk=identity.pk).update(merged_into=account, discard_at=None)
    Identity.objects.filter(pk=account.pk).update(account_digest=digest)
    _add_contact(account, address)
    Match.objects.filter(first__identity=account, second__identity=account).exclude(
        state=Match.State.REVEALED
    ).delete()

    reply: Claimed = {
        "ok": True,
        "identity_id": str(account.pk),
        "email": address,
        "merged_needs_count": merged,
        "total_needs": account.needs.count(),
    }
    if token:
        reply["anonymous_token"] = token
    return reply


def revoke_tokens(caller: Caller, given: RevokeInput) -> Revoked:
    """End every token and OAuth connection that reaches the caller's needs, and give a new token.

    For an account, that takes in all that verified its address, or they could publish with it.
    """
    token = new_token(MATCHING_PREFIX)
    with writing(MATCHING_LOCK):
        identity = caller.refreshed().require_identity()
        if given.email and identity.account_digest != address_digest(given.email):
            message = "This token is not the account of that address; claim it by a code first."
            raise invalid("email", message)
        holders = {identity.pk}
        if identity.account_digest:
            contacts = Contact.objects.filter(address_digest=identity.account_digest)
            holders.update(contacts.values_list("identity", flat=True))
        ended = Identity.objects.filter(Q(pk__in=holders) | Q(merged_into__in=holders))
        ended.update(token_digest=None, revoked_at=timezone.now())
        Identity.objects.filter(pk=identity.pk).update(token_digest=digest_of(token))
    message = (
        "All earlier tokens and OAuth connections are revoked, the one of this call too. The needs "
        "and matches stay; reach them with the new token, or recover them by a mailed code."
    )
    return {"ok": True, "anonymous_token": token, "message": message}


def _add_contact(identity: Identity, address: str) -> None:
    mailbox, _ = Mailbox.objects.get_or_create(digest=mailbox_digest(address))
    Contact.objects.get_or_create(
        identity=identity, address_digest=address_digest(address), defaults={"mailbox": mailbox}
    )
    Identity.objects.filter(pk=identity.pk).update(discard_at=None)
