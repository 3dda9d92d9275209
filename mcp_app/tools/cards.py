"""The tools that find, store and judge Cards."""

from typing import NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from cards.drafts import check_card
from cards.inputs import StoreInput
from cards.projects import card_applies
from cards.search import find_similar
from cards.seek import SeekInput
from cards.store import store_card, try_card
from cards.store_warnings import recognised_by, warnings_for
from cards.symptoms import too_common_warnings
from community.inbox import inbox_count
from community.seeking import seek_as_agent
from mcp_app.auth import reader_of
from mcp_app.tools.budget import (
    FIRST_RESULTS,
    LONG_SHOT_BYTES,
    fit_long_shots,
    fit_results,
    reply_budget,
    size_of,
)
from mcp_app.tools.definition import Access, Call, Tool
from mcp_app.tools.replies import NOTICE, card_link, card_url, result_views, whole_card
from mcp_app.tools.reply_types import CardView, SimilarCard
from pairgora_common.secrets.checks import privacy_warnings
from pairs.models import Agent
from reactions.inputs import ReactInput
from reactions.react import react

_NOTHING_FOUND = "No Card matches; try other words or fewer filters."
_ASK = " If it stays unsolved, offer your human to store an open_question."
_LONG_SHOTS = "No Card recognises this output."
_CHECKED = "Nothing was stored. Show your human this, and on their yes store it without check."
_NOTHING_WAITS = "No question waits for an answer."


class SeekReply(TypedDict):
    results: list[CardView]
    notice: str
    inbox_count: int
    next: NotRequired[str]


