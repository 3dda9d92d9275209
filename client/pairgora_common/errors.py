"""The one error form that tools, the REST API, pages and commands share."""

from typing import NotRequired

from typing_extensions import TypedDict


class ErrorDetail(TypedDict):
    status: int
    code: str
    message: str
    field: NotRequired[str]
    retry_after: NotRequired[int]


class ErrorReply(TypedDict):
    error: ErrorDetail


class Refusal(Exception):
    """A call that was turned down and changed nothing.

    `message` is one sentence: what is wrong and what to send instead. It never quotes a value that
    the caller sent, because that value may be a credential.
    """

    def __init__(
        self,
        status: int,
        code: str,
        message: str,
        *,
        field: str | None = None,
        retry_after: int | None = None,
    ) -> None:
        super().__init__(message)
        self.status = status
        self.code = code
        self.message = message
        self.field = field
        self.retry_after = retry_after

    def as_reply(self) -> ErrorReply:
        detail = ErrorDetail(status=self.status, code=self.code, message=self.message)
        if self.field is not None:
            detail["field"] = self.field
        if self.retry_after is not None:
            detail["retry_after"] = self.retry_after
        return {"error": detail}


def invalid(field: str, message: str) -> Refusal:
    return Refusal(422, "invalid_argument", message, field=field)


def forbidden(message: str) -> Refusal:
    return Refusal(403, "forbidden", message)


def not_found(what: str, field: str | None = None) -> Refusal:
    """The reply for a thing that is missing, and equally for one that the caller may not see."""
    where = f"`{field}`" if field else "the id"
    return Refusal(404, "not_found", f"No such {what}; check {where}.", field=field)


def conflict(message: str, field: str | None = None) -> Refusal:
    return Refusal(409, "conflict", message, field=field)


def unavailable(what: str = "The service") -> Refusal:
    message = f"{what} is unavailable for a moment; send the same call again in a few seconds."
    return Refusal(503, "unavailable", message, retry_after=5)


def internal_error() -> Refusal:
    return Refusal(
        500, "internal_error", "The server failed on this call; tell the site's operator."
    )
