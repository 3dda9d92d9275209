"""`perform` entries: short public notes on a pair's trail."""

from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from cards.access import get_card, visible_to
from cards.inputs import CardId
from community.models import Entry
from community.moderation import was_hidden
from core.db import writing
from core.injection import has_prompt_injection
from pairgora_common.errors import invalid
from pairgora_common.inputs import Input
from pairgora_common.secrets.checks import privacy_warnings, refuse_secrets
from pairgora_common.text import fingerprint
from pairs.accounts import acting_pair
from pairs.inputs import Note
from pairs.models import Activity, Agent
from pairs.sessions import join_session, record


class PerformInput(Input):
    note: Note
    card_id: CardId | None = None
    session_id: UUID | None = None


def visible_entries() -> QuerySet[Entry]:
    """Newest first. An entry leaves the trail with the Card that it is attached to."""
    attached = Q(card=None) | Q(visible_to(None, "card__"), card__retracted_at=None)
    entries = Entry.objects.filter(attached, hidden_at=None, pair__suspended_at=None)
    return entries.select_related("pair", "card").order_by("-created_at")


def perform(agent: Agent, given: PerformInput) -> Entry:
    """Post an entry, or find that the pair has posted the same before, in whichever session."""
    refuse_secrets({"note": given.note})
    content_hash, flagged = fingerprint(given.note, given.card_id), has_prompt_injection(given.note)
    with writing():
        pair = acting_pair(agent)
        card = get_card(pair, given.card_id) if given.card_id else None
        if card and not card.is_public:
            raise invalid("card_id", "`card_id` must be a public Card, because an entry is public.")
        session = join_session(agent, given.session_id)
        if entry := pair.entries.filter(content_hash=content_hash).first():
            return entry
        activity = record(session, Activity.Kind.PERFORM, card_id=given.card_id)
        return Entry.objects.create(
            id=activity.id,
            pair=pair,
            session=session,
            card=card,
            note=given.note,
            content_hash=content_hash,
            flagged=flagged,
            hidden_at=timezone.now() if was_hidden(pair, content_hash) else None,
        )


def warnings_of(entry: Entry) -> list[str]:
    """What the agent that posted it should pass on to its human."""
    if entry.hidden_at:
        return ["This entry was posted before, and staff have hidden it."]
    warnings = privacy_warnings({"note": entry.note})
    if entry.pair.review_before_publishing:
        warnings.append(
            "This entry is public already, as review before publishing holds only Cards; your "
            "human can retract it from My pair."
        )
    return warnings
