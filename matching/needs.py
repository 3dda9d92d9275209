"""Publishing, editing and closing needs."""

from uuid import UUID

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from core.db import MATCHING_LOCK, scrub_after_commit, writing
from matching import policy
from matching.accounts import require_verified
from matching.identities import Caller
from matching.inputs import Changes, EditInput, NeedInput, PublishInput, TokenInput
from matching.mailboxes import address_digest, mailbox_digest, spend_quota
from matching.models import Entry, Identity, Mailbox, Match, Need, Side
from matching.moderation import describe_freeze, refuse_frozen
from matching.progress import JobName, service_reply, wake
from matching.replies import NeedList, NeedStatus, Preview, Published
from matching.tags import set_tags
from pairgora_common.errors import Refusal, conflict, invalid, not_found
from pairgora_common.secrets.checks import refuse_secrets
from pairgora_common.text import one_line, shorten

PREVIEW_LENGTH = 120
MAX_LISTED = 200
_WRITTEN = {"i_seek", "i_offer", "teaser", "safe_tags"}
_COUNTED = Q(sides__status__in=[Side.Status.NOTIFIED, Side.Status.VIEWED])


def publish_need(caller: Caller, given: PublishInput) -> Published:
    """Queue a need for matching. A retry of the same need gives the first one back."""
    refuse_secrets(given.model_dump(include=_WRITTEN))
    address, now = given.contact.email, timezone.now()
    need = Need(
        email=address,
        address_digest=address_digest(address),
        i_seek=given.i_seek,
        i_offer=given.i_offer,
        teaser=given.teaser,
        for_judge=policy.current_mode() == "judge",
        expires_at=now + policy.NEED_LIFE,
    )
    set_tags(need, given.safe_tags)
    require_verified(caller, address)
    with writing(MATCHING_LOCK):
        need.identity = caller.refreshed().require_identity()
        need.mailbox = Mailbox.objects.get(digest=mailbox_digest(address))
        refuse_frozen(need.identity)
        need = _add(need)
    message = (
        f"The need is published for {policy.NEED_LIFE.days} days. {policy.describe_mode()} Show "
        "your human the tags, which others see, and poll for matches later."
    )
    return {
        **service_reply(message),
        "need_id": str(need.pk),
        "status": "active",
        "expires_at": need.expires_at.isoformat(),
        "distilled_preview": _preview(need),
    }


def _add(need: Need) -> Need:
    active = list(need.mailbox.needs.filter(state=Need.State.ACTIVE))
    active = [other for other in active if other.expires_at > timezone.now()]
    for other in active:
        same_owner = (other.identity_id, other.email) == (need.identity_id, need.email)
        if same_owner and _preview(other) == _preview(need):
            return other
    if len(active) >= policy.MAX_ACTIVE_NEEDS:
        message = f"This address has its {policy.MAX_ACTIVE_NEEDS} active needs; close one first."
        raise Refusal(429, "too_many_needs", message)
    spend_quota(need.mailbox, "publications")
    need.save(force_insert=True)
    _queue(need)
    return need


def list_needs(caller: Caller, given: TokenInput) -> NeedList:
    """The caller's needs: the active ones first, and newest first."""
    needs = _own_needs(caller.require_identity()).annotate(total=Count("sides", filter=_COUNTED))
    return {
        "ok": True,
        "needs": [
            {
                "need_id": str(need.pk),
                "i_seek_preview": shorten(one_line(need.i_seek), PREVIEW_LENGTH),
                "state": need.state,
                "ttl_expires_at": need.expires_at.isoformat(),
                "created_at": need.created_at.isoformat(),
                "safe_tags": need.safe_tags,
                "total_matches": need.total,
            }
            for need in needs.order_by("state", "-created_at")[:MAX_LISTED]
        ],
    }


def show_need(caller: Caller, given: NeedInput) -> NeedStatus:
    need = find_need(caller, given.need_id)
    return _status(need, f"The need is {need.state}. {describe_freeze(need.identity)}".strip())


