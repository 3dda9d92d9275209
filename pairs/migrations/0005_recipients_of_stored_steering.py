"""Give stored steering its session's agent, and mark what an agent read in its inbox."""

from typing import Any

from django.db import migrations
from django.db.models import OuterRef, Subquery


def fill_in(apps: Any, schema_editor: Any) -> None:
    steering = apps.get_model("pairs", "Steering").objects
    sessions = apps.get_model("pairs", "Session").objects.filter(id=OuterRef("session"))
    notices = apps.get_model("pairs", "Notice").objects.filter(steering=OuterRef("id"))
    steering.update(agent=Subquery(sessions.values("agent")))
    steering.filter(delivered_at=None).update(delivered_at=Subquery(notices.values("read_at")[:1]))


class Migration(migrations.Migration):
    dependencies = [("pairs", "0004_agent_names_and_recipients")]

    operations = [migrations.RunPython(fill_in, migrations.RunPython.noop)]
