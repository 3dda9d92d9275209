"""Installs Django's admin."""

from django.contrib.admin.apps import AdminConfig


class StaffConfig(AdminConfig):
    pass
