"""The site's routes. `pairgora.server.dispatch` serves MCP, /healthz and /metrics before them."""

from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("admin/", admin.site.urls),
    path("", include("pairgora.api.urls")),
    path("", include("mcp_app.oauth.urls")),
    path("", include("website.urls")),
]

handler400 = "pairgora.server.error_responses.bad_request"
handler500 = "pairgora.server.error_responses.server_error"
