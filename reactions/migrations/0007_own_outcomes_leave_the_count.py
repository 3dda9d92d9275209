"""Take an author's own "it worked" out of the stored counts."""

from typing import Any

from django.db import migrations
from django.db.models import F, OuterRef, Subquery


def uncount(apps: Any, schema_editor: Any) -> None:
    own = apps.get_model("reactions", "Reaction").objects.filter(
        card=OuterRef("id"),
        pair=OuterRef("pair"),
        reaction_type="outcome",
        retracted_at=None,
        hidden_at=None,
    )
    latest = Subquery(own.order_by("-created_at").values("outcome_status")[:1])
    cards = apps.get_model("cards", "Card").objects.filter(
        worked__gt=0, pair__is_guest=False, pair__suspended_at=None
    )
    cards.annotate(own=latest).filter(own="worked").update(worked=F("worked") - 1)


class Migration(migrations.Migration):
    dependencies = [("reactions", "0006_symptoms_and_unrelated")]

    operations = [migrations.RunPython(uncount, migrations.RunPython.noop)]
