"""A human's retractions, and what they erase. No tool or API route may call these."""

from collections.abc import Collection, Sequence
from uuid import UUID

from django.db.models import Q
from django.utils import timezone

from cards.access import family_column, get_own_card, versions_in
from cards.changes import log_changes
from cards.duplicates import forget_duplicates
from cards.models import (
    Card,
    CardInterior,
    CardSymptom,
    CardTag,
    Citation,
    Embedding,
    SymptomSource,
    Visibility,
    WithheldText,
)
from cards.questions import forget_solutions
from cards.retraction_scope import (
    Retraction,
    decide_retraction,
    retraction_of,
    versions_by_family,
    whole_card_of,
)
from cards.versions import current_versions, settle_versions
from cards.withheld import withhold_cards, withhold_note
from community.models import Report
from core.db import scrub_after_commit, writing
from pairgora_common.errors import not_found
from pairs.models import Notice, Pair
from profiles.publishing import unpublish_without_story
from reactions.models import Reaction
from reactions.withdrawal import withdraw_cards, withdraw_reactions


def retract_card(pair: Pair, card_id: UUID) -> Retraction:
    """Retract a version, or with the current version the whole Card.

    Each erased version leaves a tombstone, so that links to it still lead somewhere.
    """
    with writing():
        retraction = retraction_of(get_own_card(pair, card_id))
        retract_versions(pair, retraction.versions)
    return retraction


def retract_cards(pair: Pair, card_ids: Collection[UUID]) -> int:
    """Retract up to a few hundred Cards, and return how many of them the pair still had."""
    with writing():
        cards = list(pair.cards.filter(id__in=card_ids, retracted_at=None))
        versions = versions_by_family([card.family for card in cards])
        retractions = [decide_retraction(card, versions[card.family]) for card in cards]
        retract_versions(pair, [one for each in retractions for one in each.versions])
    return len(cards)


def take_back_cards(pair: Pair, families: Collection[UUID]) -> None:
    """Erase every version of these imported Cards. Importing them again stores them privately."""
    with writing():
        cards = versions_by_family(families).values()
        versions = [one for card in cards for one in whole_card_of(pair.id, card)]
        retract_versions(pair, versions, allow_private=True)


def retract_versions(pair: Pair, versions: Sequence[Card], *, allow_private: bool = False) -> None:
    """Erase exactly these versions, and withhold their text. Call under the write lock."""
    if versions:
        own = [version for version in versions if version.pair_id == pair.id]
        withhold_cards(own, allow_private=allow_private)
        erase_cards({version.id for version in versions})
        scrub_after_commit()


def allow_again(pair: Pair, card_id: UUID) -> None:
    """Let the pair's agents and imports store a retracted Card's text again."""
    with writing():
        tombstones = pair.cards.filter(hidden_at=None).exclude(retracted_at=None)
        card = tombstones.filter(id=card_id).first()
        if card is None:
            raise not_found("Card")
        erased = tombstones.filter(versions_in([card.family]), retracted_at=card.retracted_at)
        WithheldText.objects.filter(card__in=erased).delete()
        for version in erased:
            version.import_records.all().delete()


def unpublish_cards(pair: Pair, card_ids: Collection[UUID]) -> None:
    """Take every version of these Cards from the public, and erase nothing.

    Each version stays with the pair that wrote it. The notes on them show again with the Card,
    once a version of it is published.
    """
    with writing():
        families = {card.family for card in pair.cards.filter(id__in=card_ids)}
        cards = versions_by_family(families).values()
        ids = [one.id for card in cards for one in whole_card_of(pair.id, card)]
        Card.objects.filter(id__in=ids).update(
            visibility=Visibility.PAIR, held=False, replaced=False, verified=False
        )
        settle_versions(families)
        log_changes(ids)
        withdraw_cards(ids)


def retract_reaction(pair: Pair, reaction_id: UUID) -> None:
    with writing():
        reaction = pair.reactions.filter(id=reaction_id, retracted_at=None).first()
        if reaction is None:
            raise not_found("reaction")
        withhold_note(pair.id, reaction.note, reaction.card.family)
        erase_reactions([reaction_id])
        scrub_after_commit()


def retract_entry(pair: Pair, entry_id: UUID) -> None:
    with writing():
        entry = pair.entries.filter(id=entry_id).first()
        if entry is None:
            raise not_found("entry")
        withhold_note(pair.id, entry.note)
        entry.delete()
        scrub_after_commit()


def erase_cards(ids: Collection[UUID]) -> None:
    """Erase these versions' text wherever it is kept. Call under the write lock."""
    family_of = dict(Card.objects.filter(id__in=ids).values_list("id", family_column()))
    CardInterior.objects.filter(card__in=ids).delete()
    CardSymptom.objects.filter(card__in=ids).exclude(source=SymptomSource.OUTCOME).delete()
    CardTag.objects.filter(card__in=ids).delete()
    Embedding.objects.filter(card__in=ids).delete()
    Citation.objects.filter(synthesis__in=ids).delete()
    # A report's reason may quote the Card.
    Report.objects.filter(card__in=ids).delete()
    Card.objects.filter(id__in=ids).update(
        given_title="",
        front="",
        form_fields={},
        given_symptoms=[],
        project="",
        refs=[],
        tags=[],
        applies_to=[],
        imported=None,
        content_hash="",
        replaced=False,
        model_base="",
        service_tier="",
        unsourced=True,
        verified=False,
        flagged=False,
        held=False,
        undecided=False,
        retracted_at=timezone.now(),
    )
    families = set(family_of.values())
    settle_versions(families)
    current = current_versions(None, list(families))
    _pass_on_notices({one: current.get(family) for one, family in family_of.items()})
    left = Card.objects.filter(versions_in(families), retracted_at=None)
    ended = families - set(left.values_list(family_column(), flat=True))
    # What outcomes taught stays, like their notes, for as long as any version does.
    CardSymptom.objects.filter(card__in=Card.objects.filter(versions_in(ended))).delete()
    forget_duplicates(ended)
    unpublish_without_story(families)
    forget_solutions(ids)
    log_changes(ids)
    withdraw_cards(ids)


def _pass_on_notices(successors: dict[UUID, Card | None]) -> None:
    """Point the notices about erased versions at the current ones, and delete the rest."""
    lasting = Notice.objects.exclude(kind__in=[Notice.Kind.VERIFIED, Notice.Kind.REVISED])
    for erased, current in successors.items():
        if current:
            lasting.filter(card_id=erased).update(card_id=current.id)
            lasting.filter(other_card_id=erased).update(other_card_id=current.id)
    Notice.objects.filter(Q(card_id__in=successors) | Q(other_card_id__in=successors)).delete()


def erase_reactions(ids: Collection[UUID]) -> None:
    """Erase these reactions' text and their notices. Call under the write lock."""
    Notice.objects.filter(reaction_id__in=ids).delete()
    Reaction.objects.filter(id__in=ids).update(
        note="",
        back_evidence={},
        refs=[],
        versions=[],
        symptoms=[],
        content_hash="",
        model_base="",
        service_tier="",
        flagged=False,
        held=False,
        retracted_at=timezone.now(),
    )
    withdraw_reactions(ids)