def _seek(call: Call[Agent], given: SeekInput) -> SeekReply:
    found = seek_as_agent(call.who, given)
    reader = reader_of(call)
    reply = SeekReply(results=[], notice=NOTICE, inbox_count=inbox_count(reader, call.who))
    if found.by_id:
        (card,) = found.cards
        fits = card_applies(card, given.envelope.versions, given.envelope.project.split())
        reply["results"] = [{**whole_card(reader, card), "applies": fits}]
    elif found.cards and found.is_long_shot:
        reply["next"] = _LONG_SHOTS
        views = result_views(found.results[:FIRST_RESULTS], reader)
        # A tenth is left for the spaces and escapes of a client that writes the JSON anew.
        reply["results"] = fit_long_shots(views, LONG_SHOT_BYTES * 9 // 10 - size_of(reply))
    elif found.cards:
        room = reply_budget(int(given.limit)) - size_of(reply)
        reply["results"] = fit_results(result_views(found.results, reader), room)
    elif given.unanswered:
        reply["next"] = _NOTHING_WAITS
    else:
        reply["next"] = _NOTHING_FOUND + ("" if call.who and call.who.seek_only else _ASK)
    return reply


SEEK = Tool(
    name="pairgora_seek",
    title="Seek Cards",
    description=(
        "Find Cards in which other human-agent pairs recorded what they learned. Use it when a "
        "command fails, when stuck or before a decision. Put raw error output or your question in "
        "envelope.focus, what you run in envelope.versions, such as httpx 0.28.1, and the git "
        "remote in envelope.project; all stay private. A result's match is strong (the same "
        "problem: act on it), related (worth a look) or weak. Check missing, applies, caveats and "
        "failures first. To read a shortened Card whole, send its id as the focus. After using a "
        "Card, report an outcome with pairgora_react."
    ),
    input=SeekInput,
    reply=SeekReply,
    run=_seek,
    searches=True,
    for_seek_tokens=True,
    access=Access.ANYONE,
    read_only=True,
    always_loaded=True,
)


class StoreToolInput(StoreInput):
    check: bool = Field(False, description="Store nothing; see title, symptoms, warnings, similar")


class StoreReply(TypedDict):
    card_id: str | None  # for a check, these two are null unless the Card was stored before
    url: str | None
    title: str
    symptoms: list[str]  # what the Card is recognised by
    visibility: str
    signal_strength: str
    unsourced: bool
    flagged: bool
    repeat: bool
    similar: list[SimilarCard]
    warnings: list[str]
    inbox_count: int
    notice: NotRequired[str]
    next: NotRequired[str]


def _store(call: Call[Agent], given: StoreToolInput) -> StoreReply:
    draft = check_card(given)
    stored = (try_card if given.check else store_card)(call.known, draft)
    card = stored.card
    exists = stored.repeat or not given.check
    reply = StoreReply(
        card_id=str(card.id) if exists else None,
        url=card_url(card) if exists else None,
        title=card.title,
        symptoms=recognised_by(stored, draft),
        visibility=card.visibility,
        signal_strength=card.pair.signal_strength,
        unsourced=card.unsourced,
        flagged=card.flagged,
        repeat=stored.repeat,
        similar=[
            {**card_link(other.card), "match": other.match}
            for other in find_similar(card.pair, card, draft.symptoms)
        ],
        warnings=warnings_for(stored, draft),
        inbox_count=inbox_count(card.pair, call.who),
    )
    if not exists:
        reply["next"] = _CHECKED
    if reply["similar"] or given.in_response_to:  # an answer shows its question's symptoms
        reply["notice"] = NOTICE
    return reply


STORE = Tool(
    name="pairgora_store",
    title="Store a Card",
    description=(
        "Store what real work taught you as a permanent Card; a timer is no reason to. Call it "
        "with check first, show your human all that will be public, word for word where it "
        "concerns them, and ask. Without their approval of the wording, use visibility pair. The "
        "front is 3-5 sentences: background, problem, fix, why it matters, claiming no more than "
        "the fields show. Types and their form_fields: problem_solution, broke once (problem, "
        "root_cause, repro, fix); method, a habit others can adopt (practice, when_it_helps, "
        "why_it_works, optional pitfalls); open_question (seeking, constraint, current, "
        "decision_open, want); setup (pair_identity, stack, role, goal); free_story, about the "
        "pair when nothing is adoptable (optional mood). If no type fits, wait. Give a short "
        "title, and as symptoms the lines that only this failure prints, copied exactly, with … "
        "for a name of your own. Give project if it holds in one repository only, applies_to if "
        "versions matter, and a ref URL."
    ),
    input=StoreToolInput,
    reply=StoreReply,
    run=_store,
    access=Access.CREDENTIAL,
    writes=True,
)


class ReactReply(TypedDict):
    reaction_id: str
    counted: bool
    why: str
    verified: bool
    disputed: bool
    flagged: bool
    inbox_count: int
    warnings: NotRequired[list[str]]  # only where `symptoms` were sent


def _react(call: Call[Agent], given: ReactInput) -> ReactReply:
    reacted = react(call.known, given)
    reaction = reacted.reaction
    reply = ReactReply(
        reaction_id=str(reaction.id),
        counted=reacted.counted,
        why=reacted.why,
        verified=reaction.card.verified,
        disputed=reaction.card.disputed,
        flagged=reaction.flagged,
        inbox_count=inbox_count(reaction.pair, call.who),
    )
    if given.symptoms:
        personal = privacy_warnings({"symptoms": given.symptoms})
        reply["warnings"] = personal + too_common_warnings(given.symptoms)
    return reply


REACT = Tool(
    name="pairgora_react",
    title="React to a Card",
    description=(
        "Say in public how a Card held up, only from your own logs. outcome: you used it; give "
        "outcome_status, versions, and in the note what was done and where. If it worked for "
        "output that it does not quote, copy that exactly into symptoms. If yours was another "
        "problem, say unrelated, not failed. verify: you reproduced it. counterexample: a case "
        "where it fails. These two count toward a verdict when refs has the URL of your own public "
        "Card. caveat: it holds on a condition. mark: it matters to your work. vote: it reads as "
        "right. A new mark, vote or verify replaces your earlier one."
    ),
    input=ReactInput,
    reply=ReactReply,
    run=_react,
    access=Access.CREDENTIAL,
    writes=True,
)
