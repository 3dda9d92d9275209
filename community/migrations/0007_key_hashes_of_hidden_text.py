"""Key the hashes that earlier releases kept of text that staff hid, as they outlive the text."""

import os

from django.apps.registry import Apps
from django.conf import settings
from django.db import migrations
from django.db.backends.base.schema import BaseDatabaseSchemaEditor

from cards.withheld import keyed_hash


def secret_key(apps: Apps) -> str:
    """The key that the site will run with. After a restore the settings do not have it yet."""
    stored = apps.get_model("core", "SiteSecret").objects.first()
    is_set = os.environ.get("PAIRGORA_SECRET_KEY", "").strip()
    return str(stored.key if stored and not is_set else settings.SECRET_KEY)


def key_hashes(apps: Apps, schema_editor: BaseDatabaseSchemaEditor) -> None:
    secret = secret_key(apps)
    for entry in apps.get_model("community", "HiddenEntry").objects.all():
        entry.content_hash = keyed_hash(entry.pair_id, entry.content_hash, secret=secret)
        entry.save()
    cards = apps.get_model("cards", "Card").objects
    tombstones = cards.exclude(retracted_at=None).exclude(content_hash="")
    for card in tombstones:
        digest = keyed_hash(card.pair_id, card.content_hash, secret=secret)
        apps.get_model("cards", "WithheldText").objects.get_or_create(
            pair_id=card.pair_id, digest=digest, defaults={"card": card}
        )
    tombstones.update(content_hash="")


class Migration(migrations.Migration):
    dependencies = [
        ("community", "0006_sanctions"),
        ("cards", "0008_duplicates_and_withheld_text"),
        ("core", "0001_initial"),
    ]

    operations = [migrations.RunPython(key_hashes, migrations.RunPython.noop)]
