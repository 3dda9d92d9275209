"""What every admin page shares: nothing is editable, and only listed columns can be seen."""

from collections.abc import Callable, Iterable, Mapping
from functools import cache
from typing import Any, TypeVar

from django.apps import apps
from django.contrib import admin
from django.db.models import DateField, DateTimeField, Model, Q, QuerySet
from django.http import HttpRequest
from django.urls import reverse
from django.utils.html import format_html

from core.links import QUEUE
from matching import policy as matching_policy
from website.admin.search import with_id, with_words
from website.templatetags.pages import local

ModelT = TypeVar("ModelT", bound=Model)

MAX_SEARCH = 200
_OWNERS = ("pair", "user")
_DJANGOS_OWN = ("admin", "auth", "contenttypes")


def page_url(model: type[Model], pk: object) -> str:
    return reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_change", args=[pk])


def link_to(row: Model | None) -> str | None:
    if row is None:
        return None
    return format_html('<a href="{}">{}</a>', page_url(type(row), row.pk), row)


@cache
def _time_column(field: "DateTimeField[Any, Any]") -> Callable[[Model], str | None]:
    """A column that shows this field in the reader's time zone."""

    def column(row: Model) -> str | None:
        moment = getattr(row, field.name)
        return local(moment, "datetime") if moment else None

    column.__name__ = field.name
    return admin.display(description=field.verbose_name, ordering=field.name)(column)


class QueueFilter(admin.SimpleListFilter):
    title = "state"
    parameter_name = QUEUE

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        self.queues: Mapping[str, Q] = model_admin.queues
        return [(name, name.capitalize()) for name in self.queues]

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(self.queues.get(self.value() or "", Q()))


class ReadOnlyAdmin(admin.ModelAdmin[ModelT]):
    """A read-only admin for all staff. Subclasses name their `fields`, so new columns hide."""

    queues: Mapping[str, Q] = {}  # named states to filter by
    url_filters: tuple[str, ...] = ()  # relations that other pages' links filter by
    searchable = Q()  # the rows whose text may be searched
    list_per_page = 50
    show_full_result_count = False
    show_facets = admin.ShowFacets.NEVER
    view_on_site = False

    def has_module_permission(self, request: HttpRequest) -> bool:
        is_off = self.opts.app_label == "matching" and not matching_policy.is_enabled()
        return self.has_view_permission(request) and not is_off

    def has_view_permission(self, request: HttpRequest, obj: ModelT | None = None) -> bool:
        return request.user.is_active and request.user.is_staff

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: ModelT | None = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: ModelT | None = None) -> bool:
        return False

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return self._with_local_times(self.list_display)

    def get_fieldsets(self, request: HttpRequest, obj: ModelT | None = None) -> list[Any]:
        return [(None, {"fields": self._with_local_times(self.get_fields(request, obj))})]

    def _with_local_times(self, columns: Iterable[Any]) -> list[Any]:
        times = {one.name: one for one in self.opts.fields if isinstance(one, DateTimeField)}
        return [_time_column(times[name]) if name in times else name for name in columns]

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return [QueueFilter, *self.list_filter] if self.queues else list(self.list_filter)

    def lookup_allowed(self, lookup: str, value: str, request: HttpRequest | None = None) -> bool:
        """Allow only the listed filters. A filter on any other column would reveal hidden text."""
        offered = [f"{name}__exact" for name in self.list_filter]
        return lookup in (*offered, *self.url_filters) or (lookup == QUEUE and bool(self.queues))

    def get_search_results(
        self, request: HttpRequest, queryset: QuerySet[ModelT], search_term: str
    ) -> tuple[QuerySet[ModelT], bool]:
        search = search_term.strip()[:MAX_SEARCH]
        if not (search and self.search_fields):
            return queryset, False
        by_words = self.searchable & with_words(self.search_fields, search)
        return queryset.filter(by_words | with_id(queryset, search)), False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> Any:
        name = str(self.opts.verbose_name_plural)
        queue = request.GET.get(QUEUE)
        title = name[:1].upper() + name[1:] + (f": {queue}" if queue in self.queues else "")
        return super().changelist_view(request, {"title": title, **(extra_context or {})})


class MetadataAdmin(ReadOnlyAdmin[Any]):
    """A list with no page for a row, since even a row's key or label may be a secret."""

    list_display_links = None
    actions = None

    def get_object(self, request: HttpRequest, object_id: str, from_field: Any = None) -> None:
        return None

    def row(self, _: Model) -> str:
        return "(not shown)"


def register_metadata(model: type[Model], *columns: str) -> None:
    """Show only these columns of a model, newest first by the last of them."""
    relations = [name for name in columns if model._meta.get_field(name).is_relation]
    admin.site.register(
        model,
        MetadataAdmin,
        list_display=columns,
        list_select_related=relations,
        url_filters=relations,
        ordering=[f"-{columns[-1]}"],
    )


def register_the_rest() -> None:
    """Register each remaining model with a list that shows only its rows' owners and dates."""
    for model in apps.get_models():
        if not admin.site.is_registered(model) and model._meta.app_label not in _DJANGOS_OWN:
            fields = model._meta.fields
            owners = [one.name for one in fields if one.is_relation and one.name in _OWNERS]
            dates = [one.name for one in fields if isinstance(one, DateField)]
            if owners or dates:
                register_metadata(model, *owners, *dates)
            else:
                admin.site.register(model, MetadataAdmin, list_display=["row"])
