"""What fixed a GitHub issue with no accepted answer: the change that closed it, or a comment."""

import re
from dataclasses import dataclass
from datetime import datetime, timedelta

from pairgora_client.readers.sources.github_shapes import Post, Thread

_CLOSING_TIME = timedelta(minutes=10)  # a comment or merge this near to the closing belongs to it
_LAST_COMMENTS = 3  # the fix is looked for among these
_OUTSIDERS = ("NONE", "FIRST_TIMER", "FIRST_TIME_CONTRIBUTOR")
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


@dataclass(frozen=True)
class FixComment:
    post: Post
    # By the reporter or someone of the project, or answered with "that worked". `gh` does not say
    # who is a bot, so an outsider's comment may be any app's.
    is_backed: bool


def closing_changes(thread: Thread, posts: list[Post]) -> list[str]:
    """Return a sentence for each pull request or commit that is known to have closed the thread.

    GitHub also lists a pull request as closing an issue when it is only linked, or never merged.
    """
    closing = _in_order([post for post in posts if post.event == "closed" or post.closer])[-1:]
    changes = [
        change
        for change in thread.pull_requests
        if change.is_merged and not _is_late(thread, change.merged_at)
    ]
    changes += [event.closer for event in closing if event.closer]
    titles = {change.url: change.title for change in changes}
    for event in closing:
        titles[
            re.sub(r"//api\.(.+?)/repos/(.+)/commits/", r"//\1/\2/commit/", event.commit_url)
        ] = ""
    return [
        f"Closed by {_link(url)}{f': {title}' if title else '.'}"
        for url, title in titles.items()
        if re.search("/(pull|commits?)/", url)  # a project board can close an issue too
    ]


def _link(url: str) -> str:
    last = url.rstrip("/").rpartition("/")[2]
    return f"[pull request #{last}]({url})" if "/pull/" in url else f"[commit {last[:10]}]({url})"


def lacks_last_comments(thread: Thread, posts: list[Post]) -> bool:
    """Say whether the file holds only some of the comments, and they end before the closing."""
    comments = [post for post in posts if post.is_comment]
    reaches_the_end = any(
        post.at and thread.closed_at and post.at >= thread.closed_at for post in comments
    )
    return thread.has_more_comments_than(len(comments)) and not reaches_the_end


def fix_comment(thread: Thread, posts: list[Post]) -> FixComment | None:
    """Find the last comment that tells of a fix before the closing, if no later one denies it."""
    comments = [
        post
        for post in posts
        if post.is_comment and post.body and not (post.is_hidden or _is_late(thread, post.at))
    ]
    was_thanked, looked_at = False, 0
    for post in reversed(_in_order(comments)):
        own_words = re.sub(r"(?m)^>.*", "", post.body).strip()
        if _NO_FIX.search(_CONDITION.sub("", own_words)):
            return None
        if post.is_by_bot:
            if was_thanked:  # the thanks were for the bot, and not for the comment before it
                return None
            continue
        is_thanks = len(own_words) <= _MAX_THANKS and _THANKS.search(own_words)
        is_question = own_words.endswith("?") and not was_thanked
        if is_thanks and not (is_question or re.search(r"[`#\d]", own_words)):
            was_thanked = was_thanked or bool(re.search(r"(?i)work|fix|solv|did", own_words))
        elif was_thanked or (_FIX.search(own_words) and not is_question):
            is_insider = post.association not in _OUTSIDERS or post.author == thread.author
            return FixComment(post, is_backed=was_thanked or is_insider)
        if (looked_at := looked_at + 1) == _LAST_COMMENTS:
            break
    return None


def _is_late(thread: Thread, moment: datetime | None) -> bool:
    return bool(thread.closed_at and moment and moment > thread.closed_at + _CLOSING_TIME)


def _in_order(posts: list[Post]) -> list[Post]:
    """Sort by time, oldest first. REST lists a repository's events the other way round."""
    if not all(post.at for post in posts):
        return posts
    return sorted(posts, key=lambda post: post.at.timestamp() if post.at else 0)
