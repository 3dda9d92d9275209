"""What waits for staff. The admin lists it, and mail tells them of it."""

from dataclasses import dataclass
from typing import Any, cast

from django.apps import apps
from django.conf import settings
from django.db.models import Exists, Model, OuterRef, Q
from django.urls import reverse

from cards.models import Card, Visibility
from community.circle_usage import circles_running_out
from community.models import Entry, Report
from core.links import QUEUE, admin_list_url
from reactions.models import LedgerRow, Reaction, ReactionType

OPEN_REPORT = Q(closed_at=None)
FLAGGED = Q(flagged=True, hidden_at=None)
DISPUTED = Q(disputed=True, hidden_at=None, retracted_at=None)
_UNSEEN = LedgerRow.objects.filter(
    card=OuterRef("pk"), reaction_type=ReactionType.COUNTEREXAMPLE, revoked_at=None, upheld_at=None
)
# An upheld dispute comes back only with a further counterexample.
UNDECIDED_DISPUTE = DISPUTED & Q(Exists(_UNSEEN))


@dataclass(frozen=True)
class Queue:
    label: str
    size: int
    url: str  # a path in the admin


def staff_queues() -> list[Queue]:
    public = Visibility.PUBLIC
    return [
        _queue("Open reports", Report, "open", OPEN_REPORT),
        _queue("Flagged Cards", Card, "flagged", FLAGGED & Q(visibility=public)),
        _queue("Flagged reactions", Reaction, "flagged", FLAGGED & Q(card__visibility=public)),
        _queue("Flagged trail entries", Entry, "flagged", FLAGGED),
        _queue("Disputed Cards", Card, "disputed", UNDECIDED_DISPUTE),
        Queue("Circles out of allowance", circles_running_out(), reverse("admin:circles")),
        *_matching_queue("Open matching reports", "Report", "open"),
        *_matching_queue("Frozen matching mailboxes", "Mailbox", "frozen"),
    ]


def _queue(label: str, model: type[Model], name: str, condition: Q) -> Queue:
    size = model._default_manager.filter(condition).count()
    return Queue(label, size, admin_list_url(model, **{QUEUE: name}))


def _matching_queue(label: str, model_name: str, name: str) -> list[Queue]:
    """One of matching's queues, found by name because the community does not import matching."""
    if not settings.PAIRGORA_MATCHING or settings.PAIRGORA_PRIVATE:
        return []
    model = apps.get_model("matching", model_name)
    condition = cast(Any, model).QUEUES[name]
    return [_queue(label, model, name, condition)]
