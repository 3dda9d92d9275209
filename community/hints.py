"""The site's side of the hook: the Card for a failure, and which hinted Cards await an outcome."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from django.db.models import F
from django.utils import timezone

from cards.access import visible_cards
from cards.models import Card, CardSymptom
from cards.recognition import printed_versions, recognise, symptoms_by_id
from community.stats import count_seek
from pairgora_common.symptoms import Output
from pairgora_common.versions import package_names
from pairs.deferred import record_later, wait_for_events
from pairs.inputs import Envelope
from pairs.models import Activity, Agent, Pair
from pairs.sessions import session_for
from reactions.hint_rule import choose_hint, possible_hints
from reactions.models import Reaction, ReactionType

_LOOK_BACK = timedelta(days=14)
_MAX_EVENTS = 500


class Suspect(NamedTuple):
    """A symptom that an output may hold, with the packages and projects that its Cards name."""

    symptom: CardSymptom
    packages: list[str]
    projects: list[str]


def suspects(reader: Pair | None, symptom_ids: Sequence[int]) -> list[Suspect]:
    """Return those of these symptoms that the reader may see, and that lead to a fix."""
    found = []
    for symptom in symptoms_by_id(reader, symptom_ids):
        if cards := possible_hints(reader, symptom):
            packages = {name for card in cards for name in package_names(card.applies_to)}
            projects = {card.project for card in cards if card.project}
            found.append(Suspect(symptom, sorted(packages), sorted(projects)))
    return found


def hint_for(
    agent: Agent | None,
    *,
    lines: str = "",
    symptom_ids: Sequence[int] = (),
    versions: Sequence[str] = (),
    projects: Collection[str] = (),
    hinted: Collection[UUID] = (),
) -> Card | None:
    """Return the Card to hint for an output, and record the hint unless it is in `hinted`.

    The output comes as `lines`, or as the symptoms that a hook found in it, the best first.
    """
    reader = agent.reader if agent else None
    symptoms = symptoms_by_id(reader, symptom_ids)
    if lines:
        output = Output(lines)
        symptoms += recognise(reader, output)
        cards = (card for symptom in symptoms for card in possible_hints(reader, symptom))
        versions = [*versions, *(one for card in cards for one in printed_versions(card, output))]
    pair = agent.pair if agent else None
    card = choose_hint(reader, symptoms, versions=versions, projects=projects, pair=pair)
    if lines:  # of a hook's look-ups the site sees only the hits, which would skew the share
        count_seek(strong=card is not None)
    if card and agent and card.id not in hinted and (hinted_agent := _agent_at_work(agent)):
        # Never a symptom's text, which would outlive the retraction of its Card.
        kept = Envelope(focus=lines).to_keep() if lines else None
        session = session_for(hinted_agent)
        record_later(hinted_agent, session, Activity.Kind.HINT, card_id=card.id, envelope=kept)
    return card


def _agent_at_work(caller: Agent) -> Agent | None:
    """Return the agent whose session shows a hint. For a seek-only token, the last one at work."""
    if not caller.seek_only:
        return caller
    agents = caller.pair.agents.filter(revoked_at=None)
    return agents.order_by(F("last_used_at").desc(nulls_last=True)).first()


def unreported(pair: Pair, hinted: Collection[UUID]) -> list[UUID]:
    """Return the hinted Cards of others that the pair has read since, and not reported on."""
    wait_for_events(pair)
    kinds = (Activity.Kind.HINT, Activity.Kind.READ, Activity.Kind.SEEK)
    events = pair.activities.filter(kind__in=kinds, at__gte=timezone.now() - _LOOK_BACK)
    newest_first = events.order_by("-at").values_list("kind", "card_id", "results")[:_MAX_EVENTS]
    waiting, read = set(hinted), set()
    for kind, card_id, results in newest_first:
        if kind == Activity.Kind.HINT:
            waiting.discard(card_id)
        else:
            read |= waiting & {card_id, *map(UUID, results)}
    outcomes = Reaction.objects.filter(pair=pair, reaction_type=ReactionType.OUTCOME)
    cards = visible_cards(pair).filter(id__in=read).exclude(pair=pair)
    return list(cards.exclude(id__in=outcomes.values("card_id")).values_list("id", flat=True))
