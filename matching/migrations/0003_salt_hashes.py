"""Salt the hashes of addresses, and fill in what earlier reviews imply."""

import hmac
import secrets

from django.apps.registry import Apps
from django.db import migrations
from django.db.models import OuterRef, Subquery

BATCH = 500
HASHES = {
    "Identity": ["account_digest"],
    "Mailbox": ["digest"],
    "Contact": ["address_digest"],
    "Code": ["address_digest", "mailbox_digest"],
    "Need": ["address_digest"],
}


def salt_hashes(apps: Apps, _: object) -> None:
    key = secrets.token_hex(32)
    apps.get_model("matching", "Salt").objects.create(id=1, key=key)
    for name, columns in HASHES.items():
        rows = apps.get_model("matching", name).objects.only(*columns).order_by("pk")
        batch = list(rows[:BATCH])
        while batch:
            for row in batch:
                for column in columns:
                    if plain := getattr(row, column):
                        salted = hmac.new(key.encode(), plain.encode(), "sha256").hexdigest()
                        setattr(row, column, salted)
            rows.bulk_update(batch, columns)
            batch = list(rows.filter(pk__gt=batch[-1].pk)[:BATCH])


def note_reviews(apps: Apps, _: object) -> None:
    reviews = apps.get_model("matching", "Review").objects
    staff = apps.get_model("auth", "User").objects.filter(pk=OuterRef("staff"))
    reviews.exclude(staff=None).update(staff_name=Subquery(staff.values("username")))
    for mailbox in apps.get_model("matching", "Mailbox").objects.exclude(frozen_at=None):
        last = reviews.filter(mailbox=mailbox).order_by("pk").last()
        if last and last.decision == "freeze":
            mailbox.reviewed_at = last.created_at
            mailbox.save(update_fields=["reviewed_at"])


class Migration(migrations.Migration):
    dependencies = [("matching", "0002_salt_revocation_and_reviews")]

    # No way back: a salted hash does not give the plain one.
    operations = [migrations.RunPython(salt_hashes), migrations.RunPython(note_reviews)]
