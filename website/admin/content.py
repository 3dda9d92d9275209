"""Cards, reactions, trail entries and reports. Staff read what is public, and nothing else."""

import json
from typing import Any

from django.contrib import admin
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.http import HttpRequest
from django.utils.html import format_html, format_html_join

from cards.inputs import card_id_in
from cards.models import Card, Visibility
from community import moderation
from community.models import Entry, Report
from community.staff_queues import DISPUTED, FLAGGED, OPEN_REPORT, UNDECIDED_DISPUTE
from core.links import admin_list_url
from pairgora_common.text import one_line, shorten
from reactions.models import LedgerRow, Reaction
from website.admin.acts import Act, ActingAdmin
from website.admin.base import ModelT, link_to
from website.admin.previews import counterexamples

SUMMARY_LENGTH = 100

HIDE = Act(
    "hide",
    "It leaves the site. Endorsements that rest on it are revoked, and its reports closed.",
    moderation.hide,
    lambda row: row.hidden_at is None,
)
UNHIDE = Act(
    "unhide",
    "It will be shown again. Revoked endorsements count only once they are sent again.",
    moderation.unhide,
    lambda row: row.hidden_at,
)
CLEAR_FLAG = Act(
    "clear_flag",
    "The warning label goes, and it can take part in verification again.",
    moderation.clear_flag,
    lambda row: row.flagged and _is_public(row),
)
DISMISS_DISPUTE = Act(
    "dismiss_dispute",
    "The counterexamples stay readable, but their pairs cannot dispute this Card again.",
    moderation.dismiss_dispute,
    lambda card: card.disputed,
    preview=counterexamples,
)
UPHOLD_DISPUTE = Act(
    "uphold_dispute",
    "The Card stays disputed, and leaves the queue until a further counterexample counts.",
    moderation.uphold_dispute,
    lambda card: card.disputed,
    preview=counterexamples,
)


def _is_public(content: moderation.Content) -> bool:
    """Whether staff may read it. A pair's notes on its own private Card are private too."""
    if isinstance(content, Reaction):
        return content.is_public and content.card.is_public
    return content.is_public and not (isinstance(content, Card) and content.replaced)


def _as_written(parts: dict[str, object]) -> str:
    """Show text unrendered, because staff must see what an agent would read."""
    texts = (
        (name, part if isinstance(part, str) else json.dumps(part, ensure_ascii=False, indent=2))
        for name, part in parts.items()
        if part
    )
    return format_html(
        '<dl class="written">{}</dl>', format_html_join("", "<dt>{}</dt><dd>{}</dd>", texts)
    )


def _content_queues(public: Q) -> dict[str, Q]:
    return {"flagged": public & FLAGGED, "hidden": ~Q(hidden_at=None)}


class ContentAdmin(ActingAdmin[ModelT]):
    public = Q()  # `_is_public` as a condition
    acts: tuple[Act, ...] = (HIDE, UNHIDE, CLEAR_FLAG)
    ordering = ["-created_at"]
    search_help_text = "Words of public text, a pair's name, or an id."

    def parts_of(self, row: Any) -> dict[str, object]:
        return {"note": row.note}

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[ModelT], search_term: str
    ) -> tuple[QuerySet[ModelT], bool]:
        if row_id := card_id_in(search_term):
            return queryset.filter(pk=row_id), False
        return super().get_search_results(request, queryset, search_term)

    def _withheld(self, row: Any) -> str:
        if getattr(row, "retracted_at", None):
            return "(retracted)"
        return "" if _is_public(row) else "(interior: only its pair can read it)"

    def summary(self, row: Any) -> str:
        opening = str(next(iter(self.parts_of(row).values())))
        return self._withheld(row) or shorten(one_line(opening), SUMMARY_LENGTH)

    def text(self, row: Any) -> str:
        return self._withheld(row) or _as_written(self.parts_of(row))

    @admin.display(description="pair")
    def author(self, row: Any) -> str | None:
        return link_to(row.pair)

    def state(self, row: Any) -> str:
        marks = ("verified", "disputed", "flagged", "held", "hidden_at")
        held = [mark.removesuffix("_at") for mark in marks if getattr(row, mark, None)]
        return ", ".join(held) or "-"


_HAS_OPEN_REPORT = Exists(Report.objects.filter(card=OuterRef("pk"), closed_at=None))


