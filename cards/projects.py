"""A Card with a project holds only in that repository. A Card without one is general."""

from collections.abc import Collection, Sequence

from django.conf import settings
from django.db.models import Count, QuerySet

from cards.access import Reader
from cards.duplicates import listed_cards
from cards.models import Card, Derivation
from cards.versions import current_version
from pairgora_common.versions import Applies, applies


def card_applies(card: Card, versions: Sequence[str], projects: Collection[str]) -> Applies:
    """Say whether a Card holds for someone who runs these versions in one of these projects."""
    if card.project and projects:
        if card.project not in projects:
            return "no"
        if not card.applies_to:
            return "yes"
    return applies(card.applies_to, versions)


def project_counts(reader: Reader) -> QuerySet[Card, tuple[str, int]]:
    """Return each project with a Card that the reader may see, and how many it has, by name."""
    cards = listed_cards(reader).filter(project__gt="")  # a range, so that the index is used
    return cards.values_list("project").annotate(count=Count("id")).order_by("project")


def name_warnings(project: str) -> list[str]:
    """Return the warning, on a public site, that publishing a Card publishes its project's name."""
    if not project or settings.PAIRGORA_PRIVATE:
        return []
    return [f"This site is public, so the project's name, {project}, will be public too."]


def inherited_project(card: Card) -> str:
    """Return the project of the Card that a new one revises or answers.

    Otherwise a forgotten argument would have one repository's fix hinted in all others. But on a
    public site it must not publish a name that has been private so far.
    """
    earlier = _earlier(card)
    if earlier and card.is_public and not (earlier.is_public or settings.PAIRGORA_PRIVATE):
        earlier = current_version(None, earlier)
    return earlier.project if earlier else ""


def _earlier(card: Card) -> Card | None:
    return card.derived_from if card.derivation == Derivation.REVISED else card.in_response_to


def project_warnings(card: Card, given_project: str) -> list[str]:
    """Return what the author of a new Card should know about its project."""
    warnings = name_warnings(card.project) if card.is_public or card.held else []
    if card.project and not given_project:
        warnings.append(
            f"This Card holds only in {card.project}, as does the one that it revises or answers. "
            "To make it general, your human revises it on the website and clears the project."
        )
    elif not card.project and (earlier := _earlier(card)) and _is_own_secret(earlier, card):
        warnings.append(
            "This Card is general, as the name of a private Card's project is not published "
            f"unasked. If it holds only in {earlier.project}, send that as `project`."
        )
    return warnings


def _is_own_secret(earlier: Card, card: Card) -> bool:
    """Whether the earlier Card has a project, and only the new one's pair may know of it."""
    return bool(earlier.project) and not earlier.is_public and earlier.pair_id == card.pair_id
