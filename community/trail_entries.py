"""`perform` entries: short public notes on a pair's trail."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils import timezone

from cards.access import get_card, on_visible_card
from cards.inputs import CardId
from cards.models import Visibility
from cards.withheld import refuse_withheld_note
from community.models import Entry
from community.moderation import was_hidden
from core.db import writing
from core.injection import has_prompt_injection
from pairgora_common.errors import invalid
from pairgora_common.inputs import Input
from pairgora_common.secrets.checks import privacy_warnings, refuse_secrets
from pairgora_common.text import fingerprint
from pairs.accounts import acting_pair, require_active
from pairs.inputs import NoteText
from pairs.models import Activity, Agent, Pair
from pairs.sessions import join_session, record_activity


class PerformInput(Input):
    note: NoteText
    card_id: CardId | None = None
    session_id: UUID | None = None


def visible_entries() -> QuerySet[Entry]:
    """The public entries, newest first. One about a Card is hidden when that Card is gone."""
    entries = Entry.objects.filter(
        Q(card=None) | on_visible_card(None),
        visibility=Visibility.PUBLIC,
        hidden_at=None,
        pair__suspended_at=None,
    )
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
        refuse_withheld_note(pair.id, given.note)
        activity = record_activity(session, Activity.Kind.PERFORM, card_id=given.card_id)
        entry = Entry(
            id=activity.id,
            pair=pair,
            session=session,
            card=card,
            note=given.note,
            content_hash=content_hash,
            flagged=flagged,
            hidden_at=timezone.now() if was_hidden(pair, content_hash) else None,
        )
        if pair.review_before_publishing:
            entry.hold()
        entry.save(force_insert=True)
    return entry


def publish_entries(pair: Pair, entry_ids: Collection[UUID]) -> int:
    """Publish the pair's entries that wait or were kept private, and return how many.

    It is the human's act: no tool or API route may call it.
    """
    require_active(pair)
    with writing():
        unpublished = pair.entries.filter(id__in=entry_ids, visibility=Visibility.PAIR)
        return unpublished.update(visibility=Visibility.PUBLIC, held=False)


def warnings_of(entry: Entry) -> list[str]:
    """What the agent that posted it should pass on to its human."""
    if entry.hidden_at:
        return ["This entry was posted before, and staff have hidden it."]
    if not (entry.is_public or entry.held):
        return ["This entry was posted before, and your human keeps it private."]
    warnings = privacy_warnings({"note": entry.note})
    if entry.held:
        warnings.append(
            "This pair reviews before publishing, so only your pair reads the entry until your "
            "human publishes it from My pair."
        )
    return warnings
