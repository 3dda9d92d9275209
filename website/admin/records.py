"""The moderation log, and the private records, of which staff see only that they exist."""

from collections.abc import Iterable
from typing import Any

from django.contrib import admin
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.html import format_html

from cards.models import Card, CardInterior, CardTag, Change, Citation
from community.models import Entry, ModerationAct, Report
from pairs.models import (
    Activity,
    Agent,
    DayUse,
    Notice,
    Pair,
    Session,
    Steering,
    Token,
)
from profiles.models import Publication, Take
from reactions.models import Reaction
from website.admin.base import MAX_SEARCH, ReadOnlyAdmin, page_url, register_metadata
from website.admin.search import with_words

_SUBJECTS = {model._meta.model_name: model for model in (Card, Reaction, Entry, Report, Pair, User)}
_NAMED_BY: dict[Any, list[str]] = {
    Pair: ["name", "user__username"],
    User: ["username", "pair__name"],
}
_MAX_NAMED = 500


def _add_subject_names(acts: Iterable[ModerationAct]) -> None:
    """Set `subject_name`. Names are not logged, so that deleting an account erases them."""
    names: dict[tuple[str, str], str] = {}
    for model, (column, *_) in _NAMED_BY.items():
        kind = model._meta.model_name
        rows = model.objects.filter(pk__in=[a.subject_id for a in acts if a.subject_type == kind])
        names |= {(kind, str(pk)): name for pk, name in rows.values_list("pk", column)}
    for act in acts:
        vars(act)["subject_name"] = names.get((act.subject_type, act.subject_id), "")


@admin.register(ModerationAct)
class ModerationLogAdmin(ReadOnlyAdmin[ModerationAct]):
    list_display = ["at", "by", "act", "subject", "reason"]
    url_filters = ("subject_id",)
    search_fields = ["reason", "act", "staff_name", "subject_id"]
    ordering = ["-id"]
    fields = ["at", "by", "act", "subject", "reason"]

    def by(self, act: ModerationAct) -> str:
        if act.staff_name and not act.staff_id:
            return f"{act.staff_name} (account deleted)"
        return act.staff_name or "-"

    def get_changelist_instance(self, request: HttpRequest) -> Any:
        changelist = super().get_changelist_instance(request)
        _add_subject_names(changelist.result_list)
        return changelist

    def subject(self, act: ModerationAct) -> str:
        if not hasattr(act, "subject_name"):
            _add_subject_names([act])
        label = f"{act.subject_type} {vars(act)['subject_name'] or act.subject_id[:8]}"
        if model := _SUBJECTS.get(act.subject_type):
            return format_html('<a href="{}">{}</a>', page_url(model, act.subject_id), label)
        return label

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[ModerationAct], search_term: str
    ) -> tuple[QuerySet[ModerationAct], bool]:
        """Also find acts by the name of the pair or account that they concern."""
        found, _ = super().get_search_results(request, queryset, search_term)
        if search := search_term.strip()[:MAX_SEARCH]:
            for model, columns in _NAMED_BY.items():
                named = model.objects.filter(with_words(columns, search))[:_MAX_NAMED]
                ids = [str(pk) for pk in named.values_list("pk", flat=True)]
                found |= queryset.filter(subject_type=model._meta.model_name, subject_id__in=ids)
        return found, False


register_metadata(
    Agent, "pair", "model_base", "service_tier", "last_used_at", "revoked_at", "created_at"
)
register_metadata(Token, "agent", "created_at")
register_metadata(Session, "pair", "agent", "started_at", "last_active_at")
register_metadata(Activity, "pair", "kind", "at")
register_metadata(Steering, "pair", "delivered_at", "at")
register_metadata(Notice, "pair", "kind", "read_at", "at")
register_metadata(DayUse, "pair", "allowance", "used", "day")
register_metadata(CardInterior, "card")
register_metadata(CardTag, "card", "id")
register_metadata(Citation, "synthesis", "id")
register_metadata(Change, "card_id", "id")
register_metadata(Take, "pair", "source", "catalogue_version", "approved_at", "created_at")
register_metadata(Publication, "pair", "card", "published_at")
