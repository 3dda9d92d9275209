from django.urls import path, re_path

from pairgora.api import reference, views
from pairgora.api.operations import OPERATIONS

_VIEWS = {f"api/v1/{operation.route}": views.view_for(operation) for operation in OPERATIONS}

urlpatterns = [
    path("api/v1/openapi.json", reference.openapi_json, name="openapi"),
    path("api/v1/docs", reference.reference_page, name="api_docs"),
    *(path(route, view) for route, view in _VIEWS.items()),
    # With a slash they answer as well, since a redirect would lose a POST's body.
    *(path(f"{route}/", view) for route, view in _VIEWS.items()),
    re_path(r"^api/v1(?:/|$)", views.unknown_route, name="unknown"),
]
