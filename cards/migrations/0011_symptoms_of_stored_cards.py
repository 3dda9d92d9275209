"""Work out the symptoms of the Cards that earlier releases stored.

It calls today's matcher on purpose: the rows must agree with the code that searches them.
"""

from django.apps.registry import Apps
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from cards.symptoms import columns_of, work_out_symptoms

BATCH = 500


def add_symptoms(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    Card, CardSymptom = apps.get_model("cards", "Card"), apps.get_model("cards", "CardSymptom")
    cards = Card.objects.filter(retracted_at=None).order_by("id")
    texts = cards.values_list("id", "given_symptoms", "front", "form_fields")
    batch = list(texts[:BATCH])
    while batch:
        CardSymptom.objects.bulk_create(
            CardSymptom(card_id=card_id, source="given" if given else "quoted", **columns_of(one))
            for card_id, given, front, form_fields in batch
            for one in work_out_symptoms(given, front, form_fields)
        )
        batch = list(texts.filter(id__gt=batch[-1][0])[:BATCH])


def remove_symptoms(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    apps.get_model("cards", "CardSymptom").objects.all().delete()


class Migration(migrations.Migration):
    dependencies = [("cards", "0010_symptoms")]

    operations = [migrations.RunPython(add_symptoms, remove_symptoms)]
