"""Turning candidates into proposals or, through the judge, into reveals. Oldest first."""

from datetime import datetime, timedelta
from typing import TYPE_CHECKING

from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from core.db import MATCHING_LOCK, writing
from core.injection import has_prompt_injection
from matching import policy
from matching.mailboxes import has_quota, next_day, spend_quota
from matching.matches import propose, reveal
from matching.models import Lease, Match
from matching.moderation import is_frozen
from matching.progress import JobName
from matching.worker.leases import Leases, record_health

if TYPE_CHECKING:
    from matching.worker.judge import Answer

BATCH = 4
LEASE_MARGIN = timedelta(seconds=5)
FIRST_RETRY = timedelta(seconds=5)
LONGEST_WAIT = timedelta(minutes=15)


def introduce_next(leases: Leases) -> bool:
    """Deal with the next few candidates, and say whether there were any for this worker."""
    if not _due().exists():
        return False
    if policy.current_mode() == "proposals":
        _sort_out()
        return True
    timeout = timedelta(seconds=settings.PAIRGORA_JUDGE_TIMEOUT)
    if not leases.hold(JobName.INTRODUCE, timeout + LEASE_MARGIN):
        return False
    try:
        if match := _sort_out():
            _ask_judge(match)
    finally:
        leases.release(JobName.INTRODUCE)
    return True


def _due() -> QuerySet[Match]:
    return Match.objects.filter(state=Match.State.CANDIDATE, due_at__lte=timezone.now())


def _sort_out() -> Match | None:
    """Postpone or propose the next candidates, up to the first that is for the judge."""
    with writing(MATCHING_LOCK):
        resting = Lease.objects.filter(
            job=JobName.INTRODUCE, resting_until__gt=timezone.now()
        ).first()
        # No select_related: each must see the quota that those before it have spent.
        for match in _due().order_by("pk")[:BATCH]:
            if _postpone_if_blocked(match):
                continue
            if not _is_for_judge(match):
                _spend_quotas(match)
                propose(match)
            elif resting:
                Match.objects.filter(pk=match.pk).update(due_at=resting.resting_until)
            else:
                return match
    return None


def _is_for_judge(match: Match) -> bool:
    """Whether the judge may read this couple.

    It may not if a need was published before the site had a judge, or if the couple has had a
    proposal.
    """
    both_told = match.first.for_judge and match.second.for_judge
    undecided = match.bad_answers < policy.BAD_ANSWERS and not match.sides.exists()
    return policy.current_mode() == "judge" and both_told and undecided


def _ask_judge(asked: Match) -> None:
    """Ask the judge about one couple.

    Questions go one at a time, so that none uses up its time-out waiting behind another.
    """
    from matching.worker.judge import ask_judge  # httpx loads only where there is a judge

    answer = ask_judge(asked.first, asked.second)
    with writing(MATCHING_LOCK):
        match = Match.objects.filter(pk=asked.pk, state=Match.State.CANDIDATE).first()
        if match and _texts(match) == _texts(asked):
            _follow(match, answer)
        if answer.rest:
            until = timezone.now() + answer.rest
            Lease.objects.filter(job=JobName.INTRODUCE).update(resting_until=until)
        # A couple that goes on to a proposal waits for the judge no more.
        gave_up = answer.is_bad and asked.bad_answers + 1 >= policy.BAD_ANSWERS
        record_health(JobName.INTRODUCE, working=answer.verdict is not None or gave_up)


def _follow(match: Match, answer: "Answer") -> None:
    verdict = answer.verdict
    if verdict is None:
        wait = min(FIRST_RETRY * 2 ** min(match.failures, 10), LONGEST_WAIT)
        match.failures += 1
        match.bad_answers += answer.is_bad
        if match.bad_answers < policy.BAD_ANSWERS:
            match.due_at = timezone.now() + wait
        match.save()
    elif not verdict.is_yes:
        match.state = Match.State.DROPPED
        match.save()
    elif not _postpone_if_blocked(match):
        _spend_quotas(match)
        match.confidence = verdict.confidence
        if has_prompt_injection(_texts(match)):
            propose(match)  # the yes may have been dictated, so the two humans decide
        else:
            reveal(match, verdict.why)


def _texts(match: Match) -> list[str]:
    return [match.first.i_seek, match.first.i_offer, match.second.i_seek, match.second.i_offer]


def _spend_quotas(match: Match) -> None:
    for need in (match.first, match.second):
        spend_quota(need.mailbox, "introductions")


def _postpone_if_blocked(match: Match) -> bool:
    until = _blocked_until(match)
    if until:
        match.due_at = until
        match.save(update_fields=["due_at"])
    return until is not None


def _blocked_until(match: Match) -> datetime | None:
    now, needs = timezone.now(), (match.first, match.second)
    if not all(has_quota(need.mailbox, "introductions") for need in needs):
        return next_day()
    if any(need.expires_at <= now or is_frozen(need.identity) for need in needs):
        return now + LONGEST_WAIT
    return None
