"""My pair's imports: the list, an upload with its preview, and the review of one import."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

from django import forms
from django.contrib import messages
from django.db.models import Count, Prefetch, QuerySet
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.template.defaultfilters import pluralize
from django.utils import timezone

from cards.access import visible_cards
from cards.models import Card, Visibility
from community.importing import managing, uploads
from community.importing.locating import source_for
from community.importing.models import Import, UploadedItem
from community.importing.run import record_name
from community.importing.syncing import gone_since
from pairgora_client.readers.limits import LIMITS
from pairgora_common.errors import invalid
from pairgora_common.import_items import MAX_NAME, MAX_SOURCE_URL, Options, file_and_line
from pairgora_common.text import clean_text, shorten
from pairs.models import Pair
from reactions.access import live_reactions
from website.middleware import PageRequest
from website.views.helpers import confirm_page, form_page, pair_page
from website.views.paging import page_of

RESULTS = {
    "stored": "New",
    "revised": "Revised",
    "known": "Already there",
    "skipped": "Skipped",
    "refused": "Refused",
}


class UploadForm(forms.Form):
    file = forms.FileField(
        label="A file, or a zip of a folder",
        help_text=f"Up to {uploads.MAX_UPLOAD_BYTES // 2**20} MB, "
        f"{LIMITS.unpacked_bytes // 2**20} MB unpacked, "
        f"and {LIMITS.records:,} files or records.",
    )
    name = forms.CharField(
        label="The source's name",
        required=False,
        max_length=MAX_NAME,
        help_text="Shown on its Cards; the file's name if you leave it empty. "
        "Give a new name only to a source that you have not imported before.",
    )
    url = forms.CharField(
        label="Its address on the web",
        required=False,
        max_length=MAX_SOURCE_URL,
        widget=forms.URLInput,
        help_text="Optional. Each Card then links to where it came from.",
    )
    licence = forms.CharField(
        label="Its licence", required=False, max_length=MAX_NAME, help_text="Optional."
    )
    project = forms.CharField(
        label="Only in the project",
        required=False,
        max_length=MAX_SOURCE_URL,
        help_text="Optional. A repository's git address, if these notes hold nowhere else.",
    )


@dataclass(frozen=True)
class Listed:
    source: Import
    cards: int
    unpublished: int


def listed(source: Import) -> Listed:
    return Listed(
        source, managing.imported_cards(source).count(), managing.unpublished_cards(source).count()
    )


@pair_page
def import_list(request: PageRequest, pair: Pair) -> HttpResponse:
    page = page_of(request, pair.imports.order_by("-read_at"))
    context = {"page": page, "imports": list(map(listed, page)), "uploads": pair.uploads.all()}
    return render(request, "importing/list.html", context)


@pair_page
def upload_page(request: PageRequest, pair: Pair) -> HttpResponse:
    """Take an upload to preview. With `?import=ID` it is a new version of that import."""
    chosen = _chosen(request.GET.getlist("import"))
    source = get_object_or_404(pair.imports, id=chosen[0]) if chosen else None

    def preview(given: dict[str, Any]) -> HttpResponse:
        file = given.pop("file")
        typed = {key: clean_text(text) or text for key, text in given.items() if text}
        about = {"name": shorten(clean_text(file.name) or "Upload", MAX_NAME)} | typed
        options = Options(**about, is_named="name" in typed, import_id=source and source.id)
        return redirect(uploads.preview_upload(pair, file, options))

    form = UploadForm(request.POST, request.FILES) if request.method == "POST" else UploadForm()
    if source:
        del form.fields["name"]
    return form_page(request, "importing/upload.html", form, preview, {"source": source})


@pair_page
def preview_page(request: PageRequest, pair: Pair, upload_id: UUID) -> HttpResponse:
    upload = pair.uploads.filter(id=upload_id).first()
    if upload is None:
        messages.info(request, "That upload has been imported or discarded.")
        return redirect("imports")
    if request.method == "POST" and "discard" in request.POST:
        uploads.discard(pair.uploads.filter(id=upload_id))
        messages.success(request, "The upload is discarded.")
        return redirect("imports")
    if request.method == "POST":
        results, ending = uploads.store_upload(upload)
        told = [
            f"{results[key]:,} {label.lower()}" for key, label in RESULTS.items() if results[key]
        ]
        told += [f"{ending['gone_count']:,} gone from the source"] if ending["gone_count"] else []
        messages.success(request, f"Imported: {', '.join(told)}.")
        return redirect(urlsplit(ending["page"]).path or "imports")
    counts = Counter(dict(upload.items.values_list("result").annotate(Count("id"))))
    items, shown = upload.items.order_by("id"), request.GET.get("show")
    page = page_of(request, items.filter(result=shown) if shown in RESULTS else items)
    options = Options(**upload.options)
    if not uploads.is_update(upload):
        options = options.model_copy(update={"import_id": None})
    source = source_for(pair, options)
    gone = visible_cards(pair).filter(id__in=upload.gone).select_related("interior")
    context = {
        "upload": upload,
        "source": source,
        "is_update": pair.imports.filter(id=source.id).exists(),
        "to_store": counts["stored"] + counts["revised"],
        "public": upload.items.filter(report__state="public").count(),
        "recognisable": upload.items.filter(report__has_key="recognisable").count(),
        "turns_private": upload.items.filter(report__has_key="made_private").count(),
        "gone": [(card, record_name(card)) for card in gone.order_by("created_at")],
        "filters": [(key, label, counts[key]) for key, label in RESULTS.items() if counts[key]],
        "shown": shown,
        "page": page,
        "rows": [_previewed(pair, row) for row in page],
    }
    return render(request, "importing/preview.html", context)


def _previewed(pair: Pair, row: UploadedItem) -> dict[str, Any]:
    report = row.report
    card = None
    if "card" in report:
        columns = dict(report["card"])
        columns["given_title"] = columns.pop("title", "")
        columns["given_symptoms"] = columns.pop("symptoms", [])
        card = Card(pair=pair, unsourced=not columns["refs"], **columns)
    return {
        "report": report,
        "label": RESULTS[row.result],
        "card": card,
        "place": file_and_line(report),
    }


@pair_page
def import_page(request: PageRequest, pair: Pair, import_id: UUID) -> HttpResponse:
    source = get_object_or_404(pair.imports, id=import_id)
    lists: dict[str, tuple[str, QuerySet[Card]]] = {
        "": ("All", managing.imported_cards(source)),
        "private": ("Not public", managing.unpublished_cards(source)),
        "public": ("Public", managing.imported_cards(source).filter(visibility=Visibility.PUBLIC)),
        "gone": ("Gone from the source", gone_since(source, source.read_at)),
    }
    shown = request.GET.get("show", "")
    shown = shown if shown in lists else ""
    seen_at = timezone.now()
    notes = Prefetch("reactions", live_reactions().order_by("created_at"), "notes")
    cards = lists[shown][1].select_related("pair", "import_row", "interior").prefetch_related(notes)
    page = page_of(request, cards.order_by("created_at", "id"))
    context = {
        "source": source,
        "filters": [(key, label, rows.count()) for key, (label, rows) in lists.items()],
        "shown": shown,
        "page": page,
        "has_private": any(not card.is_public for card in page),
        "shown_a_day": managing.SHOWN_A_DAY,
        "publishable": managing.unpublished_cards(source).filter(import_row__draft=False).count(),
        "seen_at": seen_at.isoformat(),
    }
    return render(request, "importing/import.html", context)


@pair_page
def publish(request: PageRequest, pair: Pair, import_id: UUID) -> HttpResponse:
    source = get_object_or_404(pair.imports, id=import_id)
    if request.method != "POST":
        return redirect(source)
    try:
        seen_at = datetime.fromisoformat(request.POST.get("seen_at", "")).astimezone()
    except (ValueError, OverflowError):
        raise invalid("seen_at", "Open the import's page again, and publish from there.") from None
    chosen = None if "all" in request.POST else _chosen(request.POST.getlist("card"))
    if chosen == []:
        messages.info(request, "Tick the Cards to publish first.")
    elif count := managing.publish_import(source, seen_at, chosen):
        messages.success(request, f"{count:,} Card{pluralize(count, ' is,s are')} public.")
    else:
        messages.info(request, "None of those was left to publish.")
    return redirect(source)


@pair_page
def retract(request: PageRequest, pair: Pair, import_id: UUID) -> HttpResponse:
    """Retract the ticked Cards, after asking at an address that lists them."""
    source = get_object_or_404(pair.imports, id=import_id)
    chosen = _chosen(request.POST.getlist("card") or request.GET.getlist("card"))
    if not chosen:
        messages.info(request, "Tick the Cards to retract first.")
    elif "card" in request.POST:
        return redirect(f"{request.path}?{'&'.join(f'card={card_id}' for card_id in chosen)}")
    elif request.method != "POST":
        return confirm_page(
            request,
            question=f"Retract {len(chosen)} Card{pluralize(len(chosen))}?",
            consequence="Their text is erased, with their earlier versions. A later import of this "
            "source leaves them out until their records change.",
            button="Retract",
            back=source.get_absolute_url(),
            danger=True,
        )
    else:
        count = managing.retract_chosen(source, chosen)
        messages.success(request, f"{count:,} Card{pluralize(count, ' is,s are')} retracted.")
    return redirect(source)


@pair_page
def take_back(request: PageRequest, pair: Pair, import_id: UUID) -> HttpResponse:
    source = get_object_or_404(pair.imports, id=import_id)
    if request.method != "POST":
        count = managing.imported_cards(source).count()
        return confirm_page(
            request,
            question=f"Take back “{source.name}”?",
            consequence=f"Its {count:,} Card{pluralize(count, ' is,s are')} retracted with all "
            "earlier versions, and their text is erased. You can import the source again, but "
            "others' notes and outcomes do not move to the new Cards.",
            button="Take it all back",
            back=source.get_absolute_url(),
            danger=True,
        )
    managing.take_back(source)
    messages.success(request, "The import is taken back, and its Cards are erased.")
    return redirect("imports")


def _chosen(values: list[str]) -> list[UUID]:
    chosen = []
    for value in values[: managing.AT_ONCE]:
        with suppress(ValueError):
            chosen.append(UUID(value))
    return chosen
