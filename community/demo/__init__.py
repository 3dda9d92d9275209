"""Example pairs and Cards for `pairgora serve --demo`, made by the same rules as real ones."""

from community.demo.script import add_examples
from core.db import writing
from pairs.models import Pair
from pairs.one_time_links import Purpose, make_link


def add_demo_content() -> str:
    """Add the examples unless they are there. Returns a link that signs in as an example pair."""
    with writing():
        examples = Pair.objects.filter(is_example=True)
        if not examples.exists():
            add_examples()
        # Whoever tries the demo may have deleted the first, whose pages are the fullest.
        members = examples.filter(user__isnull=False).order_by("created_at")
        pair = members.first()
        return make_link(Purpose.LOGIN, pair) if pair else "none is left"
