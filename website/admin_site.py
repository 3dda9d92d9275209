"""The admin site: who may open it, its sign-in, and the pages that belong to no model.

`website.admin` registers with this site as it is imported, so it is imported only in methods.
"""

from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver, path, reverse

from community.circle_usage import lacks_circles
from community.staff import acting_staff
from community.staff_queues import staff_queues
from pairgora_common.errors import forbidden


class StaffSite(admin.AdminSite):
    site_header = site_title = "Pairgora staff"
    index_title = "What waits for you"
    index_template = "admin/pairgora/index.html"
    enable_nav_sidebar = False

    def has_permission(self, request: HttpRequest) -> bool:
        return (
            super().has_permission(request)
            and acting_staff().filter(id=str(request.user.pk)).exists()
        )

    def login(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        """Redirect to the site's sign-in: Django's form has no throttle and no second factor."""
        if not request.user.is_authenticated:
            return redirect_to_login(request.GET.get("next") or reverse("admin:index"))
        if not request.user.is_staff:
            raise forbidden("Only the site's staff can open the admin.")
        if not self.has_permission(request):
            raise forbidden("Your pair is suspended, so the admin is closed to you.")
        return redirect("admin:index")

    def password_change(self, request: HttpRequest, extra_context: Any = None) -> Any:
        return redirect("account_change_password")

    def index(self, request: HttpRequest, extra_context: Any = None) -> TemplateResponse:
        context = {"queues": staff_queues(), "too_few_circles": lacks_circles()}
        return super().index(request, context)

    def get_urls(self) -> list[URLResolver | URLPattern]:
        from website.admin.stats import helping_page

        return [
            path("helping/", self.admin_view(helping_page), name="helping"),
            *super().get_urls(),
        ]
