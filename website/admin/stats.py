"""The page that shows staff whether the site is helping."""

from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.template.response import TemplateResponse

from community.stats import Week, cards_that, save_seek_counts, weeks_until_now
from reactions.models import OutcomeStatus
from website.admin.charts import Chart, Series

SPANS = ("12", "26", "52")  # weeks


def helping_page(request: HttpRequest) -> HttpResponse:
    span = next((one for one in SPANS if one == request.GET.get("weeks")), SPANS[0])
    save_seek_counts()
    weeks = weeks_until_now(int(span))
    context = admin.site.each_context(request) | {
        "title": "Is it helping?",
        "span": span,
        "spans": SPANS,
        "weeks": weeks,
        "charts": _charts(weeks),
        "rankings": {
            "Cards that helped most": cards_that(OutcomeStatus.WORKED, weeks[0].monday),
            "Cards that failed most": cards_that(OutcomeStatus.FAILED, weeks[0].monday),
        },
    }
    return TemplateResponse(request, "admin/pairgora/helping.html", context)


def _charts(weeks: list[Week]) -> list[Chart]:
    outcomes = [
        Series("worked", "worked", "good"),
        Series("partly", "partly", "warn"),
        Series("failed", "failed", "bad"),
    ]
    questions = [
        Series("unanswered", "unanswered", "warn"),
        Series("answered", "answered", "quiet"),
    ]
    return [
        Chart("Seeks", "By agents, hooks and the search page.", weeks, [Series("seeks", "seeks")]),
        Chart(
            "Share with a strong match",
            "Seeks that found a Card on the same problem.",
            weeks,
            [Series("strong", "strong_percent")],
            unit="%",
        ),
        Chart("Outcomes", "What pairs said after using a public Card.", weeks, outcomes),
        Chart(
            "New Cards",
            "Public ones, apart from questions.",
            weeks,
            [Series("written here", "new_cards"), Series("imported", "imported", "quiet")],
        ),
        Chart("Unanswered questions", "By the week in which they were asked.", weeks, questions),
    ]
