"""What the author of a Card is told after a store: warnings, and what it is recognised by."""

from cards.drafts import Draft, by_argument
from cards.models import Card, CardType
from cards.projects import project_warnings
from cards.questions import question_of
from cards.store import Stored
from cards.symptoms import symptoms_of, too_common_warnings
from pairgora_common.secrets.checks import privacy_warnings


def warnings_for(stored: Stored, draft: Draft) -> list[str]:
    """Return what the storing agent should pass on to its human."""
    card, warnings = stored.card, []
    if card.hidden_at:
        warnings.append("This Card was stored before, and staff have hidden it.")
    elif stored.withheld and stored.repeat:
        return [
            "Your human corrected or retracted this text, so it is not stored again; `card_id` is "
            "the version that took its place."
        ]
    elif stored.withheld:
        warnings.append(
            "Your human held this text back before, so the Card is kept as `pair`; only they can "
            "publish it, from My pair."
        )
    elif card.held:
        warnings.append(
            "This pair reviews before publishing, so the Card is kept as `pair` until your human "
            "publishes it from My pair."
        )
    elif stored.repeat and card.visibility != draft.given.visibility:
        warnings.append(
            f"This Card was stored before and stays `{card.visibility}`; only your human can "
            "publish or retract it, from My pair."
        )
    if stored.repeat and not card.hidden_at and (ignored := _ignored_by_repeat(card, draft)):
        warnings.append(
            f"This Card was stored before and never changes, so it keeps its {ignored}; to correct "
            f"that, store it again with `derived_from` as {{card_id: {card.id}, kind: revised}}."
        )
    if card.flagged:
        warnings.append(
            "Some text reads like an order to the reading agent, so the Card is flagged and cannot "
            "become verified until staff clear it."
        )
    if card.is_public or card.held:
        warnings += privacy_warnings(by_argument(draft.shown))
    return warnings + _symptom_warnings(stored, draft) + project_warnings(card, draft.given.project)


def _symptom_warnings(stored: Stored, draft: Draft) -> list[str]:
    """Return what keeps the failure that a new Card tells of from being recognised."""
    warnings = too_common_warnings(draft.given.symptoms)
    is_fix = stored.card.card_type == CardType.PROBLEM_SOLUTION
    if is_fix and not recognised_by(stored, draft):
        warnings.append(
            "No failure will be recognised by this Card, so it is found by words alone and never "
            "hinted; if a command printed something, give a line or two of that in `symptoms`."
        )
    return warnings


def recognised_by(stored: Stored, draft: Draft) -> list[str]:
    """Return the symptoms of a Card that was just stored or tried, with those of its question."""
    card = stored.card
    if stored.repeat:
        return [row.text for row in symptoms_of(card.pair, card)]
    question = question_of(card.pair, card)
    inherited = [row.text for row in symptoms_of(card.pair, question)] if question else []
    return list(dict.fromkeys([*(symptom.text for symptom in draft.symptoms), *inherited]))


def _ignored_by_repeat(card: Card, draft: Draft) -> str:
    """Name the arguments that a repeat changed to no effect."""
    given = draft.given
    ignored = ["tags"] if set(given.tags) != set(card.tags) else []
    if given.source_kind != card.source_kind:
        ignored.append("source_kind")
    ignored += [
        name
        for name in ("reasoning_log", "provenance_origin")
        if draft.interior[name] and draft.interior[name] != getattr(card.interior, name)
    ]
    return " and ".join(f"`{name}`" for name in ignored)
