"""An upload: read and tried first, kept for its preview, and stored on the human's yes."""

from collections import Counter
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.utils import timezone

from community.importing.models import Upload, UploadedItem
from community.importing.run import end_run, store_items
from core.batches import slices
from core.db import scrub_after_commit, writing
from core.ratelimit import HOUR, Rate, spend
from pairgora_client.readers.source_reader import Limits, SourceReader, too_many
from pairgora_common.errors import Refusal
from pairgora_common.import_items import BATCH, NOTE_SUFFIXES, Ending, Item, Options, in_batches
from pairgora_common.text import clean_text
from pairs.accounts import require_active
from pairs.models import Pair

MAX_UPLOAD_BYTES = 10 * 2**20
LIMITS = Limits(unpacked_bytes=20 * 2**20, records=5_000)
UPLOADS = Rate(30, HOUR, "uploads an hour")
KEPT_FOR = timedelta(days=1)
KEPT_AT_ONCE = 3  # for one pair


def preview_upload(pair: Pair, file: "UploadedFile[Any]", options: Options) -> Upload:
    """Stores no Card."""
    require_active(pair)
    if (file.size or 0) > MAX_UPLOAD_BYTES:
        limit = f"{MAX_UPLOAD_BYTES // 2**20} MB"
        message = f"This file is over the limit of {limit}; zip it, or use `pairgora import`."
        raise Refusal(413, "too_large", message, field="file")
    spend(UPLOADS, pair.id)
    with TemporaryDirectory() as folder, SourceReader(LIMITS) as reader:
        path = Path(folder) / "upload"
        with path.open("wb") as copy:
            copy.writelines(file.chunks())
        name = file.name or ""
        reader.add(path, name)
        is_note = name.lower().endswith(NOTE_SUFFIXES)
        options = options.model_copy(update={"one_note": clean_text(name) if is_note else ""})
        with writing():
            upload = pair.uploads.create(options=options.model_dump(), warnings=reader.warnings)
        try:
            _try(upload, reader, options.model_copy(update={"dry_run": True}))
        except Refusal:
            discard(pair.uploads.filter(id=upload.id))
            raise
    older = pair.uploads.order_by("-created_at").values_list("id", flat=True)[KEPT_AT_ONCE:]
    discard(pair.uploads.filter(id__in=list(older)))
    return upload


def _try(upload: Upload, reader: SourceReader, options: Options) -> None:
    count = 0
    for batch in in_batches(reader):
        if (count := count + len(batch)) > LIMITS.records:
            raise too_many(LIMITS.records)
        rows = []
        for item, outcome in zip(batch, store_items(upload.pair, options, batch), strict=True):
            report = outcome.as_report(dry_run=True)
            if "error" in report:  # its text may hold a secret
                item = Item(line=item.line, file=item.file, key=item.key, error=report["error"])
            result = report["result"]
            rows.append(
                UploadedItem(upload=upload, result=result, item=item.to_send(), report=report)
            )
        with writing():
            UploadedItem.objects.bulk_create(rows)


def store_upload(upload: Upload) -> tuple[Counter[str], Ending]:
    """With how many items had each result."""
    options, started = Options(**upload.options), timezone.now()
    ids = list(upload.items.order_by("id").values_list("id", flat=True))
    rows = (
        row
        for some in slices(ids, BATCH)
        for row in list(upload.items.filter(id__in=some).order_by("id"))
    )
    results: Counter[str] = Counter()
    for batch in in_batches(Item(**row.item) for row in rows):
        results.update(outcome.result for outcome in store_items(upload.pair, options, batch))
    if results.total() < len(ids):
        raise Refusal(409, "conflict", "This upload was discarded meanwhile; upload it again.")
    ending = end_run(upload.pair, options, started)
    discard(Upload.objects.filter(id=upload.id))
    return results, ending


def discard(uploads: QuerySet[Upload]) -> None:
    for upload in uploads:
        with writing():
            upload.delete()
            scrub_after_commit()


def prune_uploads() -> None:
    discard(Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR))
