"""Publishing a profile, and reading those that are published."""

from collections.abc import Collection
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from cards.access import get_card, has_visible_version, versions_in
from cards.models import Card
from core.db import writing
from core.links import absolute_url
from pairgora_common.errors import conflict, invalid
from pairs.accounts import require_active
from pairs.models import Pair
from profiles.models import Publication, Source
from profiles.status import latest_approved, note_change


def publish_profile(pair: Pair, card_id: UUID) -> Publication:
    """Show the latest approved result of each source, with the Card that tells their story."""
    with writing():
        require_active(pair)
        card = get_card(pair, card_id)
        if card.pair_id != pair.id:
            raise invalid("card_id", "`card_id` must be one of your pair's own Cards.")
        if not card.is_public:
            message = "`card_id` must be a public Card; your human can publish it from My pair."
            raise invalid("card_id", message)
        approved = [latest_approved(pair, one) for one in (Source.AGENT_DEEP, Source.HUMAN_SHORT)]
        agent_take, human_take = (
            take if take and not take.taken_down else None for take in approved
        )
        if any(approved) and not (agent_take or human_take):
            raise conflict(
                "Your human took the profile down; it can be published once they approve it again "
                f"at {absolute_url('/profile')}."
            )
        if not (agent_take or human_take):
            raise conflict(
                "No result is approved yet; answer with pairgora_profile_respond, then ask your "
                f"human to approve it at {absolute_url('/profile')}."
            )
        shown = {"card": card, "agent_take": agent_take, "human_take": human_take}
        publication = Publication.objects.filter(pair=pair, **shown).first()
        if publication is None:
            publication, _ = Publication.objects.update_or_create(
                pair=pair, defaults={**shown, "published_at": timezone.now()}
            )
            note_change(pair)
        return publication


def unpublish_profile(pair: Pair) -> None:
    """Take the pair's profile off the site, as its human asks.

    No agent can publish those results again before the human approves them anew.
    """
    with writing():
        if Publication.objects.filter(pair=pair).exists():
            pair.takes.exclude(approved_at=None).update(taken_down=True)
            _unpublish(Publication.objects.filter(pair=pair))


def unpublish_without_story(families: Collection[UUID]) -> None:
    """Unpublish the profiles that these Cards told, where no public version is left."""
    told = Publication.objects.filter(versions_in(families, "card__"))
    _unpublish(told.filter(~has_visible_version(None, "card__")))


def _unpublish(publications: QuerySet[Publication]) -> None:
    with writing():
        for publication in publications.select_related("pair"):
            publication.delete()
            note_change(publication.pair)


def visible_publications() -> QuerySet[Publication]:
    """The published profiles whose story Card a stranger may see."""
    visible = Publication.objects.filter(
        has_visible_version(None, "card__"), pair__suspended_at=None
    )
    return visible.select_related("pair", "card", "agent_take", "human_take")


def published_profile(pair: Pair) -> Publication | None:
    """What `profiles/published.html` needs as `profile`, if the pair has published one."""
    return visible_publications().filter(pair=pair).first()


def profile_told_by(card: Card) -> Publication | None:
    return visible_publications().filter(versions_in([card.family], "card__")).first()
