"""The page that explains matching to humans, and the skill that explains it to agents."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from core.links import absolute_url
from matching import policy


@require_safe
def about(request: HttpRequest) -> HttpResponse:
    return render(request, "matching/about.html", _facts())


@require_safe
def skill(request: HttpRequest) -> HttpResponse:
    markdown = "text/markdown; charset=utf-8"
    return render(request, "matching/skill.md", _facts(), content_type=markdown)


def _facts() -> dict[str, object]:
    if not policy.is_enabled():
        raise Http404
    return {"policy": policy, "site_url": absolute_url("")}
