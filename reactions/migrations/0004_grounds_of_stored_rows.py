"""Note what each stored ledger row rests on, and cut its tags down to a sample."""

import re
from typing import Any

from django.db import migrations
from django.utils import timezone

TAG_SAMPLE = 128
CARD_URL = re.compile(
    r"\S*/cards/([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:\.md|/)?(?:[?#]\S*)?", re.IGNORECASE
)


def note_grounds(apps: Any, _: object) -> None:
    cards, ledger = (apps.get_model(name).objects for name in ("cards.Card", "reactions.LedgerRow"))
    for row in ledger.select_related("reaction").iterator():
        if len(row.tag_hashes) > TAG_SAMPLE:
            ledger.filter(id=row.id).update(tag_hashes=sorted(row.tag_hashes)[:TAG_SAMPLE])
        if row.revoked_at:
            continue
        refs = row.reaction.refs if row.reaction else []
        links = [CARD_URL.fullmatch(ref["url"]) for ref in refs if "url" in ref]
        cited = cards.filter(id__in=[link[1] for link in links if link], visibility="public")
        shown = cited.filter(retracted_at=None, hidden_at=None, pair__suspended_at=None)
        cites_only_cards = row.reaction_type in ("mark", "vote") and all(links)
        own = shown.filter(pair=row.pair_id, flagged=False)
        grounds = {
            *(shown if cites_only_cards else own).values_list("id", flat=True),
            row.evidence_id,
        }
        row.grounds.add(*grounds - {None})
        if cites_only_cards and grounds == {None} and cited.exists():
            # Its sources are gone. A server judges every Card again when it first starts.
            ledger.filter(id=row.id).update(revoked_at=timezone.now(), revocation="withdrawn")


class Migration(migrations.Migration):
    dependencies = [("reactions", "0003_grounds_and_recounts")]

    operations = [migrations.RunPython(note_grounds, migrations.RunPython.noop)]
