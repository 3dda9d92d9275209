"""The list of projects, and each project's page."""

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from cards.projects import project_counts
from website.trail_filters import Filters, read_project
from website.views.paging import page_of, page_of_cards

PROJECTS_SHOWN = 100


def project_list(request: HttpRequest) -> HttpResponse:
    page = page_of(request, project_counts(None), PROJECTS_SHOWN)
    return render(request, "website/projects.html", {"page": page})


def project_page(request: HttpRequest, remote: str) -> HttpResponse:
    """List a project's public Cards. With none it is a 404, so a private one stays unknown."""
    filters = Filters(project=read_project(remote))
    cards = filters.newest_cards()
    if not filters.project or not cards.exists():
        raise Http404
    if filters.project != remote:
        return redirect("project", filters.project)
    context = {"filters": filters, "page": page_of_cards(request, cards)}
    return render(request, "website/project.html", context)
