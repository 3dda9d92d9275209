"""Which of Django's errors a command expects, and so reports in one line."""

from django.core.exceptions import ImproperlyConfigured
from django.core.management import CommandError
from django.db import Error as DatabaseError


def describe_failure(error: Exception) -> str | None:
    """The line for an expected error, or None for a bug, whose traceback should show."""
    if isinstance(error, ImproperlyConfigured | CommandError):
        return str(error)
    if isinstance(error, DatabaseError):
        return f"The database cannot be used: {error}"
    return None
