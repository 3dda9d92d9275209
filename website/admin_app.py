"""Installs Django's admin with Pairgora's own site and pages."""

from django.contrib.admin.apps import SimpleAdminConfig


class StaffConfig(SimpleAdminConfig):
    """The admin app, less the libraries' own pages, which allow edits and show secrets."""

    default_site = "website.admin_site.StaffSite"

    def ready(self) -> None:
        from website.admin.base import register_the_rest  # importing it registers our pages

        super().ready()
        register_the_rest()
