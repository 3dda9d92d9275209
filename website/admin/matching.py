"""Matching as staff see it: metadata only, except what a reporter was shown."""

from typing import Any, cast

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.models import User
from django.db.models import Count, Q, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import URLPattern, path, reverse
from django.utils.html import format_html

from matching import models
from matching.moderation import review_mailbox
from website.admin.base import MetadataAdmin, register_metadata

REPORTS_SHOWN = 50

register_metadata(models.Salt, "id")
register_metadata(models.Identity, "id", "merged_into", "revoked_at", "created_at")
register_metadata(models.Contact, "identity", "mailbox", "verified_at")
register_metadata(models.Code, "purpose", "mailed", "tries", "used", "created_at")
register_metadata(models.Need, "id", "state", "mailbox", "expires_at", "created_at")
register_metadata(models.Entry, "id", "need", "queued_at")
register_metadata(models.Match, "public_id", "state", "failures", "created_at")
register_metadata(models.Side, "match", "need", "id")
register_metadata(models.Notification, "id", "attempts", "due_at")
register_metadata(models.Review, "mailbox", "staff_name", "decision", "reason", "created_at")
register_metadata(models.Lease, "job", "working", "ends_at")


def _review_link(mailbox: models.Mailbox) -> str:
    url = reverse("admin:matching_mailbox_review", args=[mailbox.pk])
    return format_html('<a href="{}">Review</a>', url)


@admin.register(models.Report)
class ReportAdmin(MetadataAdmin):
    list_display = ("created_at", "reason", "reported", "reporter", "decide")
    list_select_related = ("reported", "reporter")
    ordering = ("-created_at",)
    queues = models.Report.QUEUES

    @admin.display(description="Decision")
    def decide(self, report: models.Report) -> str:
        return _review_link(report.reported)


class ReviewForm(forms.Form):
    decision = forms.ChoiceField(
        choices=[
            (models.Review.Decision.UNFREEZE, "Unfreeze, or leave unfrozen"),
            (models.Review.Decision.FREEZE, "Freeze, or keep frozen"),
        ],
        widget=forms.RadioSelect,
    )
    reason = forms.CharField(max_length=1000, widget=forms.Textarea({"rows": 3}))
    # The newest open report on the page. One that arrives later was not read, so it stays open.
    last_seen = forms.IntegerField(
        required=False, min_value=0, max_value=2**63 - 1, widget=forms.HiddenInput
    )


@admin.register(models.Mailbox)
class MailboxAdmin(MetadataAdmin):
    list_display = ("id", "frozen_at", "open_reports", "decide")
    queues = models.Mailbox.QUEUES

    def get_queryset(self, request: HttpRequest) -> QuerySet[models.Mailbox]:
        reports = Count("reports", filter=Q(reports__review=None))
        return models.Mailbox.objects.annotate(open_reports=reports)

    @admin.display(ordering="open_reports")
    def open_reports(self, mailbox: Any) -> int:
        return int(mailbox.open_reports)

    @admin.display(description="Decision")
    def decide(self, mailbox: models.Mailbox) -> str:
        return _review_link(mailbox)

    def get_urls(self) -> list[URLPattern]:
        view = self.admin_site.admin_view(self.review)
        return [
            path("<uuid:pk>/review/", view, name="matching_mailbox_review"),
            *super().get_urls(),
        ]

    def review(self, request: HttpRequest, pk: str) -> HttpResponse:
        mailbox = get_object_or_404(models.Mailbox, pk=pk)
        open_reports = mailbox.reports.filter(review=None).order_by("pk")
        shown = list(open_reports[:REPORTS_SHOWN])
        form = ReviewForm(
            request.POST if request.method == "POST" else None,
            initial={"last_seen": shown[-1].pk if shown else 0},
        )
        if form.is_valid():
            review_mailbox(mailbox, cast(User, request.user), **form.cleaned_data)
            if open_reports.exists():
                message = "The decision is logged. These reports were not on that page, and wait."
                self.message_user(request, message, messages.WARNING)
                return redirect(request.path)
            self.message_user(request, "The decision is logged, and the open reports are settled.")
            return redirect("admin:matching_mailbox_changelist")
        settled = mailbox.reports.exclude(review=None).order_by("-pk")[:REPORTS_SHOWN]
        context = {
            **self.admin_site.each_context(request),
            "title": f"Review {mailbox}",
            "mailbox": mailbox,
            "reports": [*shown, *settled],
            "form": form,
        }
        return render(request, "matching/review.html", context)
