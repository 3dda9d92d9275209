"""Links to this site."""

from django.conf import settings
from django.db.models import Model
from django.urls import reverse
from django.utils.http import urlencode

QUEUE = "show"  # the query parameter that narrows a list in the admin to one queue


def absolute_url(path: str) -> str:
    return f"{settings.PAIRGORA_PUBLIC_URL}{path}"


def admin_list_url(model: type[Model], **filters: object) -> str:
    url = reverse(f"admin:{model._meta.app_label}_{model._meta.model_name}_changelist")
    query = urlencode({name: str(value) for name, value in filters.items()})
    return f"{url}?{query}" if query else url
