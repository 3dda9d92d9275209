"""Reports, and the acts of staff. Each act is logged with its reason, or does not happen."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Model, QuerySet
from django.utils import timezone

from cards.access import get_card
from cards.changes import log_changes
from cards.models import Card
from cards.question_routing import queue_question
from cards.versions import settle_versions
from cards.withheld import keyed_hash
from community.models import Entry, HiddenEntry, ModerationAct, Report, Sanction
from community.staff import (
    acting_staff,
    refuse_ending_own_disputes,
    refuse_own_case,
    require_may_suspend,
)
from core.db import writing
from core.ratelimit import DAY, Rate, spend
from pairgora_common.errors import conflict, forbidden
from pairgora_common.inputs import Input, parse
from pairgora_common.secrets.masking import mask_secrets
from pairs.accounts import require_active
from pairs.inputs import NoteText
from pairs.models import Pair
from reactions import standing
from reactions.circles import Source, is_barred, standing_row
from reactions.models import LedgerRow, Reaction, ReactionType
from reactions.recounts import recount
from reactions.verdicts import refresh_cards, revoke_rows
from reactions.withdrawal import withdraw_cards, withdraw_pair, withdraw_reactions

Content = Card | Reaction | Entry
Revocation = LedgerRow.Revocation

REPORTS = Rate(20, DAY, "reports a day")


class _Reasoned(Input):
    reason: NoteText


def _clean_reason(reason: str) -> str:
    return mask_secrets(parse(_Reasoned, {"reason": reason}).reason)


def report_card(reporter: Pair, card_id: UUID, reason: str) -> Report:
    """Report a Card to staff. Each new reason is a report of its own."""
    require_active(reporter)
    reason = _clean_reason(reason)
    with writing():
        card = get_card(None, card_id)
        if same := card.reports.filter(reporter=reporter, reason=reason, closed_at=None).first():
            return same
        spend(REPORTS, reporter.id)
        return Report.objects.create(card=card, reporter=reporter, reason=reason)


@contextmanager
def logged_act(staff: User | None, act: str, subject: Model, reason: str) -> Iterator[None]:
    """Run an act in one transaction, and log it. `staff` is None for the operator."""
    reason = _clean_reason(reason)
    with writing():
        if staff and Pair.objects.filter(user=staff).exclude(suspended_at=None).exists():
            raise forbidden("Your pair is suspended, so you cannot act as staff.")
        with refuse_ending_own_disputes(staff):
            yield
        ModerationAct.objects.create(
            staff=staff,
            staff_name=staff.get_username() if staff else "",
            act=act,
            subject_type=str(subject._meta.model_name),
            subject_id=str(subject.pk),
            reason=reason,
        )


def _change(content: Content, **columns: object) -> None:
    type(content).objects.filter(pk=content.pk).update(**columns)
    content.refresh_from_db()
    if isinstance(content, Card):
        log_changes([content.id])
        settle_versions([content.family])
        refresh_cards([content.id])
    elif isinstance(content, Reaction):
        refresh_cards([content.card_id])


def hide(staff: User | None, content: Content, reason: str) -> None:
    """Hide content from everyone. Endorsements that rest on it are revoked."""
    with logged_act(staff, "hide", content, reason):
        _change(content, hidden_at=timezone.now())
        if isinstance(content, Card):
            withdraw_cards([content.id])
            content.reports.filter(closed_at=None).update(closed_at=timezone.now())
        elif isinstance(content, Reaction):
            if content.pair_id != content.card.pair_id:
                refuse_own_case(staff, content.card.pair)
            withdraw_reactions([content.id])
        else:
            HiddenEntry.objects.create(**_hidden_entry(content.pair, content.content_hash))


def was_hidden(pair: Pair, content_hash: str) -> bool:
    """Whether a new entry repeats one that staff hid, and so must be hidden too."""
    return HiddenEntry.objects.filter(**_hidden_entry(pair, content_hash)).exists()


def _hidden_entry(pair: Pair, content_hash: str) -> dict[str, object]:
    return {"pair": pair, "content_hash": keyed_hash(pair.id, content_hash)}


def unhide(staff: User | None, content: Content, reason: str) -> None:
    """Show hidden content again, and let its pair repeat it."""
    with logged_act(staff, "unhide", content, reason):
        refuse_own_case(staff, content.pair)
        _change(content, hidden_at=None)
        if isinstance(content, Reaction):
            alike = content.pair.reactions.filter(
                card=content.card_id, reaction_type=content.reaction_type
            )
            alike.exclude(retracted_at=None).update(hidden_at=None)
        elif isinstance(content, Entry):
            HiddenEntry.objects.filter(**_hidden_entry(content.pair, content.content_hash)).delete()


def clear_flag(staff: User | None, content: Content, reason: str) -> None:
    with logged_act(staff, "clear flag", content, reason):
        refuse_own_case(staff, content.pair)
        _change(content, flagged=False)
        if isinstance(content, Card) and content.is_public and not content.quiet:
            queue_question(Card.objects.get(id=content.id))  # while flagged, it asked nobody


def close_report(staff: User | None, report: Report, reason: str) -> None:
    with logged_act(staff, "close report", report, reason):
        refuse_own_case(staff, report.card.pair)
        Report.objects.filter(id=report.id, closed_at=None).update(closed_at=timezone.now())


def dismiss_dispute(staff: User | None, card: Card, reason: str) -> None:
    """End a dispute. Its counterexamples stay readable, but their pairs cannot renew it."""
    with logged_act(staff, "dismiss dispute", card, reason):
        refuse_own_case(staff, card.pair)
        refresh_cards(revoke_rows(_counterexamples(card), Revocation.DISMISSED))


def uphold_dispute(staff: User | None, card: Card, reason: str) -> None:
    """Keep a Card disputed, and take it off the staff's queue."""
    with logged_act(staff, "uphold dispute", card, reason):
        _counterexamples(card).update(upheld_at=timezone.now())


