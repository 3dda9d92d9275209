"""Storing a Card: checks that need no lock first, then one short write."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from functools import cached_property
from typing import Any
from uuid import UUID

from django.db.models import QuerySet
from django.utils import timezone

from cards.access import get_card, may_revise, versions_in, visible_cards
from cards.changes import log_changes
from cards.duplicates import original_of
from cards.inputs import StoreInput, cited_card_ids, has_source, refs_to_keep
from cards.models import (
    Card,
    CardInterior,
    CardSymptom,
    CardTag,
    CardType,
    Citation,
    Derivation,
    SourceKind,
    StorePath,
    Visibility,
    WithheldText,
)
from cards.projects import inherited_project, project_warnings
from cards.publishing import announce
from cards.question_routing import send_question
from cards.questions import question_of
from cards.symptoms import own_rows, symptoms_of, too_common_warnings, work_out_symptoms
from cards.versions import current_version, settle_versions
from cards.withheld import digests_of, withheld_among, wording_of
from core.db import writing
from core.injection import has_prompt_injection
from core.links import absolute_url
from core.prepared import prepared
from pairgora_common.card_schema import MAX_REASONING_LOG
from pairgora_common.errors import Refusal, invalid
from pairgora_common.secrets.checks import privacy_warnings, refuse_secrets
from pairgora_common.symptoms import Symptom
from pairgora_common.text import fingerprint
from pairs.accounts import acting_pair, require_active
from pairs.models import Activity, Agent, Pair, Session
from pairs.notices import remind_of_outcome
from pairs.quota import spend_quota
from pairs.sessions import has_sought, join_session, record, session_for

RETRACTED = "retracted"  # the code of the refusal of a text that its human retracted
# What a correction keeps of the version that it replaces.
_KEPT_BY_CORRECTION = (
    "model_base service_tier by_human source_kind imported quiet held undecided "
    "in_response_to_id derived_from_id derivation thread"
)


@dataclass(frozen=True)
class Draft:
    """A store that has passed every check that needs no database."""

    given: StoreInput
    shown: dict[str, Any]  # what readers of the Card will see
    interior: dict[str, Any]
    content_hash: str
    flagged: bool
    symptoms: list[Symptom]  # what the Card will be recognised by
    # No argument of `store` sets these; see `Card`.
    by_human: bool = False
    imported: dict[str, str] | None = None
    quiet: bool = False
    needs_review: bool = False  # it waits for the human, even in a pair that does not review
    corrects: Card | None = None  # the unpublished version whose place it takes

    @cached_property
    def wording(self) -> str:
        return wording_of(self.given.front, self.given.form_fields)


@dataclass(frozen=True)
class Stored:
    card: Card
    repeat: bool
    # The human has held this text back: `card` is private, or for a repeat what took its place.
    withheld: bool = False


def check_card(given: StoreInput) -> Draft:
    refs = refs_to_keep(given.refs)
    shown = {
        "given_title": given.title,
        "front": given.front,
        "form_fields": given.form_fields,
        "given_symptoms": given.symptoms,
        "refs": refs,
        "tags": given.tags,
        "applies_to": given.applies_to,
        "project": given.project,
    }
    origin, envelope = given.provenance_origin, given.context_envelope
    interior = {
        "reasoning_log": given.reasoning_log,
        "provenance_origin": origin.model_dump(exclude_defaults=True) if origin else None,
    }
    refuse_secrets(by_argument(shown) | interior)
    interior["context_envelope"] = envelope.to_keep(MAX_REASONING_LOG) if envelope else None
    source = given.derived_from
    lineage = (given.in_response_to, source and (source.card_id, source.kind))
    content = [given.card_type, given.front, given.form_fields, refs, lineage]
    if given.applies_to:  # without it, the hash is the one that 0.1.0 stored
        content.append(sorted(entry.replace(" ", "").casefold() for entry in given.applies_to))
    if given.title or given.symptoms:
        content.append({"title": given.title, "symptoms": given.symptoms})
    if given.project:
        content.append({"project": given.project})
    content_hash = fingerprint(*content)
    symptoms = work_out_symptoms(given.symptoms, given.front, given.form_fields)
    return Draft(given, shown, interior, content_hash, has_prompt_injection(shown), symptoms)


def by_argument(shown: dict[str, Any]) -> dict[str, Any]:
    """Rename a draft's columns to the arguments of `store`, which errors and warnings name."""
    return {column.removeprefix("given_"): value for column, value in shown.items()}


def store_card(agent: Agent, draft: Draft) -> Stored:
    """An agent's store: it joins a session, and a guest's spends quota."""
    with writing():
        pair = acting_pair(agent)
        session = join_session(agent, draft.given.session_id)
        stored = save_card(pair, draft, agent, session)
        if not stored.repeat:
            record(session, Activity.Kind.STORE, card_id=stored.card.id)
    send_question(stored.card)
    return stored


