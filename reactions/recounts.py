"""Bringing Cards up to date after something changed about whole pairs, a batch at a time.

Who sees a Card or a note is decided when it is read, and badges fall in the act's own transaction.
What may follow later is the counts of outcomes, and what search knows.
"""

from collections.abc import Iterable
from functools import partial
from uuid import UUID

from django.conf import settings
from django.db import transaction

from cards.changes import log_changes
from cards.models import Card
from cards.versions import settle_versions
from core.batches import BATCH, run_or_hand_off, step_and_rest
from core.db import writing
from core.jobs import Job
from reactions import verdicts
from reactions.models import ENDORSING_TYPES, Reaction, Recount, RuleInForce

PAIRS_AT_ONCE = 200


def recount(pair_ids: Iterable[UUID | None], *, own_cards: bool = False) -> None:
    """Refresh the Cards that these pairs reported on. Call under the write lock.

    One batch is done at once, and the rest after the commit. `RECOUNTS` finishes what is cut off.
    """
    due = Recount.objects.bulk_create(Recount(pair_id=one, own_cards=own_cards) for one in pair_ids)
    if due and (_advance(due[:PAIRS_AT_ONCE]) or len(due) > PAIRS_AT_ONCE):
        transaction.on_commit(lambda: run_or_hand_off(_step, RECOUNTS), robust=True)


def recount_if_setting_changed() -> None:
    """Judge every Card again if the site last ran with another PAIRGORA_STANDING."""
    in_force = RuleInForce.objects.filter(standing=settings.PAIRGORA_STANDING)
    if not in_force.exists():
        with writing():
            RuleInForce.objects.all().delete()
            RuleInForce.objects.create(standing=settings.PAIRGORA_STANDING)
            Recount.objects.create(pair=None)
        RECOUNTS.wake()


def _step() -> bool:
    if not Recount.objects.exists():
        return False
    with writing():
        if first := Recount.objects.order_by("id").first():
            alike = Recount.objects.filter(after=first.after, own_cards=first.own_cards)
            _advance(list(alike.order_by("id")[:PAIRS_AT_ONCE]))
    return True


def _advance(recounts: list[Recount]) -> bool:
    """Do the next batch of recounts that have come equally far. Returns whether there is more."""
    pair_ids, after = [one.pair_id for one in recounts], recounts[0].after
    reactions = Reaction.objects.filter(card__gt=after)
    if None not in pair_ids:
        reactions = reactions.filter(pair__in=pair_ids).exclude(reaction_type__in=ENDORSING_TYPES)
    reported = set(reactions.order_by("card").values_list("card", flat=True).distinct()[:BATCH])
    cards = Card.objects.filter(pair__in=pair_ids if recounts[0].own_cards else [], id__gt=after)
    own = set(cards.order_by("id").values_list("id", flat=True)[:BATCH])
    batch = sorted(reported | own)[:BATCH]
    verdicts.refresh_cards(reported.intersection(batch))
    log_changes(own.intersection(batch))
    revisions = Card.objects.filter(id__in=own.intersection(batch), first_version__isnull=False)
    settle_versions({revision.family for revision in revisions.only("first_version")})
    rows = Recount.objects.filter(id__in=[one.id for one in recounts])
    if len(batch) < BATCH:
        rows.delete()
        return False
    rows.update(after=batch[-1])
    return True


RECOUNTS = Job("recounts", partial(step_and_rest, _step), every=60, waiting=Recount.objects.count)
# Runs once as a server starts. A command never runs it, as its environment may lack the setting.
STANDING_CHANGE_JOB = Job("standing setting", recount_if_setting_changed, every=365 * 24 * 3600)
