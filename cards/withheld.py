"""Text that a human erased or kept private, which no repeat may bring back.

Only hashes are kept. They are keyed with the site's secret key, so that no table of common texts
reveals what one stands for.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from uuid import UUID

from django.db.models import QuerySet
from django.utils.crypto import salted_hmac

from cards.models import Card, WithheldText
from core.prepared import prepared
from pairgora_common.errors import Refusal
from pairgora_common.text import fingerprint

RETRACTED = "retracted"  # the code of the refusal of a text that its human retracted
# An import rewrites relative links from its source's address, which may differ in the next run.
# That also moves where a long field is cut, and there a fence is closed and opened again.
_LINK_TARGET_OR_FENCE = re.compile(
    r"\]\(\S*|^ {0,3}\[[^\[\]\n]+\]: +\S+|(?:`{3,}|~{3,})[\w+-]*", re.MULTILINE
)


def keyed_hash(*parts: object, secret: str | None = None) -> str:
    """Like `fingerprint`, but only this site can compute it."""
    return salted_hmac("withheld text", fingerprint(*parts), secret, algorithm="sha256").hexdigest()


def wording_of(front: str, form_fields: Mapping[str, str]) -> str:
    """Return a Card's text without spacing and link targets, which may vary between repeats."""
    text = "\n".join([front, *(form_fields[name] for name in sorted(form_fields))])
    return "".join(_LINK_TARGET_OR_FENCE.sub("", text).split())


def digests_of(pair_id: UUID, content_hash: str, wording: str) -> tuple[str, str]:
    """The hashes that recognise a Card: one of its exact content, and one of its wording."""
    return keyed_hash(pair_id, content_hash or wording), keyed_hash(pair_id, wording)


def withhold_cards(cards: Iterable[Card], *, allow_private: bool = False) -> None:
    """Remember these versions' text. Call under the write lock, before erasing it."""
    rows = {
        digest: WithheldText(
            pair_id=card.pair_id, digest=digest, card=card, allow_private=allow_private
        )
        for card in cards
        for digest in _digests(card)
    }
    # A stricter decision replaces a milder one, and never the reverse.
    if not allow_private:
        pairs = {row.pair_id for row in rows.values()}
        WithheldText.objects.filter(pair__in=pairs, digest__in=rows).delete()
    WithheldText.objects.bulk_create(rows.values(), ignore_conflicts=True)


def withhold_wording(tombstone: Card, wording: str) -> None:
    """Remember the wording of a version that was erased before the site kept hashes."""
    digest = keyed_hash(tombstone.pair_id, wording)
    WithheldText.objects.get_or_create({"card": tombstone}, pair=tombstone.pair, digest=digest)


def is_withheld(tombstone: Card) -> bool:
    """Whether a repeat of this erased version would be known."""
    return WithheldText.objects.filter(card=tombstone).exists()


def release_cards(pair_id: UUID, cards: Iterable[Card]) -> None:
    """Stop withholding these Cards' text, as their human publishes or reviews them again."""
    digests = [digest for card in cards for digest in _digests(card)]
    WithheldText.objects.filter(pair=pair_id, digest__in=digests, allow_private=True).delete()


def _digests(card: Card) -> tuple[str, str]:
    return digests_of(card.pair_id, card.content_hash, wording_of(card.front, card.form_fields))


def withheld_among(pair_id: UUID, digests: Collection[str]) -> dict[str, WithheldText]:
    return {row.digest: row for row in _withheld(pair_id, list(digests))}


@prepared
def _withheld(pair_id: UUID, digests: list[str]) -> QuerySet[WithheldText]:
    return WithheldText.objects.filter(pair=pair_id, digest__in=digests)


def withhold_note(pair_id: UUID, note: str, family: UUID | None = None) -> None:
    """Remember an entry, or with a `family` the note of a reaction to that Card."""
    WithheldText.objects.get_or_create(pair_id=pair_id, digest=_note_digest(pair_id, note, family))


def refuse_withheld_note(
    pair_id: UUID, note: str, families: Iterable[UUID | None] = (None,)
) -> None:
    """Raise a 409 if an agent repeats an entry, or a note on these Cards, that was retracted."""
    if withheld_among(pair_id, [_note_digest(pair_id, note, family) for family in families]):
        message = "Your human retracted a note in these words, so it is not posted again."
        raise Refusal(409, RETRACTED, message, field="note")


def _note_digest(pair_id: UUID, note: str, family: UUID | None) -> str:
    return keyed_hash(pair_id, note.split(), family)
