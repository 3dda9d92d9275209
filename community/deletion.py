"""Deleting an account: out of sight in one short write, then erased a batch at a time."""

import secrets
from collections.abc import Iterator
from functools import partial
from typing import Any

from allauth.account.models import EmailAddress
from django.contrib.auth.models import User
from django.db import connection, transaction
from django.db.models import CASCADE, ForeignObjectRel, QuerySet
from django.utils import timezone

from community.models import Erasure
from community.retraction import erase_cards, erase_reactions
from community.single_sign_on.identities import remember_sanctions
from community.staff import require_another_superuser
from core.batches import BATCH, next_batch, run_or_hand_off, step_and_rest
from core.db import scrub_after_commit, writing
from core.jobs import Job
from core.outbox import erase_mail_files, forget_mail_to
from pairs.models import Pair, Token
from profiles.takes import erase_profile
from reactions.models import Standing
from reactions.withdrawal import WITHDRAWN, withdraw_pair

_PLAIN_BATCH = 4 * BATCH  # for rows that only need deleting
# Activities are by far the most rows, and Django would load each one before deleting it.
_DELETE_ACTIVITIES = """
    DELETE FROM pairs_activity
    WHERE id IN (SELECT id FROM pairs_activity WHERE pair_id = %s LIMIT 500)
"""


def delete_account(pair: Pair) -> None:
    """Retract everything of a pair, and erase its interior, its name and its login.

    Its nameless row keeps its place in a circle, so those whom it vouched for keep their standing,
    and staff can still revoke that in one act. The job `ERASURES` finishes a large account.
    """
    with writing():
        pair.refresh_from_db()
        if not pair.deleted_at:
            _close(pair)
    run_or_hand_off(partial(_step, Erasure.objects.filter(pair=pair)), ERASURES)
    pair.refresh_from_db()


def _close(pair: Pair) -> None:
    user, now = pair.user, timezone.now()
    require_another_superuser(user)
    remember_sanctions(pair)
    Erasure.objects.create(pair=pair, suspended_at=pair.suspended_at)
    pair.name, pair.slug = "Deleted pair", f"deleted-{secrets.token_hex(6)}"
    # Nobody sees what a suspended pair wrote, so it stays suspended until all of that is erased.
    pair.user, pair.deleted_at, pair.suspended_at = None, now, now
    pair.save()
    withdraw_pair(pair, WITHDRAWN)
    erase_profile(pair)
    Token.objects.filter(agent__pair=pair).delete()
    pair.links.all().delete()
    if user is not None:
        _delete_login(user)


def _delete_login(user: User) -> None:
    addresses = list(EmailAddress.objects.filter(user=user).values_list("email", flat=True))
    for address in addresses:
        forget_mail_to(address)
    transaction.on_commit(partial(erase_mail_files, user.id, addresses), robust=True)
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
    """Erase one batch, public text first, and return whether anything was left."""
    if ids := next_batch(pair.cards.filter(retracted_at=None)):
        erase_cards(ids)
        return True
    if ids := next_batch(pair.reactions.filter(retracted_at=None)):
        erase_reactions(ids)
        return True
    # In this order, no deletion cascades to many other rows.
    return (
        _delete_some([pair.entries.all(), pair.notices.all(), pair.steerings.all()])
        or _delete_some_activities(pair)
        or _delete_some([pair.sessions.all(), *_dependents_of(pair)])
    )


def _delete_some(tables: list[QuerySet[Any]]) -> bool:
    for rows in tables:
        if ids := next_batch(rows, _PLAIN_BATCH):
            rows.model._base_manager.filter(pk__in=ids).delete()
            return True
    return False


def _delete_some_activities(pair: Pair) -> bool:
    with connection.cursor() as cursor:
        cursor.execute(_DELETE_ACTIVITIES, [pair.id.hex])
        return bool(cursor.rowcount)


def _dependents_of(pair: Pair) -> Iterator[QuerySet[Any]]:
    """Yield the rows that deleting the pair's row would delete. That row itself stays."""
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
    partial(step_and_rest, partial(_step, Erasure.objects.all())),
    every=60,
    waiting=Erasure.objects.count,
)
