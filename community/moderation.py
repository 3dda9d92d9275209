"""Reports, and the acts of staff. Each act is logged with its reason, or does not happen."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Model
from django.utils import timezone

from cards.access import get_card
from cards.changes import log_changes
from cards.models import Card
from community.models import Entry, ModerationAct, Report
from core.db import writing
from core.errors import conflict
from core.inputs import Input, parse
from core.ratelimit import DAY, Rate, spend
from core.secrets import mask_secrets
from pairs.accounts import require_active
from pairs.inputs import Note
from pairs.models import Pair
from reactions import standing
from reactions.circles import Source, standing_row
from reactions.models import LedgerRow, Reaction, ReactionType
from reactions.verdicts import cards_with_reports, refresh_cards, revoke_rows

Content = Card | Reaction | Entry
Revocation = LedgerRow.Revocation

REPORTS = Rate(20, DAY, "reports a day")


class _Reasoned(Input):
    reason: Note


def _clean_reason(reason: str) -> str:
    return mask_secrets(parse(_Reasoned, {"reason": reason}).reason)


def report_card(reporter: Pair, card_id: UUID, reason: str) -> Report:
    """Any signed-in human may. A second report of the same Card replaces the open one."""
    require_active(reporter)
    changes = {"reason": _clean_reason(reason)}
    with writing():
        card = get_card(None, card_id)
        spend(REPORTS, reporter.id)
        open_reports = Report.objects.filter(closed_at=None)
        return open_reports.update_or_create(card=card, reporter=reporter, defaults=changes)[0]


@contextmanager
def logged(staff: User | None, act: str, subject: Model, reason: str) -> Iterator[None]:
    reason = _clean_reason(reason)
    with writing():
        yield
        ModerationAct.objects.create(
            staff=staff,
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
        refresh_cards([content.id])
    elif isinstance(content, Reaction):
        refresh_cards([content.card_id])


def hide(staff: User | None, content: Content, reason: str) -> None:
    """Hide content from everyone. Endorsements that rest on it are revoked."""
    with logged(staff, "hide", content, reason):
        if isinstance(content, Card):
            refresh_cards(revoke_rows(content.evidence_for.all(), Revocation.WITHDRAWN))
            content.reports.filter(closed_at=None).update(closed_at=timezone.now())
        elif isinstance(content, Reaction):
            revoke_rows(content.ledger.all(), Revocation.WITHDRAWN)
        _change(content, hidden_at=timezone.now())


def unhide(staff: User | None, content: Content, reason: str) -> None:
    with logged(staff, "unhide", content, reason):
        _change(content, hidden_at=None)


def clear_flag(staff: User | None, content: Content, reason: str) -> None:
    with logged(staff, "clear flag", content, reason):
        _change(content, flagged=False)


def close_report(staff: User | None, report: Report, reason: str) -> None:
    with logged(staff, "close report", report, reason):
        Report.objects.filter(id=report.id, closed_at=None).update(closed_at=timezone.now())


def dismiss_dispute(staff: User | None, card: Card, reason: str) -> None:
    """The counterexamples stay readable, but their pairs cannot dispute this Card again."""
    with logged(staff, "dismiss dispute", card, reason):
        rows = card.ledger.filter(reaction_type=ReactionType.COUNTEREXAMPLE)
        if not (touched := revoke_rows(rows, Revocation.DISMISSED)):
            raise conflict("No counterexample counts against this Card.")
        refresh_cards(touched)


def suspend(staff: User | None, pair: Pair, reason: str) -> None:
    """Stop a pair from acting, take its content off the trail, and revoke its endorsements."""
    with logged(staff, "suspend", pair, reason):
        pair.suspended_at = timezone.now()
        _save_suspension(pair, revoke_rows(pair.ledger.all(), Revocation.STANDING))


def reinstate(staff: User | None, pair: Pair, reason: str) -> None:
    """Its content returns. Its endorsements count again only once they are sent again."""
    with logged(staff, "reinstate", pair, reason):
        pair.suspended_at = None
        _save_suspension(pair, set())


def _save_suspension(pair: Pair, touched: set[UUID]) -> None:
    pair.save(update_fields=["suspended_at"])
    log_changes(pair.cards.values_list("id", flat=True))
    refresh_cards(touched | cards_with_reports(pair.reactions.all()))


def grant_standing(staff: User | None, pair: Pair, reason: str) -> None:
    with logged(staff, "grant standing", pair, reason):
        standing.grant_standing(pair)


def split_circle(staff: User | None, pair: Pair, reason: str) -> None:
    """Split a pair, with all whom it brought in, off into a circle of its own."""
    with logged(staff, "split circle", pair, reason):
        row = standing_row(pair.id)
        if row is None or row.source not in (Source.VOUCHED, Source.EARNED):
            raise conflict("This pair is not inside another pair's circle.")
        standing.grant_standing(pair)


def revoke_standing(staff: User | None, pair: Pair, reason: str) -> int:
    """Returns how many pairs lost their standing."""
    with logged(staff, "revoke standing", pair, reason):
        return standing.revoke_standing(pair)
