"""Loading at the start what the first calls would load, since a hook waits only a moment."""

from contextlib import suppress

from django.urls import reverse

from cards.models import Card
from cards.search import find_similar
from core.db import database_work
from pairgora_common.errors import Refusal

_ERROR = "Traceback (most recent call last):\nImportError: cannot import name 'example'"


def warm_up() -> None:
    reverse("home")  # imports every view
    with suppress(Refusal), database_work():
        # Unlike a seek, this waits neither for a repair of the index nor for the model.
        find_similar(None, Card(card_type="free_story", front=_ERROR))
