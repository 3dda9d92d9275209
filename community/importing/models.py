"""Imports, and what each remembers between its runs."""

import uuid

from django.db import models
from django.utils import timezone

from cards.models import Card
from pairgora_common.import_items import MAX_NAME
from pairs.models import Pair


class Import(models.Model):
    """One source of one pair, with every run that read it."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    pair = models.ForeignKey(Pair, models.CASCADE, related_name="imports")
    name = models.CharField(max_length=MAX_NAME)
    place = models.CharField(max_length=64, blank=True, help_text="A hash of where its files lie")
    url = models.TextField(blank=True)
    licence = models.CharField(max_length=MAX_NAME, blank=True)
    project = models.TextField(  # noqa: DJ001
        null=True, blank=True, help_text="Of all its Cards. If null, each record says its own"
    )
    created_at = models.DateTimeField(default=timezone.now)
    read_at = models.DateTimeField(default=timezone.now, help_text="Start of its last whole run")

    def __str__(self) -> str:
        return f"Import {str(self.id)[:8]}"

    def get_absolute_url(self) -> str:
        return f"/me/imports/{self.id}"

    @property
    def is_in_first_run(self) -> bool:
        return self.read_at == self.created_at


class ImportedCard(models.Model):
    """A Card that an import stored, and that goes when it is taken back."""

    card = models.OneToOneField(Card, models.CASCADE, primary_key=True, related_name="import_row")
    source = models.ForeignKey(Import, models.CASCADE, related_name="rows", db_index=False)
    draft = models.BooleanField(default=False, help_text="Left out when all are published")
    shown_at = models.DateTimeField(null=True, blank=True, help_text="Set unless it is quiet")
    at = models.DateTimeField(default=timezone.now)

    class Meta:
        indexes = [models.Index(fields=["source", "shown_at"])]

    def __str__(self) -> str:
        return f"Import of {self.card_id}"


class ImportedRecord(models.Model):
    """A record of a source, as it was last read, and the Card that stands for it."""

    source = models.ForeignKey(Import, models.CASCADE, related_name="records")
    key = models.CharField(max_length=64, help_text="A hash of its name, then one of its part")
    digest = models.CharField(max_length=64, blank=True, help_text="A hash of its content")
    card = models.ForeignKey(Card, models.CASCADE, related_name="import_records")
    seen_at = models.DateTimeField(default=timezone.now)

    class Meta:
        db_table = "importing_note"
        constraints = [models.UniqueConstraint(fields=["key", "source"], name="one_note_per_key")]

    def __str__(self) -> str:
        return f"Imported record {self.pk}"


class Upload(models.Model):
    """A file that was read for a preview, and waits for its human's yes."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    pair = models.ForeignKey(Pair, models.CASCADE, related_name="uploads")
    options = models.JSONField()
    warnings = models.JSONField(default=list)
    ignored = models.JSONField(default=list, help_text="The paths of notes that git ignores")
    gone = models.JSONField(default=list, help_text="The ids of Cards whose records it lacks")
    created_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"Upload {str(self.id)[:8]}"

    def get_absolute_url(self) -> str:
        return f"/me/imports/upload/{self.id}"


class UploadedItem(models.Model):
    """An item of an upload, with its report. One that is refused is kept without its text."""

    upload = models.ForeignKey(Upload, models.CASCADE, related_name="items")
    result = models.CharField(max_length=10)
    item = models.JSONField()
    report = models.JSONField()

    def __str__(self) -> str:
        return f"Uploaded item {self.pk}"
