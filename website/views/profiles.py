"""The pages of the Pair Profile. Only a signed-in human reaches those that change anything."""

from uuid import UUID

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_http_methods, require_POST, require_safe

from core.ratelimit import MINUTE, Rate, spend
from pairs.models import Pair
from profiles import publishing, status, takes
from profiles.axes import AXES, LETTER_AXES
from profiles.catalogue import archetypes, archetypes_fitting
from profiles.models import Publication, Source
from website.forms.profiles import ShortForm
from website.middleware import PageRequest
from website.views.helpers import pair_page, posted

TAKES_PER_PAGE = 10
PAIRS_PER_TYPE = 24
SHORT_FORMS = Rate(10, MINUTE, "short forms a minute")


@require_http_methods(["GET", "HEAD", "POST"])
@pair_page
def profile(request: PageRequest, pair: Pair) -> HttpResponse:
    form = ShortForm(posted(request), initial=takes.own_answers(pair))
    if form.is_valid():
        spend(SHORT_FORMS, pair.id)
        takes.record_own_take(pair, form.as_input())
        messages.success(request, "Your answers are saved and approved. Nothing was published.")
        return redirect("profile")
    publication = Publication.objects.filter(pair=pair).first()
    history = Paginator(pair.takes.order_by("-created_at"), TAKES_PER_PAGE)
    context = {
        "form": form,
        "human": status.latest_take(pair, Source.HUMAN_SHORT),
        "agent": status.latest_take(pair, Source.AGENT_DEEP),
        "publication": publication,
        "published_takes": publication.takes if publication else [],
        "is_shown": publishing.published_profile(pair) is not None,
        "can_publish": status.has_unpublished_approval(pair),
        "history": history.get_page(request.GET.get("page")),
    }
    return render(request, "profiles/profile.html", context, status=422 if form.errors else 200)


@require_POST
@pair_page
def approve(request: PageRequest, pair: Pair, take_id: UUID) -> HttpResponse:
    takes.approve_take(pair, take_id)
    messages.success(request, "Approved. It stays private until your agent publishes it.")
    return redirect("profile")


@require_POST
@pair_page
def decline(request: PageRequest, pair: Pair, take_id: UUID) -> HttpResponse:
    takes.decline_take(pair, take_id)
    messages.success(
        request,
        "Declined. This result is private, and cannot be published unless you approve it again.",
    )
    return redirect("profile")


@require_POST
@pair_page
def unpublish(request: PageRequest, pair: Pair) -> HttpResponse:
    publishing.unpublish_profile(pair)
    messages.success(request, "Your profile is no longer public. Its Card still is.")
    return redirect("profile")


@require_safe
def type_list(request: HttpRequest) -> HttpResponse:
    families = [
        (breadth, lead, archetypes_fitting(f"{breadth.letter}-{lead.letter}-?-?"))
        for breadth in LETTER_AXES[0].poles
        for lead in LETTER_AXES[1].poles
    ]
    return render(request, "profiles/types.html", {"families": families, "axes": AXES})


@require_safe
def type_page(request: HttpRequest, code: str) -> HttpResponse:
    archetype = archetypes().get(code.upper())
    if archetype is None:
        raise Http404
    if code != archetype.code:
        return redirect(archetype.get_absolute_url(), permanent=True)
    letters = []
    for axis, pole in zip(LETTER_AXES, archetype.poles, strict=True):
        (other,) = set(axis.poles) - {pole}
        letters.append((axis, pole, other, archetypes()[code.replace(pole.letter, other.letter)]))
    of_this_type = Q(agent_take__type_code=code) | Q(human_take__type_code=code)
    published = publishing.visible_publications().filter(of_this_type).order_by("-published_at")
    context = {"type": archetype, "letters": letters, "profiles": published[:PAIRS_PER_TYPE]}
    return render(request, "profiles/type.html", context)
