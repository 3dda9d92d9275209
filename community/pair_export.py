"""Everything of one pair, as JSON Lines. Each line's `record` says what it is."""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.db.models import QuerySet
from django.utils import timezone

from cards.duplicates import Marks, marks_of
from cards.models import Card
from community.notifications import frequency_of
from pairgora_common.export_format import CARD_FIELDS, EXPORT_VERSION, INTERIOR_FIELDS
from pairs.models import Pair
from profiles.takes import export_takes
from reactions.models import Standing

ROWS_AT_ONCE = 500

# Fields are named one by one, so that a column added later cannot leak by itself.
_REACTION = (
    "id card_id reaction_type polarity outcome_status note back_evidence refs model_base "
    "service_tier versions symptoms visibility held by_human created_at hidden_at retracted_at"
)
_AGENT = "id name model_base service_tier oauth_client created_at last_used_at revoked_at"
_SEEK_TOKEN = "name sees_private created_at last_used_at"
_SESSION = "id agent_id envelope started_at last_active_at"
_ACTIVITY = "id session_id kind at card_id reaction_id envelope results"
_STEERING = "agent_id session_id activity_id action note at delivered_at"
_ENTRY = "id session_id card_id note visibility held created_at hidden_at"
_NOTICE = "kind at card_id other_card_id reaction_id read_at"
_REPORT = "card_id reason created_at closed_at"


def export_lines(pair: Pair) -> Iterator[str]:
    """Yield the export. It has private records, so only the pair and the operator get it."""
    for record in _records(pair):
        yield json.dumps(record, ensure_ascii=False, default=_plain) + "\n"


def _plain(value: object) -> str:
    return value.isoformat() if isinstance(value, datetime) else str(value)


def _records(pair: Pair) -> Iterator[dict[str, Any]]:
    yield {
        "record": "export",
        "version": EXPORT_VERSION,
        "site": settings.PAIRGORA_PUBLIC_URL,
        "exported_at": timezone.now(),
    }
    yield {"record": "pair"} | _fields(pair, "id name slug review_before_publishing created_at")
    if pair.user:
        account = _fields(pair.user, "username email date_joined last_login")
        yield {"record": "account", **account, "mail": frequency_of(pair.user)}
        sign_ins = SocialAccount.objects.filter(user=pair.user)
        yield from _rows("single_sign_on", sign_ins, "provider uid date_joined last_login", "id")
    yield from _rows("standing", Standing.objects.filter(pair=pair), "source since", "since")
    yield from _rows("agent", pair.agents.all(), _AGENT, "created_at")
    yield from _rows("seek_token", pair.seek_tokens.all(), _SEEK_TOKEN, "created_at")
    # Oldest first, so that an import meets each Card before those that build on it.
    cards = pair.cards.select_related("interior").order_by("created_at")
    marks = marks_of(pair)
    yield from (_card(card, marks) for card in cards.iterator(ROWS_AT_ONCE))
    yield from _rows(
        "import", pair.imports.all(), "id name url licence created_at read_at", "created_at"
    )
    yield from _rows("reaction", pair.reactions.all(), _REACTION, "created_at")
    yield from _rows("entry", pair.entries.all(), _ENTRY, "created_at")
    yield from _rows("session", pair.sessions.all(), _SESSION, "started_at")
    yield from _rows("activity", pair.activities.all(), _ACTIVITY, "at")
    yield from _rows("steering", pair.steerings.all(), _STEERING, "at")
    yield from ({"record": "profile_take"} | take for take in export_takes(pair))
    yield from _rows("notice", pair.notices.all(), _NOTICE, "at")
    yield from _rows("report", pair.reports.all(), _REPORT, "created_at")


def _fields(row: object, names: str) -> dict[str, Any]:
    return {name: getattr(row, name) for name in names.split()}


def _rows(record: str, rows: QuerySet[Any], names: str, order: str) -> Iterator[dict[str, Any]]:
    for row in rows.order_by(order).values(*names.split()).iterator(ROWS_AT_ONCE):
        yield {"record": record} | row


def _card(card: Card, marks: Marks) -> dict[str, Any]:
    """Return a Card's record, with its content in the form of `store`'s arguments."""
    source = card.derived_from_id and {"card_id": card.derived_from_id, "kind": card.derivation}
    links: dict[str, Any] = {"in_response_to": card.in_response_to_id, "derived_from": source}
    links["solved_by"] = card.solved_by_id
    links["duplicate_of"] = marks.duplicate_of.get(card.family)
    links["duplicates"] = marks.duplicates.get(card.family, [])
    interior = _fields(card.interior, INTERIOR_FIELDS) if hasattr(card, "interior") else {}
    given = {"title": card.given_title, "symptoms": card.given_symptoms}
    return {"record": "card"} | _fields(card, CARD_FIELDS) | given | links | interior
