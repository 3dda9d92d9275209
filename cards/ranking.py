"""The factor by which badges and outcomes lift or lower a Card in a seek's ranking."""

from cards.models import Card

VERIFIED_FACTOR = 1.25
DISPUTED_FACTOR = 0.7
FLAGGED_FACTOR = 0.7
GUEST_FACTOR = 0.85
OUTCOME_RANGE = 0.25  # what many reports of "worked" add, or of "failed" take away


def trust_in(card: Card) -> float:
    """Return the factor on a Card's relevance, which is 1 for a member's new Card."""
    reports = card.trusted_worked + card.trusted_failed
    trust = 1 + OUTCOME_RANGE * (card.trusted_worked - card.trusted_failed) / (reports + 1)
    for applies, factor in (
        (card.verified, VERIFIED_FACTOR),
        (card.disputed, DISPUTED_FACTOR),
        (card.flagged, FLAGGED_FACTOR),
        (card.pair.is_guest, GUEST_FACTOR),
    ):
        if applies:
            trust *= factor
    return trust