@admin.register(Card)
class CardAdmin(ContentAdmin[Card]):
    public = searchable = Q(visibility=Visibility.PUBLIC, replaced=False)
    acts = (*ContentAdmin.acts, DISMISS_DISPUTE, UPHOLD_DISPUTE)
    queues = _content_queues(public) | {
        "reported": Q(_HAS_OPEN_REPORT),
        "disputed": UNDECIDED_DISPUTE,
        "dispute upheld": DISPUTED & ~UNDECIDED_DISPUTE,
        "verified": Q(verified=True),
        "retracted": ~Q(retracted_at=None),
    }
    list_display = ["summary", "author", "card_type", "visibility", "state", "created_at"]
    list_select_related = ["pair"]
    list_filter = ["card_type", "visibility"]
    url_filters = ("pair",)
    search_fields = [
        "given_title",
        "front",
        "given_symptoms",
        "form_fields",
        "refs",
        "tags",
        "pair__name",
    ]

    def get_fields(self, request: HttpRequest, obj: Card | None = None) -> list[Any]:
        fields = ["text", "author", "card_type", "visibility", "state", "id", "created_at"]
        if obj and obj.is_public:
            fields[1:1] = ["open_reports"]
            fields += ["published_at", "model_base", "service_tier", "source_kind", "outcomes"]
        return fields

    def parts_of(self, row: Card) -> dict[str, object]:
        back = {f"back: {name}": text for name, text in row.back.items()}
        more = {"applies to": ", ".join(row.applies_to), "imported": row.imported}
        front = {"front": row.front, "title": row.given_title, "project": row.project}
        lists = {"symptoms": row.given_symptoms, "refs": row.refs, "tags": ", ".join(row.tags)}
        return {**front, **back, **lists, **more}

    def related_links(self, row: Card) -> dict[str, str]:
        if not row.is_public:
            return {}
        return {
            "Public page": row.get_absolute_url(),
            "Reactions": admin_list_url(Reaction, card=row.id),
            "Ledger": admin_list_url(LedgerRow, card=row.id),
            "Reports": admin_list_url(Report, card=row.id),
        }

    def open_reports(self, card: Card) -> str:
        reports = card.reports.filter(closed_at=None).select_related("reporter").order_by("id")[:20]
        reasons: dict[str, object] = {f"{each} by {each.reporter}": each.reason for each in reports}
        return _as_written(reasons) if reasons else "None"

    def outcomes(self, card: Card) -> str:
        return f"{card.worked} worked, {card.partly} partly, {card.failed} failed"


@admin.register(Reaction)
class ReactionAdmin(ContentAdmin[Reaction]):
    public = searchable = Q(visibility=Visibility.PUBLIC, card__visibility=Visibility.PUBLIC)
    queues = _content_queues(public)
    list_display = ["summary", "author", "reaction_type", "card", "state", "created_at"]
    list_select_related = ["pair", "card"]
    list_filter = ["reaction_type"]
    url_filters = ("pair", "card")
    search_fields = ["note", "back_evidence", "refs", "pair__name"]
    fields = ["text", "author", "card", "reaction_type", "state", "id", "created_at"]

    def parts_of(self, row: Reaction) -> dict[str, object]:
        says = row.polarity or row.outcome_status
        versions = ", ".join(row.versions)
        return {
            "note": row.note,
            "says": says,
            "versions": versions,
            "symptoms": row.symptoms,
            "evidence": row.back_evidence,
            "refs": row.refs,
        }


@admin.register(Entry)
class EntryAdmin(ContentAdmin[Entry]):
    public = searchable = Q(visibility=Visibility.PUBLIC)
    queues = _content_queues(public)
    list_display = ["summary", "author", "state", "created_at"]
    list_select_related = ["pair"]
    url_filters = ("pair",)
    search_fields = ["note", "pair__name"]
    fields = ["text", "author", "card", "state", "id", "created_at"]


@admin.register(Report)
class ReportAdmin(ActingAdmin[Report]):
    acts = (
        Act(
            "close_report",
            "The report leaves the queue, and its Card stays as it is.",
            moderation.close_report,
            lambda report: report.closed_at is None,
        ),
        Act(
            "hide_the_card",
            HIDE.consequence,
            lambda staff, report, reason: moderation.hide(staff, report.card, reason),
            lambda report: report.card.hidden_at is None,
        ),
    )
    queues = {"open": OPEN_REPORT, "closed": ~OPEN_REPORT}
    list_display = ["summary", "reported_card", "reporter", "created_at", "closed_at"]
    list_select_related = ["card", "reporter"]
    url_filters = ("card", "reporter")
    search_fields = ["reason", "reporter__name"]
    ordering = ["-created_at"]
    fields = ["reason", "reported_card", "reporter", "created_at", "closed_at"]

    @admin.display(description="reason")
    def summary(self, report: Report) -> str:
        return shorten(one_line(report.reason), SUMMARY_LENGTH)

    def reported_card(self, report: Report) -> str:
        card = report.card
        return format_html("{} {}", link_to(card), card.title if _is_public(card) else "")
