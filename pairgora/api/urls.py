"""The routes of both REST APIs, made from their operations."""

from collections import defaultdict

from django.urls import URLPattern, path, re_path

from pairgora.api.community import COMMUNITY_API
from pairgora.api.definition import Api, Operation
from pairgora.api.importing import ImportView
from pairgora.api.matching import MATCHING_API
from pairgora.api.reference import reference_page
from pairgora.api.views import DocumentView, OperationView, UnknownRouteView

APIS = (COMMUNITY_API, MATCHING_API)


def _patterns_of(api: Api) -> list[URLPattern]:
    """Route an API, with and without a final slash, as a redirect would lose a POST's body."""
    routes: dict[str, dict[str, Operation]] = defaultdict(dict)
    for operation in api.operations:
        routes[operation.route] |= dict.fromkeys(operation.methods, operation)
    patterns = []
    for route, operations in routes.items():
        view = OperationView.as_view(api=api, operations=operations, methods=tuple(operations))
        patterns += [path(f"{api.base_path[1:]}/{route}{end}", view) for end in ("", "/")]
    others = "|".join(prefix[1:] for prefix in api.prefixes)
    return [*patterns, re_path(f"^(?:{others})", UnknownRouteView.as_view(api=api), name="unknown")]


urlpatterns = [
    path("api/v1/openapi.json", DocumentView.as_view(), name="openapi"),
    path("api/v1/docs", reference_page, name="api_docs"),
    path("api/v1/import", ImportView.as_view()),
    re_path("^api/openapi/?$", DocumentView.as_view(api=MATCHING_API), name="matching_openapi"),
    *(pattern for api in APIS for pattern in _patterns_of(api)),
]
