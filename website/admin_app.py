"""Installs Django's admin with Pairgora's own site and pages."""

from django.contrib.admin.apps import SimpleAdminConfig


class StaffConfig(SimpleAdminConfig):
    """It skips the pages that libraries bring, which edit freely and show hashes and tokens."""

    default_site = "website.admin_site.StaffSite"

    def ready(self) -> None:
        from website.admin.base import register_the_rest  # importing it registers our pages

        super().ready()
        register_the_rest()
