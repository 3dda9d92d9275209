"""One shape for a GitHub thread, whether `gh`, the REST API or GraphQL gave it."""

from typing import Annotated, Any, TypeVar

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from pairgora_common.inputs import Moment

Row = TypeVar("Row")


def _listed(value: Any) -> Any:
    """GraphQL wraps a list, and REST gives only the number of an issue's comments."""
    if isinstance(value, dict):
        value = value.get("nodes", value.get("edges"))
    rows = value if isinstance(value, list) else []
    return [row.get("node", row) if isinstance(row, dict) else row for row in rows if row]


def _name(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return value.get("login") or value.get("name") or ""


def _either(*names: str) -> AliasChoices:
    return AliasChoices(*names)


Rows = Annotated[list[Row], BeforeValidator(_listed)]
Name = Annotated[str, BeforeValidator(_name)]


class Post(BaseModel):
    """A comment, or an event on a thread's timeline."""

    body: str = ""
    url: str = Field("", validation_alias=_either("html_url", "url"))
    author: Name = Field("", validation_alias=_either("author", "user", "actor"))
    at: Moment | None = Field(None, validation_alias=_either("createdAt", "created_at"))
    event: str = "commented"
    commit_id: str = ""
    commit_url: str = ""
    closer: "Post | None" = None  # the pull request or commit, in GraphQL's ClosedEvent
    title: str = Field("", validation_alias=_either("title", "messageHeadline"))
    is_answer: bool = Field(False, validation_alias="isAnswer")
    is_hidden: bool = Field(False, validation_alias="isMinimized")
    replies: "Rows[Post]" = []

    @model_validator(mode="before")
    @classmethod
    def _null_is_missing(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None}


class Thread(Post):
    number: int = 0
    api_url: str = Field("", validation_alias="url")
    state: str = ""
    closed: bool = False
    reason: str = Field("", validation_alias=_either("stateReason", "state_reason"))
    closed_at: Moment | None = Field(None, validation_alias=_either("closedAt", "closed_at"))
    labels: Rows[Name] = []
    category: Name = ""
    answer: Post | None = None
    answer_url: str = Field("", validation_alias="answer_html_url")
    comments: Rows[Post] = []
    events: Rows[Post] = Field([], validation_alias=_either("events", "timeline", "timelineItems"))
    pull_requests: Rows[Post] = Field([], validation_alias="closedByPullRequestsReferences")
