"""GitHub issues and discussions: the report, with its accepted answer or what closed it."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from pairgora_client.readers.markdown import answered_card, cleaned
from pairgora_client.readers.record_cache import CachedRecord, RecordCache
from pairgora_client.readers.sources.github_fixes import (
    closing_changes,
    fix_comment,
    lacks_last_comments,
)
from pairgora_client.readers.sources.github_shapes import Post, Thread
from pairgora_common.errors import Refusal
from pairgora_common.import_items import Item

_NO_FIX = "It ended with no fix."
_CUT_SHORT = "The file lacks its last comments and what closed it; the import guide has a query."
_ONLY_LINKED = "The file does not say that the linked pull request closed it; see the import guide."
_BESIDE = {"events", "event", "timeline", "comments"}  # what backups keep beside an issue


def claims(value: dict[str, Any]) -> bool:
    is_thread = "title" in value and bool(
        value.keys() & {"number", "closedAt", "stateReason", "answer", "html_url"}
        or {"comments", "url"} <= value.keys()
    )
    is_wrapped = any(isinstance(value.get(key), dict) for key in ("issue", "pull"))
    return is_thread or "issue_url" in value or (is_wrapped and bool(value.keys() & _BESIDE))


def labels(value: dict[str, Any]) -> list[str]:
    """File a comment or event under its issue, as REST lists them apart from the issues."""
    if "issue_url" in value and "title" not in value:
        return [f"on {value['issue_url']}"]
    if "event" in value and isinstance(value.get("issue"), dict):
        return [f"on {value['issue'].get('url')}"]
    return [""]


def items(record: CachedRecord, cache: RecordCache) -> Iterator[Item]:
    value = record.value
    if isinstance(value.get("issue"), dict):
        value = value["issue"] | {key: value[key] for key in _BESIDE & value.keys()}
    if value.keys() & {"pull", "head", "headRefName"} or value.get("pull_request"):
        yield Item(skipped="It is a pull request.")
        return
    try:
        thread = Thread.model_validate(value)
        apart = [Post.model_validate(one.value) for one in cache.under(f"on {thread.api_url}")]
    except ValidationError as error:
        field = error.errors()[0]["loc"][0]
        raise Refusal(422, "invalid_record", f"`{field}` is not as GitHub gives it.") from None
    if not thread.title.strip():
        raise Refusal(422, "invalid_record", "This thread has no `title`.")
    posts = [*thread.comments, *thread.events, *apart]
    posts = [post for top in posts for post in (top, *top.replies)]
    yield _item(thread, posts)


def _item(thread: Thread, posts: list[Post]) -> Item:
    accepted = (one for one in posts if one.is_answer or (one.url and one.url == thread.answer_url))
    if answer := thread.answer or next(accepted, None):
        return _solved(thread, answer, [])
    if thread.state.lower() == "open" or not (thread.state or thread.closed_at or thread.closed):
        return Item(skipped="It is open, or has no accepted answer.")
    labelled = re.search(r"\b(duplicate|won'?t ?fix|invalid)\b", " ".join(thread.labels).lower())
    if labelled or thread.reason.lower() in ("not_planned", "duplicate", "outdated"):
        return Item(skipped=_NO_FIX)
    changes, is_cut_short = closing_changes(thread, posts), lacks_last_comments(thread, posts)
    comment = None if is_cut_short else fix_comment(thread, posts)
    # Beside a known change, a doubtful comment or a reply within the discussion adds only risk.
    if changes and not (comment and comment.is_backed and comment.post.body.lstrip()[:1] != ">"):
        return _solved(thread, None, changes)
    if comment is None:
        is_linked = bool(thread.pull_requests)
        return Item(skipped=_CUT_SHORT if is_cut_short else _ONLY_LINKED if is_linked else _NO_FIX)
    item = _solved(thread, comment.post, changes)
    item.warnings.append("No answer was accepted, so the fix is taken from a last comment.")
    if not comment.is_backed:
        item.draft = True
        item.warnings.append("Nobody of the project confirmed that comment, so it stays private.")
    return item


def _solved(thread: Thread, answer: Post | None, changes: list[str]) -> Item:
    fix = "\n\n".join([cleaned(answer.body).text, *changes] if answer else changes)
    if not fix.strip():
        return Item(skipped=_NO_FIX)
    card = answered_card(thread.title, cleaned(thread.body).text, fix)
    card["tags"] = [*thread.labels, thread.category]
    people = {"report": thread.author, "fix": answer.author if answer else ""}
    return Item(
        card=card,
        key=thread.url or str(thread.number or thread.title),
        universal=bool(thread.url),
        link=thread.url or str(thread.number),
        author=", ".join(f"{name} ({part})" for part, name in people.items() if name),
    )
