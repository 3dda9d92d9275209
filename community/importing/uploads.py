"""An upload: read and tried first, kept for its preview, and stored on the human's yes."""

import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import UUID

from django.core.files.uploadedfile import UploadedFile
from django.db.models import QuerySet
from django.utils import timezone

from community.importing.locating import locate, source_for
from community.importing.models import Upload, UploadedItem
from community.importing.run import GONE_LISTED, end_run, store_items
from community.importing.syncing import would_be_gone
from core.batches import slices
from core.db import scrub_after_commit, writing
from core.ratelimit import HOUR, Rate, spend
from pairgora_client.readers.item_file import ItemFile, sample_of
from pairgora_client.readers.limits import allowed_seconds, too_slow
from pairgora_client.readers.sandbox import read_upload
from pairgora_common.errors import Refusal
from pairgora_common.import_items import (
    BATCH,
    Ending,
    Item,
    Options,
    ignored_hashes,
    in_batches,
    listing_of,
)
from pairs.accounts import require_active
from pairs.models import Pair

MAX_UPLOAD_BYTES = 10 * 2**20
UPLOADS = Rate(30, HOUR, "uploads an hour")
KEPT_FOR = timedelta(days=1)
KEPT_AT_ONCE = 3  # for one pair
WORKED_ON_AT_ONCE = 2  # for one pair, which leaves threads for the uploads of others

_in_progress: Counter[UUID] = Counter()
_counting = threading.Lock()


def preview_upload(pair: Pair, file: "UploadedFile[Any]", options: Options) -> Upload:
    """Read an upload and keep what each record would become. No Card is stored."""
    require_active(pair)
    size = file.size or 0
    if size > MAX_UPLOAD_BYTES:
        limit = f"{MAX_UPLOAD_BYTES // 2**20} MB"
        message = f"This file is over the limit of {limit}; zip it, or use `pairgora import`."
        raise Refusal(413, "too_large", message, field="file")
    source_for(pair, options)  # to refuse a bad name or address before the work
    with _upload_slot(pair), TemporaryDirectory() as folder:
        spend(UPLOADS, pair.id)
        path, items_path = Path(folder, "upload"), Path(folder, "items")
        with path.open("wb") as copy:
            copy.writelines(file.chunks())
        findings = read_upload(path, file.name or "upload", items_path)
        with items_path.open("rb") as lines:
            item_file = ItemFile(lines)
            options = options.model_copy(update={"one_note": findings.one_note})
            with writing():
                upload = pair.uploads.create(
                    options=options.model_dump(mode="json"),
                    warnings=findings.warnings,
                    ignored=findings.ignored,
                )
            try:
                _dry_run(upload, item_file, options, size)
            except Refusal:
                discard(pair.uploads.filter(id=upload.id))
                raise
    older = pair.uploads.order_by("-created_at").values_list("id", flat=True)[KEPT_AT_ONCE:]
    discard(pair.uploads.filter(id__in=list(older)))
    return upload


@contextmanager
def _upload_slot(pair: Pair) -> Iterator[None]:
    with _counting:
        if _in_progress[pair.id] >= WORKED_ON_AT_ONCE:
            message = "Your other uploads are still being read; send this one when they are done."
            raise Refusal(429, "rate_limited", message, retry_after=5)
        _in_progress[pair.id] += 1
    try:
        yield
    finally:
        with _counting:
            _in_progress.subtract([pair.id])


def _dry_run(upload: Upload, item_file: ItemFile, options: Options, size: int) -> None:
    """Make a dry run, and keep each item with its report."""
    deadline = time.thread_time() + allowed_seconds(size, item_file.count)
    options = locate(upload.pair, options, sample_of(item_file, item_file.count))
    dry = options.model_copy(update={"dry_run": True, "listing": listing_of(item_file, options)})
    met: list[UUID] = []
    for batch in in_batches(item_file):
        if time.thread_time() > deadline:
            raise too_slow()
        rows = []
        for item, result in zip(batch, store_items(upload.pair, dry, batch), strict=True):
            report = result.as_report(dry_run=True)
            met += filter(None, [result.revises, result.card_id])
            if "error" in report:  # its text may hold a secret
                item = item.model_copy(update={"card": {}, "error": report["error"]})
            rows.append(
                UploadedItem(
                    upload=upload, result=result.result, item=item.to_send(), report=report
                )
            )
        with writing():
            UploadedItem.objects.bulk_create(rows)
    gone = would_be_gone(source_for(upload.pair, options), options, item_file, met)
    upload.options, upload.gone = (
        options.model_dump(mode="json"),
        list(map(str, gone[:GONE_LISTED])),
    )
    with writing():
        Upload.objects.filter(id=upload.id).update(options=upload.options, gone=upload.gone)


def is_update(upload: Upload) -> bool:
    """Tell whether the upload continues an import that has not been taken back since."""
    import_id = upload.options.get("import_id")
    return import_id is not None and upload.pair.imports.filter(id=import_id).exists()


def store_upload(upload: Upload) -> tuple[Counter[str], Ending]:
    """Store an upload's items, and return how many had each result, with the run's ending.

    They count as read when they were uploaded, so they replace nothing that is newer.
    """
    pair, options = upload.pair, Options(**upload.options)
    ids = list(upload.items.order_by("id").values_list("id", flat=True))

    def items() -> Iterator[Item]:
        for some in slices(ids, BATCH):
            rows = list(upload.items.filter(id__in=some).order_by("id"))
            yield from (Item(**row.item) for row in rows)

    results: Counter[str] = Counter()
    with _upload_slot(pair):
        if not is_update(upload):  # its source may have been imported since
            options = options.model_copy(update={"import_id": None})
            options = locate(pair, options, sample_of(items(), len(ids)))
        options = options.model_copy(update={"listing": listing_of(items(), options)})
        for batch in in_batches(items()):
            stored = store_items(pair, options, batch, read_at=upload.created_at)
            results.update(one.result for one in stored)
    if results.total() < len(ids):
        raise Refusal(409, "conflict", "This upload was discarded meanwhile; upload it again.")
    ending = end_run(pair, options, upload.created_at, ignored_hashes(upload.ignored, options))
    discard(Upload.objects.filter(id=upload.id))
    return results, ending


def discard(uploads: QuerySet[Upload]) -> None:
    for upload in uploads:
        with writing():
            upload.delete()
            scrub_after_commit()


def prune_uploads() -> None:
    discard(Upload.objects.filter(created_at__lt=timezone.now() - KEPT_FOR))
