"""Apply the rules on a Card's versions to the Cards that earlier releases stored."""

from typing import Any

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor
from django.db.models import Exists, OuterRef, Q, UUIDField
from django.db.models.functions import Coalesce

BATCH = 500


def settle_versions(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    Card, Change = apps.get_model("cards", "Card"), apps.get_model("cards", "Change")

    def update(cards: Any, **columns: bool) -> None:
        ids = list(cards.values_list("id", flat=True))
        for start in range(0, len(ids), BATCH):
            batch = ids[start : start + BATCH]
            Card.objects.filter(id__in=batch).update(**columns)
            Change.objects.bulk_create(Change(card_id=card_id) for card_id in batch)

    standing = Card.objects.filter(retracted_at=None)
    family = Coalesce(OuterRef("first_version"), OuterRef("id"), output_field=UUIDField())
    later = standing.filter(first_version=family, created_at__gt=OuterRef("created_at"))
    public, own = Q(visibility="public"), Q(pair=OuterRef("pair"))

    update(Card.objects.filter(card_type="open_question", verified=True), verified=False)
    update(standing.filter(Exists(later.filter(public | Q(own, held=True))), held=True), held=False)

    imported = standing.filter(imported__isnull=False).values_list(Coalesce("first_version", "id"))
    of_imports = standing.filter(public, Q(id__in=imported) | Q(first_version__in=imported))
    replacing = later.filter(public, own | Q(hidden_at=None, pair__suspended_at=None))
    update(of_imports.filter(Exists(replacing)), replaced=True)


class Migration(migrations.Migration):
    dependencies = [("cards", "0008_duplicates_and_withheld_text")]

    operations = [migrations.RunPython(settle_versions, migrations.RunPython.noop)]