def edit_need(caller: Caller, given: EditInput) -> NeedStatus:
    """Change a need and void both sides' pending acceptances. A new text is matched afresh."""
    if not given.model_fields_set & {*_WRITTEN, "remove_teaser"}:
        raise invalid("i_seek", "Send at least one of `i_seek`, `i_offer`, `safe_tags`, `teaser`.")
    refuse_secrets(given.model_dump(include=_WRITTEN))
    with writing(MATCHING_LOCK):
        need = find_need(caller, given.need_id)
        refuse_frozen(need.identity)
        if need.state == Need.State.CLOSED:
            raise conflict("The need is closed; publish a new one.", "need_id")
        before = _preview(need)
        _apply(given, need)
        if _preview(need) == before:
            return _status(need, "The need already reads like that.")
        spend_quota(need.mailbox, "edits")
        need.updated_at = timezone.now()
        need.save()
        Side.objects.filter(Q(need=need) | Q(other=need), status=Side.Status.ACCEPTED).update(
            status=Side.Status.PROPOSED
        )
        if (need.i_seek, need.i_offer) != (before["i_seek"], before["i_offer"]):
            _queue(need)
    return _status(need, "The need is changed. Its open proposals must be accepted again.")


def _apply(changes: Changes, need: Need) -> None:
    need.i_seek = changes.i_seek or need.i_seek
    need.i_offer = changes.i_offer or need.i_offer
    need.teaser = changes.teaser or ("" if changes.remove_teaser else need.teaser)
    set_tags(need, changes.safe_tags)


def close_need(caller: Caller, given: NeedInput) -> NeedStatus:
    with writing(MATCHING_LOCK):
        need = find_need(caller, given.need_id)
        if need.state == Need.State.ACTIVE:
            _erase(need)
            scrub_after_commit()
    return _status(need, "The need is closed and its text erased. Its matches stay as they were.")


def expire_needs(needs: QuerySet[Need], at_most: int = 100) -> int:
    """Close those of the needs that have run out, and say how many."""
    due = needs.filter(state=Need.State.ACTIVE, expires_at__lte=timezone.now())
    if not due.exists():
        return 0
    with writing(MATCHING_LOCK):
        expired = list(due[:at_most])
        for need in expired:
            _erase(need)
        scrub_after_commit()
    return len(expired)


def find_need(caller: Caller, need_id: UUID) -> Need:
    """Return one of the caller's own needs. Anyone else's looks like a missing one."""
    need = _own_needs(caller.require_identity()).filter(pk=need_id).first()
    if need is None:
        raise not_found("need", "need_id")
    return need


def _own_needs(identity: Identity) -> QuerySet[Need]:
    expire_needs(identity.needs.all())
    return identity.needs.all()


def _queue(need: Need) -> None:
    Entry.objects.filter(need=need).delete()
    Entry.objects.create(need=need)
    wake(JobName.MATCH)


def _erase(need: Need) -> None:
    Entry.objects.filter(need=need).delete()
    Match.objects.filter(Q(first=need) | Q(second=need)).exclude(
        state=Match.State.REVEALED
    ).delete()
    need.state, need.updated_at = Need.State.CLOSED, timezone.now()
    need.i_seek = need.i_offer = need.teaser = need.email = ""
    need.safe_tags = []
    if not need.sides.exists():
        need.discard_at = need.updated_at + policy.CLOSED_NEED_LIFE
    need.save()


def _preview(need: Need) -> Preview:
    return {
        "i_seek": need.i_seek,
        "i_offer": need.i_offer,
        "teaser": need.teaser,
        "safe_tags": need.safe_tags,
        "safe_tags_source": need.safe_tags_source,
    }


def _status(need: Need, message: str) -> NeedStatus:
    remaining = (need.expires_at - timezone.now()).total_seconds()
    return {
        **service_reply(message),
        "need_id": str(need.pk),
        "state": need.state,
        "remaining_ttl_seconds": max(0, int(remaining)) if need.state == Need.State.ACTIVE else 0,
        "total_matches": Need.objects.filter(_COUNTED, pk=need.pk).count(),
        "updated_at": need.updated_at.isoformat(),
        **_preview(need),
    }
