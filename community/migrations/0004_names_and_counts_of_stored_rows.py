"""Fill in the names in the moderation log, the hidden entries, and past days' seeks."""

from typing import Any

from django.db import migrations
from django.db.models import Count, OuterRef, Subquery
from django.db.models.functions import TruncDate


def fill(apps: Any, _: object) -> None:
    model = apps.get_model
    name = model("auth.User").objects.filter(id=OuterRef("staff")).values("username")
    model("community.ModerationAct").objects.exclude(staff=None).update(staff_name=Subquery(name))
    for entry in model("community.Entry").objects.exclude(hidden_at=None):
        model("community.HiddenEntry").objects.create(
            pair_id=entry.pair_id, content_hash=entry.content_hash
        )
    seeks = model("pairs.Activity").objects.filter(kind="seek")
    for day, count in seeks.values_list(TruncDate("at")).annotate(Count("id")):
        model("community.SeekCount").objects.create(day=day, seeks=count, unjudged=count)


class Migration(migrations.Migration):
    dependencies = [("community", "0003_moderation_and_counts")]

    operations = [migrations.RunPython(fill, migrations.RunPython.noop)]
