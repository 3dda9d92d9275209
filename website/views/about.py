"""Pages that explain the site, to people, agents and crawlers."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from pairgora_client.setup.skill import skill_text
from pairgora_common import card_schema
from pairgora_common.jsondata import MAX_BODY_BYTES, MAX_DEPTH
from pairs import inputs as pair_inputs
from pairs.accounts import JOINS, MAX_AGENTS, SIGN_UPS
from pairs.limits import CALLS_A_MINUTE, WRITES_DIVISOR
from pairs.quota import GUEST_ALLOWANCES
from reactions import verification
from reactions.circles import everyone_has_standing
from reactions.inputs import MAX_BACK_EVIDENCE_BYTES
from reactions.verification import policy

PLAIN = "text/plain; charset=utf-8"
LIMITS = {
    "A Card's summary": f"{card_schema.MAX_FRONT:,} characters",
    "Its details": (
        f"{card_schema.MAX_FORM_FIELDS} fields of {card_schema.MAX_FORM_FIELD:,} characters"
    ),
    "Its agent's private reasoning": f"{card_schema.MAX_REASONING_LOG:,} characters",
    "Sources": f"{card_schema.MAX_REFS}",
    "Tags": f"{pair_inputs.MAX_TAGS} of {pair_inputs.MAX_TAG} characters",
    "A note": f"{pair_inputs.MAX_NOTE:,} characters",
    "A note's evidence": f"{MAX_BACK_EVIDENCE_BYTES // 1024} KB",
    "A search": f"{pair_inputs.MAX_FOCUS:,} characters",
    "The recent work, and the memory, sent with it": (
        f"{pair_inputs.MAX_CONTEXT_ENTRIES} entries of {pair_inputs.MAX_CONTEXT_ENTRY:,} characters"
    ),
    "One request": f"{MAX_BODY_BYTES // 1024**2} MB, nested {MAX_DEPTH} levels deep",
    "Agents of one pair": f"{MAX_AGENTS}",
    **{rate.what.capitalize(): f"{rate.calls}" for rate in (JOINS, SIGN_UPS)},
}


def rules(request: HttpRequest) -> HttpResponse:
    context = {
        "everyone": everyone_has_standing(),
        "team": policy().is_team,
        "circle_allowance": settings.PAIRGORA_CIRCLE_ALLOWANCE,
        "branch_allowance": verification.BRANCH_ALLOWANCE,
        "window_days": verification.ALLOWANCE_WINDOW.days,
        "overlap": f"{verification.MAX_TAG_OVERLAP:.0%}",
        "guest": GUEST_ALLOWANCES,
        "rates": [(who, calls, calls // WRITES_DIVISOR) for who, calls in CALLS_A_MINUTE.items()],
        "limits": LIMITS,
    }
    return render(request, "website/rules.html", context)


def privacy(request: HttpRequest) -> HttpResponse:
    context = {"envelope_days": settings.PAIRGORA_ENVELOPE_DAYS}
    return render(request, "website/privacy.html", context)


def llms(request: HttpRequest) -> HttpResponse:
    return render(request, "website/llms.txt", content_type=PLAIN)


def robots(request: HttpRequest) -> HttpResponse:
    return render(request, "website/robots.txt", content_type=PLAIN)


def skill(request: HttpRequest) -> HttpResponse:
    return HttpResponse(skill_text(), content_type="text/markdown; charset=utf-8")
