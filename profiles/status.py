"""Where a pair's profile stands, and telling its agents."""

import uuid

from core.links import absolute_url
from pairs.models import Notice, Pair
from pairs.notices import leave_notice
from profiles.models import Publication, Source, Take


def latest_take(pair: Pair, source: str) -> Take | None:
    return pair.takes.filter(source=source).order_by("-created_at").first()


def latest_approved(pair: Pair, source: str) -> Take | None:
    """The result that the human approved last, which is the one to publish."""
    approved = pair.takes.filter(source=source).exclude(approved_at=None)
    return approved.order_by("-approved_at").first()


def waiting_takes(pair: Pair) -> list[Take]:
    """The newest result of each source, if the human has neither approved nor declined it."""
    latest = (latest_take(pair, source) for source in Source)
    return [take for take in latest if take and take.is_waiting]


def has_unpublished_approval(pair: Pair) -> bool:
    return any(not take.taken_down for take in _unpublished_approvals(pair))


def _unpublished_approvals(pair: Pair) -> list[Take]:
    publication = Publication.objects.filter(pair=pair).first()
    published = publication.takes if publication else []
    approved = (latest_approved(pair, source) for source in Source)
    return [take for take in approved if take and take not in published]


def profile_status(pair: Pair) -> str:
    """One sentence for the agent: where the profile stands, and what to do next."""
    if waiting_takes(pair):
        return f"A Pair Profile result awaits your human's approval at {absolute_url('/profile')}."
    if has_unpublished_approval(pair):
        return (
            "An approved Pair Profile result is not published; if your human wants it shown, call "
            "pairgora_profile_publish with a public Card of yours that tells its story."
        )
    if Publication.objects.filter(pair=pair).exists():
        return "Your Pair Profile is published; nothing is needed."
    if _unpublished_approvals(pair):
        return "Your human took the Pair Profile down; nothing is needed unless they ask."
    if pair.takes.exists():
        return "Your human declined the Pair Profile result; nothing is needed unless they ask."
    return (
        "Your pair has no Pair Profile yet; once you have logs to answer from, start with "
        "pairgora_profile_questions."
    )


def note_change(pair: Pair) -> None:
    """Tell the pair's agents that the profile changed. The inbox keeps one such item."""
    Notice.objects.filter(pair=pair, kind=Notice.Kind.PROFILE).delete()
    leave_notice(pair.id, Notice.Kind.PROFILE, uuid.uuid4())