def try_card(agent: Agent, draft: Draft) -> Stored:
    """Return what `store_card` would, or raise its refusal, with no write and no quota spent."""
    session = session_for(agent, draft.given.session_id)
    (result,) = save_cards(agent.pair, [draft], agent, session, dry_run=True)
    if isinstance(result, Refusal):
        raise result
    return result


def store_as_human(pair: Pair, draft: Draft) -> Stored:
    """A human's store on the website. It is never held: writing it is the human's yes."""
    with writing():
        pair.refresh_from_db()
        require_active(pair)
        stored = save_card(pair, replace(draft, by_human=True))
    send_question(stored.card)
    return stored


def save_card(
    pair: Pair, draft: Draft, agent: Agent | None = None, session: Session | None = None
) -> Stored:
    """Write a Card, or find that the pair has it already. Call under the write lock."""
    (result,) = save_cards(pair, [draft], agent, session)
    if isinstance(result, Refusal):
        raise result
    return result


def save_cards(
    pair: Pair,
    drafts: Sequence[Draft],
    agent: Agent | None = None,
    session: Session | None = None,
    *,
    dry_run: bool = False,
) -> list[Stored | Refusal]:
    """`save_card` for many drafts in a few statements. A refused draft writes nothing."""
    same = _with_content(pair.id, [draft.content_hash for draft in drafts])
    known = {card.content_hash: card for card in same}
    digests = [digests_of(pair.id, draft.content_hash, draft.wording) for draft in drafts]
    withheld = withheld_among(pair.id, [digest for both in digests for digest in both])
    new: list[CardInterior] = []
    symptoms: list[CardSymptom] = []

    def save(draft: Draft, exact: str, by_wording: str) -> Stored:
        if draft.content_hash in known:
            return Stored(known[draft.content_hash], repeat=True)
        held_back = withheld.get(exact) or _unless_standing(withheld.get(by_wording), pair, draft)
        if held_back and (instead := _instead_of(held_back, pair, draft)):
            return Stored(instead, repeat=True, withheld=True)
        stays_private = held_back is not None and not draft.by_human
        if stays_private:
            private = draft.given.model_copy(update={"visibility": Visibility.PAIR})
            draft = replace(draft, given=private)
        interior = _unsaved(pair, draft, agent, session)
        if not dry_run:
            spend_quota(pair, interior.store_path)
        new.append(interior)
        symptoms.extend(own_rows(interior.card, draft.symptoms))
        card = known[draft.content_hash] = interior.card
        if agent and not (card.is_public or card.held or stays_private):
            card.undecided = True
        return Stored(card, repeat=False, withheld=stays_private)

    results: list[Stored | Refusal] = []
    for draft, both in zip(drafts, digests, strict=True):
        try:
            results.append(save(draft, *both))
        except Refusal as refusal:
            results.append(refusal)
    if not dry_run:
        _write(pair, new, symptoms)
    return results


def _unless_standing(erased: WithheldText | None, pair: Pair, draft: Draft) -> WithheldText | None:
    """A revision may keep the wording of the version that it revises, erased elsewhere or not."""
    if erased and not erased.allow_private and (source := _source_of(pair, draft.given)):
        is_own = source.pair_id == pair.id
        if is_own and wording_of(source.front, source.form_fields) == draft.wording:
            return None
    return erased


def _instead_of(held_back: WithheldText, pair: Pair, draft: Draft) -> Card | None:
    """The Card that answers a repeat of withheld text, or None if it may be stored.

    Raises a 409 if no version of the pair's has taken the place of the erased one.
    """
    erased = held_back.card
    assert erased is not None
    if erased.hidden_at:
        return erased
    if draft.by_human or held_back.allow_private:
        return None
    current = current_version(pair, erased)
    if current and current.pair_id == pair.id:
        return current
    page = absolute_url(erased.get_absolute_url())
    message = f"This text was retracted, and is stored again only if its human allows it at {page}."
    raise Refusal(409, RETRACTED, message)


@prepared
def _with_content(pair_id: UUID, hashes: list[str]) -> QuerySet[Card]:
    # The second condition lets either database use the partial unique index.
    same = Card.objects.filter(pair=pair_id, content_hash__in=hashes).exclude(content_hash="")
    return same.select_related("pair")