def _counterexamples(card: Card) -> QuerySet[LedgerRow]:
    rows = card.ledger.filter(reaction_type=ReactionType.COUNTEREXAMPLE, revoked_at=None)
    if not rows.exists():
        raise conflict("No counterexample counts against this Card.")
    return rows


def suspend(staff: User | None, pair: Pair, reason: str) -> None:
    """Stop a pair from acting, take its content off the trail, and revoke its endorsements."""
    with logged_act(staff, "suspend", pair, reason):
        require_may_suspend(staff, pair)
        _set_suspension(pair, timezone.now())
        withdraw_pair(pair, Revocation.STANDING)


def reinstate(staff: User | None, pair: Pair, reason: str) -> None:
    """End a suspension. The pair's endorsements count again only once they are sent again.

    If the account was deleted meanwhile, its human may make a new one.
    """
    with logged_act(staff, "reinstate", pair, reason):
        if not Sanction.objects.filter(pair=pair, suspended=True).update(suspended=False):
            _set_suspension(pair, None)


def _set_suspension(pair: Pair, since: datetime | None) -> None:
    if not Pair.objects.filter(id=pair.id, deleted_at=None).update(suspended_at=since):
        raise conflict("This pair is deleted.")
    pair.suspended_at = since
    recount([pair.id], own_cards=True)


def grant_standing(staff: User | None, pair: Pair, reason: str) -> None:
    with logged_act(staff, "grant standing", pair, reason):
        if is_barred(pair.id):
            refuse_own_case(staff, pair)
        standing.grant_standing(pair)


def split_circle(staff: User | None, pair: Pair, reason: str) -> None:
    """Split a pair, with all whom it brought in, off into a circle of its own."""
    with logged_act(staff, "split circle", pair, reason):
        row = standing_row(pair.id)
        if row is None or row.source not in (Source.VOUCHED, Source.EARNED):
            raise conflict("This pair is not inside another pair's circle.")
        standing.grant_standing(pair)


def revoke_standing(staff: User | None, pair: Pair, reason: str) -> int:
    """Revoke a pair's standing, and return how many pairs lost theirs with it."""
    with logged_act(staff, "revoke standing", pair, reason):
        return standing.revoke_standing(pair)


def set_role(
    staff: User, user: User, reason: str, *, is_staff: bool, is_superuser: bool = False
) -> None:
    """Change another account's role. Only a superuser may, so one of them always stays."""
    act = "make superuser" if is_superuser else "add to staff" if is_staff else "remove from staff"
    with logged_act(staff, act, user, reason):
        if not acting_staff().filter(id=staff.id, is_superuser=True).exists():
            raise forbidden("Only a superuser appoints staff.")
        if user == staff:
            raise conflict("Another superuser must do that for your own account.")
        user.is_staff, user.is_superuser = is_staff, is_superuser
        user.save(update_fields=["is_staff", "is_superuser"])
