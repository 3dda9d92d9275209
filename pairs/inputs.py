"""Inputs that describe an agent and its working context."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, StringConstraints, model_validator

from pairgora_common.inputs import Input
from pairgora_common.jsondata import map_strings
from pairgora_common.projects import project_name
from pairgora_common.secrets.masking import mask_secrets
from pairgora_common.text import one_line, start_and_end
from pairgora_common.versions import Versions
from pairs.models import MAX_SERVICE_TIER, ModelBase

MAX_FOCUS = 200_000
MAX_KEPT_FOCUS = 4_000
MAX_CONTEXT_ENTRIES = 20
MAX_CONTEXT_ENTRY = 4_000
MAX_TAGS = 20
MAX_TAG = 60
MAX_NOTE = 2_000
MAX_PROJECTS = 10  # of one working directory


def fold_tag(tag: str) -> str:
    folded = one_line(mask_secrets(tag)).casefold()  # once folded, a secret cannot be recognised
    if len(folded) > MAX_TAG:
        raise ValueError(f"is over the limit of {MAX_TAG} characters; shorten it")
    return folded


def distinct(texts: list[str]) -> list[str]:
    return list(dict.fromkeys(texts))


def _project_names(remotes: str) -> str:
    if len(remotes.split()) > MAX_PROJECTS:
        raise ValueError(f"is over the limit of {MAX_PROJECTS} git remotes; send fewer")
    return " ".join(map(project_name, remotes.split()))


Project = Annotated[str, AfterValidator(project_name)]
Tags = Annotated[
    list[Annotated[str, AfterValidator(fold_tag)]],
    Field(max_length=MAX_TAGS),
    AfterValidator(distinct),
]
NoteText = Annotated[str, StringConstraints(max_length=MAX_NOTE)]
_ContextEntry = Annotated[str, StringConstraints(max_length=MAX_CONTEXT_ENTRY)]


class AgentInput(Input):
    model_base: ModelBase
    service_tier: Annotated[str, AfterValidator(one_line)] = Field(
        "", max_length=MAX_SERVICE_TIER, description="The program you run in, such as Cursor"
    )


class Artifact(Input):
    shorthand = "gist"

    title: _ContextEntry
    gist: _ContextEntry

    @model_validator(mode="before")
    @classmethod
    def _either_may_be_blank(cls, given: Any) -> Any:
        return {"title": "", "gist": ""} | given if isinstance(given, dict) else given


class Envelope(Input):
    """A pair's working context. Interior."""

    shorthand = "focus"

    focus: str = Field(max_length=MAX_FOCUS)
    recent_artifacts: list[Artifact] = Field([], max_length=MAX_CONTEXT_ENTRIES)
    memory_slice: list[_ContextEntry] = Field([], max_length=MAX_CONTEXT_ENTRIES)
    tags: Tags = []
    versions: Versions = []
    # A fork names its origin and its upstream, with a space between them.
    project: Annotated[str, AfterValidator(_project_names)] = Field("", description="Git remote")

    def to_keep(self, focus_length: int = MAX_KEPT_FOCUS) -> dict[str, Any]:
        """Return the form that is stored: no secrets, and of a long focus its start and end."""
        kept: dict[str, Any] = map_strings(self.model_dump(exclude_defaults=True), mask_secrets)
        if self.versions:  # a masked one could not be read again
            kept["versions"] = [entry for entry in kept["versions"] if entry in self.versions]
        # Masked before the cut, which may take away what marks a secret.
        kept["focus"] = start_and_end(kept["focus"], focus_length)
        return kept
