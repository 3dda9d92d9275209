from django.contrib import admin
from django.urls import include, path

urlpatterns = [
    path("admin/", admin.site.urls),
    path("", include("pairgora.api.importing")),
    path("", include("pairgora.api.urls")),
    path("", include("mcp_app.oauth.urls")),
    path("", include("matching.urls")),
    path("", include("profiles.urls")),
    path("", include("community.views.imports")),
    path("", include("community.urls")),
]

handler500 = "pairgora.failures.server_error"
