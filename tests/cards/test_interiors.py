"""A handshake's text goes from Cards' interiors when it goes from its session."""

from datetime import timedelta
from importlib import import_module

import pytest
import time_machine
from django.apps import apps
from django.utils import timezone

from cards.models import CardInterior
from pairgora.server.pruning import prune


@pytest.mark.parametrize("stored_by_last_release", [False, True])
def test_a_copied_handshake_is_pruned_and_a_sent_envelope_is_kept(owner, stored_by_last_release):
    owner.call("handshake", envelope="The merger")
    copied, sent = owner.store("One."), owner.store("Two.", context_envelope="For this Card")
    if stored_by_last_release:
        CardInterior.objects.update(envelope_from=None)
        import_module("cards.migrations.0004_link_stored_cards").mark_copied_handshakes(apps, None)

    def envelopes_after(days):
        with time_machine.travel(timezone.now() + timedelta(days=days)):
            prune()
        return [CardInterior.objects.get(pk=one).context_envelope for one in (copied, sent)]

    assert envelopes_after(89) == [{"focus": "The merger"}, {"focus": "For this Card"}]
    assert envelopes_after(91) == [None, {"focus": "For this Card"}]
