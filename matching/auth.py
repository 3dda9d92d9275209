"""Admitting a caller of matching, and wording a refusal in its error form."""

from core.ratelimit import MINUTE, Rate, spend
from matching.accounts import UnverifiedAddress
from matching.identities import Caller
from matching.replies import Failure, FailureDetails
from pairgora_common.errors import Refusal

_UNVERIFIED_CALLS = Rate(60, MINUTE, "matching calls a minute without a verified address")
_CALLS = Rate(120, MINUTE, "matching calls a minute")


def admit(caller: Caller, *, needs_token: bool) -> None:
    """Count the call against its rate limit, and require a token if the route needs one.

    Tokens are free, so one that has verified no address shares its network's limit.
    """
    if caller.identity and caller.identity.contacts.exists():
        spend(_CALLS, caller.identity.pk)
    else:
        spend(_UNVERIFIED_CALLS, caller.network)
    if needs_token:
        caller.require_identity()


def failure_of(refusal: Refusal) -> Failure:
    failure = Failure(ok=False, error_code=refusal.code.upper(), message=refusal.message)
    details = FailureDetails()
    if refusal.field:
        details["field"] = refusal.field
    if refusal.retry_after:
        details["retry_after"] = refusal.retry_after
    if isinstance(refusal, UnverifiedAddress) and refusal.new_token:
        details["anonymous_token"] = refusal.new_token
    if details:
        failure["details"] = details
    return failure
