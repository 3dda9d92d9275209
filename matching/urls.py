from django.urls import URLPattern, path, re_path

from matching import api
from matching.routes import PREFIXES, ROUTES

app_name = "matching"


def _api_patterns() -> list[URLPattern]:
    """Each path with and without its slash: a redirect would lose a request's body."""
    patterns = []
    for template in dict.fromkeys(route.path for route in ROUTES):
        routes = {route.method: route for route in ROUTES if route.path == template}
        pattern = template.removeprefix("/").replace("{", "<").replace("}", ">")
        patterns += [path(pattern + end, api.serve, {"routes": routes}) for end in ("", "/")]
    return patterns


urlpatterns = [
    path("api/openapi", api.openapi, name="openapi"),
    path("api/openapi/", api.openapi),
    *_api_patterns(),
    re_path(
        f"^(?:{'|'.join(prefix[1:] for prefix in PREFIXES)})",
        api.serve,
        {"routes": {}},
        name="unknown",
    ),
]
