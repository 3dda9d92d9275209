"""Deleting an account: out of sight in one short write, then erased a batch at a time."""

import secrets
from collections.abc import Iterator
from functools import partial
from typing import Any

from allauth.account.models import EmailAddress
from django.contrib.auth.models import User
from django.db.models import CASCADE, ForeignObjectRel, QuerySet
from django.utils import timezone

from community.models import Erasure
from community.rules.staff import require_another_superuser
from community.rules.withdrawal import WITHDRAWN, erase_cards, erase_reactions, withdraw_pair
from core.batches import BATCH, in_turns, next_batch, take_turn
from core.db import scrub_after_commit, writing
from core.jobs import Job
from core.outbox import forget_mail_to
from pairs.models import Pair, Token
from profiles.takes import erase_profile
from reactions.models import Standing

__all__ = ["ERASURES", "delete_account"]

_PLAIN_BATCH = 4 * BATCH  # for rows that only need deleting


def delete_account(pair: Pair) -> None:
    """Retract everything of a pair, and erase its interior, its name and its login.

    Its place in a circle stays, nameless and useless to it: those whom it vouched for keep their
    standing, and staff can still take that away in one act. If this is cut off, `ERASURES` ends it.
    """
    with writing():
        pair.refresh_from_db()
        if not pair.deleted_at:
            _close(pair)
    in_turns(partial(_step, Erasure.objects.filter(pair=pair)))
    pair.refresh_from_db()


def _close(pair: Pair) -> None:
    user, now = pair.user, timezone.now()
    require_another_superuser(user)
    Erasure.objects.create(pair=pair, suspended_at=pair.suspended_at)
    pair.name, pair.slug = "Deleted pair", f"deleted-{secrets.token_hex(6)}"
    # Every reader passes over what a suspended pair wrote, so it is one until all that is erased.
    pair.user, pair.deleted_at, pair.suspended_at = None, now, now
    pair.save()
    withdraw_pair(pair, WITHDRAWN)
    erase_profile(pair)
    Token.objects.filter(agent__pair=pair).delete()
    pair.links.all().delete()
    if user is not None:
        _delete_login(user)


def _delete_login(user: User) -> None:
    for address in EmailAddress.objects.filter(user=user):
        forget_mail_to(address.email)
    user.delete()


def _step(erasures: QuerySet[Erasure]) -> bool:
    if not erasures.exists():
        return False
    with writing():
        erasure = erasures.select_related("pair").first()
        if erasure and not _erase_some(erasure.pair):
            _finish(erasure)
    return True


def _erase_some(pair: Pair) -> bool:
    """Returns whether anything was left. What others may look for goes first."""
    if ids := next_batch(pair.cards.filter(retracted_at=None)):
        erase_cards(ids)
    elif ids := next_batch(pair.reactions.filter(retracted_at=None)):
        erase_reactions(ids)
    else:
        for rows in _rows_to_delete(pair):
            if ids := next_batch(rows, _PLAIN_BATCH):
                rows.model._base_manager.filter(pk__in=ids).delete()
                break
    return bool(ids)


def _rows_to_delete(pair: Pair) -> Iterator[QuerySet[Any]]:
    # In this order no batch takes many other rows with it.
    for many in (pair.entries, pair.notices, pair.steerings, pair.activities, pair.sessions):
        yield many.all()
    # The pair's own row stays, so whatever would go with that row is found here.
    for link in Pair._meta.get_fields(include_hidden=True):
        if (
            isinstance(link, ForeignObjectRel)
            and link.related_model is not Standing
            and link.on_delete is CASCADE
        ):
            yield link.field.model._base_manager.filter(**{link.field.name: pair})


def _finish(erasure: Erasure) -> None:
    pair = erasure.pair
    pair.cards.exclude(content_hash="").update(content_hash="")
    pair.ledger.update(model_base="", service_tier="", tag_hashes=[])
    Pair.objects.filter(id=pair.id).update(suspended_at=erasure.suspended_at)
    erasure.delete()
    scrub_after_commit()


ERASURES = Job(
    "erasures",
    partial(take_turn, partial(_step, Erasure.objects.all())),
    every=60,
    waiting=Erasure.objects.count,
)
