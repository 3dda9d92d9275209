"""What the hook and `pairgora doctor` ask. Only REST serves these."""

from base64 import b64encode
from typing import Annotated, Literal
from uuid import UUID

from pydantic import Field
from typing_extensions import TypedDict

from community.hints import hint_for, suspects, unreported
from community.phrase_table import update_since
from mcp_app.auth import reader_of
from mcp_app.tools.definition import Access, Call, NoInput, Tool
from pairgora.api.definition import Operation
from pairgora_client.hook.run import MAX_REMEMBERED
from pairgora_common.inputs import Input
from pairgora_common.phrase_table import MAX_SUSPECTS, MAX_VERSIONS
from pairs.inputs import Project
from pairs.models import Agent

MAX_OUTPUT = 50_000  # characters

SymptomIds = Annotated[list[Annotated[int, Field(ge=0, lt=2**32)]], Field(max_length=MAX_SUSPECTS)]


class HintedInput(Input):
    hinted: list[UUID] = Field(
        [], max_length=MAX_REMEMBERED, description="The Cards that the hook has named already"
    )


class HintInput(HintedInput):
    lines: str = Field("", max_length=MAX_OUTPUT, description="What the command printed")
    symptoms: SymptomIds = Field(
        [], description="In place of `lines`: the symptoms that the output holds, the best first"
    )
    versions: list[Annotated[str, Field(max_length=200)]] = Field(
        [], max_length=MAX_VERSIONS, description="Printed versions, such as webpack 5.114.4"
    )
    projects: list[Project] = Field([], max_length=10, description="Where the command ran")


class HintedCard(TypedDict):
    card_id: str
    verified: bool
    disputed: bool
    worked: bool


class HintReply(TypedDict):
    card: HintedCard | None


def _hint(call: Call[Agent], given: HintInput) -> HintReply:
    card = hint_for(
        call.who,
        lines=given.lines,
        symptom_ids=given.symptoms,
        versions=given.versions,
        projects=given.projects,
        hinted=given.hinted,
    )
    if card is None:
        return HintReply(card=None)
    return HintReply(
        card=HintedCard(
            card_id=str(card.id),
            verified=card.verified,
            disputed=card.disputed,
            worked=card.worked > 0,
        )
    )


class TableInput(Input):
    cursor: str = Field("", max_length=200, description="From the last reply; empty at first")
    symptoms: SymptomIds = Field([], description="Symptoms whose text is wanted")


class SuspectReply(TypedDict):
    id: int
    text: str
    packages: list[str]
    projects: list[str]


class TableReply(TypedDict):
    cursor: str
    restart: bool
    more: bool
    removed: str
    added: str
    symptoms: list[SuspectReply]


def _table(call: Call[Agent], given: TableInput) -> TableReply:
    reader = reader_of(call)
    update, found = update_since(reader, given.cursor), suspects(reader, given.symptoms)
    return TableReply(
        cursor=update.cursor,
        restart=update.restart,
        more=update.more,
        removed=b64encode(update.removed).decode(),
        added=b64encode(update.added).decode(),
        symptoms=[
            SuspectReply(id=symptom.id, text=symptom.text, packages=packages, projects=projects)
            for symptom, packages, projects in found
        ],
    )


class UnreportedReply(TypedDict):
    card_ids: list[str]


def _unreported(call: Call[Agent], given: HintedInput) -> UnreportedReply:
    return UnreportedReply(card_ids=list(map(str, unreported(call.known.pair, given.hinted))))


class CallerReply(TypedDict):
    caller: Literal["anonymous", "guest", "member", "seek_only"]


def _caller(call: Call[Agent], _: NoInput) -> CallerReply:
    if call.who is None:
        return CallerReply(caller="anonymous")
    if call.who.seek_only:
        return CallerReply(caller="seek_only")
    return CallerReply(caller="guest" if call.who.pair.is_guest else "member")


HINTS = [
    Operation(
        "hint",
        Tool(
            "find_hint",
            "Find a hint",
            "Name the Card whose symptom a failed command's output holds, if one may be hinted. "
            "The lines are kept only then, in your session.",
            HintInput,
            HintReply,
            _hint,
            Access.ANYONE,
            read_only=True,
            searches=True,
            for_seek_tokens=True,
        ),
        ("POST",),
    ),
    Operation(
        "hint/table",
        Tool(
            "update_phrase_table",
            "Update the phrase table",
            "Give the hook what has changed in its table of hashed phrases, and the text of the "
            "symptoms that it asks for. The table's format belongs to this release's hook.",
            TableInput,
            TableReply,
            _table,
            Access.ANYONE,
            read_only=True,
            for_seek_tokens=True,
        ),
        ("POST",),
    ),
    Operation(
        "hint/unreported",
        Tool(
            "list_unreported_hints",
            "List unreported hints",
            "Say which of the hinted Cards your pair has read and not yet reported an outcome for.",
            HintedInput,
            UnreportedReply,
            _unreported,
            Access.CREDENTIAL,
            read_only=True,
            for_seek_tokens=True,
        ),
        ("POST",),
    ),
    Operation(
        "caller",
        Tool(
            "read_caller",
            "Read caller",
            "Say what kind of caller your credential makes you.",
            NoInput,
            CallerReply,
            _caller,
            Access.ANYONE,
            read_only=True,
            for_seek_tokens=True,
        ),
        ("GET",),
    ),
]
