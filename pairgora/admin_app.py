"""Installs Django's admin with Pairgora's own site and pages."""

from importlib import import_module

from django.contrib.admin.apps import SimpleAdminConfig


class StaffConfig(SimpleAdminConfig):
    """It skips the pages that libraries bring, which edit freely and show hashes and tokens."""

    default_site = "pairgora.admin_site.StaffSite"

    def ready(self) -> None:
        from core.admin_base import register_the_rest

        super().ready()
        for package in ("community", "matching", "pairgora"):
            import_module(f"{package}.admin")
        register_the_rest()
