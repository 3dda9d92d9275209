"""One shape for a GitHub thread, whether `gh`, the REST API or GraphQL gave it."""

import re
from typing import Annotated, Any, TypeVar

from pydantic import AliasChoices, AliasPath, BaseModel, BeforeValidator, Field, model_validator

from pairgora_common.inputs import Moment

Row = TypeVar("Row")

_GH_PAGE = 100  # `gh issue list` stops after this many comments, and does not say so
# For `gh`, which gives a comment's author by a login alone, and drops the "[bot]" from it.
_BOT_LOGIN = re.compile(
    r"bot\]?$|^(github-actions|stale|renovate|codecov(-\w+)?|netlify|vercel|mergify|copilot.*"
    r"|coderabbitai|sentry-io|linear|claude|cursor|gemini-code-assist)$",
    re.IGNORECASE,
)
_BOT_SIGNATURE = re.compile(
    r"\b(I(['’]m| am) an? (\w+ )?bot|beep,? boop"
    r"|this (is an?|\w+ (is|was)( an?)?) (automated|auto-?generated|automatically generated))\b",
    re.IGNORECASE,
)


def _listed(value: Any) -> Any:
    """Unwrap a list of GraphQL's. Where REST gives only a count, the list is empty."""
    if isinstance(value, dict):
        value = value.get("nodes", value.get("edges"))
    rows = value if isinstance(value, list) else []
    return [row.get("node", row) if isinstance(row, dict) else row for row in rows if row]


def _name(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    return value.get("login") or value.get("name") or ""


def _either(*names: str | AliasPath) -> AliasChoices:
    return AliasChoices(*names)


_AUTHOR_KIND = _either(
    AliasPath("author", "__typename"), AliasPath("user", "type"), AliasPath("actor", "type")
)


Rows = Annotated[list[Row], BeforeValidator(_listed)]
Name = Annotated[str, BeforeValidator(_name)]


class Post(BaseModel):
    """A comment, an event on a thread's timeline, or a pull request or commit that it names."""

    body: str = ""
    url: str = Field("", validation_alias=_either("html_url", "url"))
    author: Name = Field("", validation_alias=_either("author", "user", "actor"))
    author_kind: str = Field("", validation_alias=_AUTHOR_KIND)
    author_is_app: bool = Field(False, validation_alias=AliasPath("author", "is_bot"))
    association: str = Field(
        "", validation_alias=_either("authorAssociation", "author_association")
    )
    at: Moment | None = Field(None, validation_alias=_either("createdAt", "created_at"))
    event: str = "commented"
    commit_url: str = ""
    closer: "Post | None" = None  # the pull request or commit, in GraphQL's ClosedEvent
    title: str = Field("", validation_alias=_either("title", "messageHeadline"))
    state: str = ""
    merged: bool = False
    merged_at: Moment | None = Field(None, validation_alias="mergedAt")
    is_answer: bool = Field(False, validation_alias="isAnswer")
    is_hidden: bool = Field(False, validation_alias="isMinimized")
    replies: "Rows[Post]" = []

    @model_validator(mode="before")
    @classmethod
    def _null_is_missing(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        return {key: value for key, value in given.items() if value is not None}

    @property
    def is_comment(self) -> bool:
        """Whether it is a comment. GraphQL's events lack `event` too, but they have no text."""
        return self.event == "commented" and "body" in self.model_fields_set

    @property
    def is_by_bot(self) -> bool:
        # Some bots run on a user's account, so the kind "User" proves nothing.
        is_app = self.author_is_app or self.author_kind == "Bot"
        return is_app or bool(_BOT_LOGIN.search(self.author) or _BOT_SIGNATURE.search(self.body))

    @property
    def is_merged(self) -> bool:
        return self.merged or bool(self.merged_at) or self.state.lower() == "merged"


class Thread(Post):
    number: int = 0
    api_url: str = Field("", validation_alias="url")
    closed: bool = False
    reason: str = Field("", validation_alias=_either("stateReason", "state_reason"))
    closed_at: Moment | None = Field(None, validation_alias=_either("closedAt", "closed_at"))
    labels: Rows[Name] = []
    category: Name = ""
    answer: Post | None = None
    answer_url: str = Field("", validation_alias="answer_html_url")
    comments: Rows[Post] = []
    comments_as_given: Any = Field(None, validation_alias=AliasPath("comments"))
    events: Rows[Post] = Field([], validation_alias=_either("events", "timeline", "timelineItems"))
    pull_requests: Rows[Post] = Field([], validation_alias="closedByPullRequestsReferences")

    def has_more_comments_than(self, found: int) -> bool:
        """Say whether GitHub has, or may have, comments after the `found` ones of the file."""
        given = self.comments_as_given
        if isinstance(given, int):
            return given > found
        if isinstance(given, dict):
            paging = given.get("pageInfo")
            if isinstance(paging, dict) and "hasNextPage" in paging:
                return bool(paging["hasNextPage"])
            if isinstance(given.get("totalCount"), int):
                return bool(given["totalCount"] > len(self.comments))
        return len(self.comments) == _GH_PAGE