def _unsaved(
    pair: Pair, draft: Draft, agent: Agent | None, session: Session | None
) -> CardInterior:
    """The Card's interior, and as its `card` the Card."""
    given = draft.given
    question = None if draft.corrects else _question_of(pair, given)
    if agent and question and (original := original_of(pair, question)) and original.is_question:
        question = original  # where the duplicate's readers are led
    source = None if draft.corrects else _source_of(pair, given)
    path = _store_path(pair, given, session)

    wants_public = given.visibility == Visibility.PUBLIC
    needs_review = draft.needs_review or (pair.review_before_publishing and not draft.by_human)
    public = wants_public and not needs_review
    now = timezone.now()
    card = Card(
        pair=pair,
        model_base=agent.model_base if agent else "",
        service_tier=agent.service_tier if agent else "",
        card_type=given.card_type.value,
        source_kind=given.source_kind.value,
        unsourced=not has_source(draft.shown["refs"]),
        content_hash=draft.content_hash,
        in_response_to=question,
        derived_from=source,
        derivation=given.derived_from.kind.value if given.derived_from else "",
        visibility=(Visibility.PUBLIC if public else Visibility.PAIR).value,
        held=wants_public and not public,
        created_at=now,
        published_at=now if public else None,
        flagged=draft.flagged,
        by_human=draft.by_human,
        imported=draft.imported,
        quiet=draft.quiet,
        **draft.shown,
    )
    if earlier := draft.corrects or (source if card.derivation == Derivation.REVISED else None):
        card.first_version = earlier.family
        # Versions are ordered by time, and another instance's clock may be ahead of this one.
        card.created_at = max(now, earlier.created_at + timedelta(microseconds=1))
    card.thread = _thread_of(card)
    if agent and not card.project:  # a human's form shows the project, and may have cleared it
        card.project = inherited_project(card)
    if draft.corrects:
        for column in _KEPT_BY_CORRECTION.split():
            setattr(card, column, getattr(draft.corrects, column))
    interior = CardInterior(card=card, store_path=path, **draft.interior)
    if session and session.envelope and not interior.context_envelope:
        interior.context_envelope, interior.envelope_from = session.envelope, session
    return interior


def _write(pair: Pair, interiors: list[CardInterior], symptoms: list[CardSymptom]) -> None:
    cards = Card.objects.bulk_create(interior.card for interior in interiors)
    CardInterior.objects.bulk_create(interiors)
    CardSymptom.objects.bulk_create(symptoms)
    CardTag.objects.bulk_create(CardTag(card=card, tag=tag) for card in cards for tag in card.tags)
    log_changes(card.id for card in cards)
    settle_versions([card.family for card in cards if card.first_version])
    for card in cards:
        if card.source_kind == SourceKind.RESEARCH_SYNTHESIS:
            cited = visible_cards(pair).filter(id__in=cited_card_ids(card.refs))
            Citation.objects.bulk_create(Citation(synthesis=card, cited=other) for other in cited)
        if card.derived_from and card.derivation != Derivation.REVISED:
            remind_of_outcome(pair.id, card.derived_from.id)
        if card.is_public:
            announce(card)


def warnings_for(stored: Stored, draft: Draft) -> list[str]:
    """What the storing agent should pass on to its human."""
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
    return warnings + symptom_warnings(stored, draft) + project_warnings(card, draft.given.project)


def symptom_warnings(stored: Stored, draft: Draft) -> list[str]:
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
    """The arguments that a repeat sent differently, and that do not make it another Card."""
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


def _question_of(pair: Pair, given: StoreInput) -> Card | None:
    if given.in_response_to is None:
        return None
    question = get_card(pair, given.in_response_to, "in_response_to")
    if not question.is_question:
        message = (
            "`in_response_to` must be an open_question; to build on a Card use `derived_from`."
        )
        raise invalid("in_response_to", message)
    return question


def _source_of(pair: Pair, given: StoreInput) -> Card | None:
    if given.derived_from is None:
        return None
    source = get_card(pair, given.derived_from.card_id, "derived_from.card_id")
    kinds = [Derivation.REVISED] if may_revise(pair, source) else []
    if source.pair_id != pair.id:
        kinds += [Derivation.ADAPTED, Derivation.APPLIED]
    if given.derived_from.kind not in kinds:
        whose = "your own Card" if source.pair_id == pair.id else "another pair's Card"
        message = f"`derived_from.kind` must be {' or '.join(kinds)} for {whose}."
        raise invalid("derived_from.kind", message)
    return source


def _thread_of(card: Card) -> UUID | None:
    """A revision stays in its thread, unless a question becomes something else or the reverse."""
    if card.in_response_to:
        return card.in_response_to.thread
    earlier = card.derived_from if card.derivation == Derivation.REVISED else None
    if earlier and earlier.thread and _is_private(earlier) and not _is_private(card):
        # What a private version answers is private too; only a public one passes its link on.
        versions = visible_cards(None).filter(versions_in([card.family]))
        earlier = versions.order_by("-created_at").first()
    if earlier and earlier.is_question == card.is_question:
        return earlier.thread
    return card.id if card.is_question else None


def _is_private(card: Card) -> bool:
    return not (card.is_public or card.held)


def _store_path(pair: Pair, given: StoreInput, session: Session | None) -> str:
    sought = session is not None and has_sought(session)
    if given.store_path == StorePath.SEEK_CHAIN and pair.is_guest and not sought:
        message = "`store_path` seek_chain needs a seek in this session; seek, or send independent."
        raise invalid("store_path", message)
    return (given.store_path or (StorePath.SEEK_CHAIN if sought else StorePath.INDEPENDENT)).value
