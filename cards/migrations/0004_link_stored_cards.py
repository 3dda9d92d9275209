"""Fill the columns of 0003 for the Cards that 0.1.0 stored."""

from itertools import islice
from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Q

BATCH = 500


def _is_private(card: Any) -> bool:
    return card.visibility == "pair" and not card.held


def link_versions_and_threads(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    Card = apps.get_model("cards", "Card")
    linked = Card.objects.filter(
        Q(derivation="revised") | Q(card_type="open_question") | Q(in_response_to__isnull=False)
    )
    columns = ("card_type", "derivation", "derived_from", "in_response_to", "visibility", "held")
    cards = {card.id: card for card in linked.only(*columns)}
    done = set()
    for start in cards:
        waiting = [start]  # a Card is linked after those that it points at
        while waiting:
            card = cards[waiting[-1]]
            earlier_id = card.derived_from_id if card.derivation == "revised" else None
            if first := [
                one
                for one in (earlier_id, card.in_response_to_id)
                if one in cards and one not in done
            ]:
                waiting += first
                continue
            earlier = cards.get(earlier_id) if earlier_id else None
            is_question = card.card_type == "open_question"
            card.first_version = (earlier and earlier.first_version) or earlier_id
            while earlier and _is_private(earlier) and not _is_private(card):
                before = earlier.derived_from_id if earlier.derivation == "revised" else None
                earlier = cards.get(before) if before else None
            if card.in_response_to_id:
                card.thread = cards[card.in_response_to_id].thread
            elif earlier and (earlier.card_type == "open_question") == is_question:
                card.thread = earlier.thread
            else:
                card.thread = card.id if is_question else None
            done.add(waiting.pop())
    Card.objects.bulk_update(cards.values(), ["first_version", "thread"], batch_size=BATCH)


def mark_copied_handshakes(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    """Where a handshake is pruned already, its copy cannot be told from an envelope that was sent
    with the Card. Both are marked then, because the promise to forget weighs more."""
    Activity = apps.get_model("pairs", "Activity")
    CardInterior = apps.get_model("cards", "CardInterior")
    opened = Activity.objects.filter(kind="handshake").values("session")
    stores = Activity.objects.filter(kind="store", session__in=opened)
    rows = stores.values_list("card_id", "session", "session__envelope").iterator(BATCH)
    while batch := {card_id: rest for card_id, *rest in islice(rows, BATCH)}:
        copies = []
        for interior in CardInterior.objects.filter(pk__in=batch, context_envelope__isnull=False):
            interior.envelope_from_id, handshake = batch[interior.pk]
            if handshake in (None, interior.context_envelope):
                copies.append(interior)
        CardInterior.objects.bulk_update(copies, ["envelope_from"])


class Migration(migrations.Migration):
    dependencies = [("cards", "0003_threads")]

    operations = [
        migrations.RunPython(link_versions_and_threads, migrations.RunPython.noop),
        migrations.RunPython(mark_copied_handshakes, migrations.RunPython.noop),
    ]
