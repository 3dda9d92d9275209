"""GitHub issues and discussions: the report, with its accepted answer or what closed it."""

import re
from collections.abc import Iterator
from datetime import timedelta
from typing import Any

from pydantic import ValidationError

from pairgora_client.readers.markdown import answered_card, cleaned
from pairgora_client.readers.record_cache import CachedRecord, RecordCache
from pairgora_client.readers.sources.github_shapes import Post, Thread
from pairgora_common.errors import Refusal
from pairgora_common.import_items import Item

_ENDED_WITHOUT = "It ended with no fix."
_BESIDE = {"events", "event", "timeline", "comments"}  # what backups keep beside an issue
_CLOSING_WORDS = timedelta(minutes=10)  # a comment this soon after closing still explains it
_LAST_COMMENTS = 3  # the fix is looked for among these
_BOT = re.compile(r"(\[bot\]|[-_]bot|Bot)$|^(github-actions|stale|dependabot)$")
_NO_FIX = re.compile(
    r"\b((as|is|marked|gone) (an? )?(stale|duplicate|dupe?|spam)|(duplicate|dupe?) of|inactivity"
    r"|won'?t ?fix|not planned|out of scope|off.topic|closing for now|no (response|reply)"
    r"|(can ?not|can'?t|could ?n[o']t|unable to|not able to) repro\w*|in favou?r of"
    r"|lack of (interest|activity|progress|info\w*)|(same as|moved to) (\S*#\d+|https?)"
    r"|not (been )?(fixed|solved|resolved)|(did|does) ?n[o']t (work|help)"
    r"|still (\w+ ){0,2}(happen|broken|fail|see|get|occur)\w*)\b",
    re.IGNORECASE,
)
_CONDITION = re.compile(r"\bif\b[^.,;\n]*", re.IGNORECASE)  # "Reopen if it still happens"
_FIX = re.compile(
    r"`|\b(fix(ed|es)?|(re)?solve[ds]|solution|work-?around|addressed|implemented|turn(s|ed) out"
    r"|(closed|done|merged|released|added) (by|in|via|with)|(up|down)grad(e|ed|ing)|caused by"
    r"|the (problem|cause|issue|culprit) (was|is that)|you (need|have) to|did the trick"
    r"|(should work|works) now|root cause|instead)\b"
    r"|(^|[.:,;] |\bplease |\bjust |\btry )(set|use|run|add|remove|delete|install|update|pin|pass"
    r"|enable|disable|change|restart|clear|switch|increase|raise|lower|bump)(t?ing)?\b",
    re.IGNORECASE | re.MULTILINE,
)
# Says that something above it worked, and not what.
_THANKS = re.compile(r"\b(thanks?|thx|(that|this|it) (work|fix|solv|did)\w*)\b", re.IGNORECASE)
_MAX_THANKS = 80


def claims(value: dict[str, Any]) -> bool:
    is_thread = "title" in value and bool(
        value.keys() & {"number", "closedAt", "stateReason", "answer", "html_url"}
        or {"comments", "url"} <= value.keys()
    )
    is_wrapped = any(isinstance(value.get(key), dict) for key in ("issue", "pull"))
    return is_thread or "issue_url" in value or (is_wrapped and bool(value.keys() & _BESIDE))


def labels(value: dict[str, Any]) -> list[str]:
    """REST lists a repository's comments and events apart from its issues."""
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
    item = _item(thread, posts)
    if item.skipped == _ENDED_WITHOUT and not posts and value.get("comments") not in (0, []):
        item.skipped = "The file has neither its comments nor what closed it."
    yield item


def _item(thread: Thread, posts: list[Post]) -> Item:
    accepted = (one for one in posts if one.is_answer or (one.url and one.url == thread.answer_url))
    answer, closers, warnings = thread.answer or next(accepted, None), [], []
    if answer is None:
        if thread.state.lower() == "open" or not (
            thread.state or thread.closed_at or thread.closed
        ):
            return Item(skipped="It is open, or has no accepted answer.")
        labelled = re.search(
            r"\b(duplicate|won'?t ?fix|invalid)\b", " ".join(thread.labels).lower()
        )
        if labelled or thread.reason.lower() in ("not_planned", "duplicate", "outdated"):
            return Item(skipped=_ENDED_WITHOUT)
        closers, answer = _closers(thread, posts), _closing_comment(thread, posts)
        if answer and closers and answer.body.lstrip().startswith(">"):
            answer = None  # a reply within the discussion
        if answer:
            warnings.append("No answer was accepted, so the fix is taken from a last comment.")
    fix = "\n\n".join([cleaned(answer.body).text, *closers] if answer else closers)
    if not fix.strip():
        return Item(skipped=_ENDED_WITHOUT)
    card = answered_card(thread.title, cleaned(thread.body).text, fix)
    card["tags"] = [*thread.labels, thread.category]
    people = {"report": thread.author, "fix": answer.author if answer else ""}
    return Item(
        card=card,
        key=thread.url or str(thread.number or thread.title),
        universal=bool(thread.url),
        link=thread.url or str(thread.number),
        author=", ".join(f"{name} ({part})" for part, name in people.items() if name),
        warnings=warnings,
    )


def _closers(thread: Thread, posts: list[Post]) -> list[str]:
    """A sentence for each pull request or commit that closed the thread."""
    closings = [post for post in posts if post.event == "closed" or post.closer][-1:]
    changes = [*thread.pull_requests, *(post.closer for post in closings if post.closer)]
    links = {change.url: change.title for change in changes if change.url}
    for closing in closings:
        if closing.commit_id:
            url = re.sub(
                r"//api\.(.+?)/repos/(.+)/commits/", r"//\1/\2/commit/", closing.commit_url
            )
            links[url] = ""
    return [
        f"Closed by {_link(url)}{f': {title}' if title else '.'}" for url, title in links.items()
    ]


def _link(url: str) -> str:
    last = url.rstrip("/").rpartition("/")[2]
    return f"[pull request #{last}]({url})" if "/pull/" in url else f"[commit {last[:10]}]({url})"


def _closing_comment(thread: Thread, posts: list[Post]) -> Post | None:
    """The last comment before closing that tells of a fix, unless a later one denies it."""
    end = thread.closed_at and thread.closed_at + _CLOSING_WORDS
    comments = [
        post
        for post in posts
        if post.event == "commented" and post.body and not post.is_hidden
        if not (end and post.at and post.at > end)
    ]
    if all(post.at for post in comments):
        comments.sort(key=lambda post: str(post.at))
    was_thanked = False
    for post in reversed(comments[-_LAST_COMMENTS:]):
        own_words = re.sub(r"(?m)^>.*", "", post.body).strip()
        if _NO_FIX.search(_CONDITION.sub("", own_words)):
            return None
        if _BOT.search(post.author) or (own_words.endswith("?") and not was_thanked):
            continue
        is_thanks = len(own_words) <= _MAX_THANKS and _THANKS.search(own_words)
        if is_thanks and not re.search(r"[`#\d]", own_words):
            was_thanked = was_thanked or bool(re.search(r"(?i)work|fix|solv|did", own_words))
        elif was_thanked or _FIX.search(own_words):
            return post
    return None
