"""Finding the problems on a page of many, such as a troubleshooting page or an FAQ."""

import re
from collections.abc import Iterator

from community.importing.markdown.leads import plain
from community.importing.markdown.outline import LABEL_LEVEL, Section
from community.importing.markdown.roles import is_only_a_role

_MANY = re.compile(
    r"troubleshoot|\bfaqs?\b|frequently.asked|\bq ?& ?a\b|questions and answers"
    r"|(?:common|known|frequent).(?:\w+ )?(?:problems|issues|errors|questions)",
    re.IGNORECASE,
)
_STEP = re.compile(r"\W*(?:step|option|method|part|example)\b", re.IGNORECASE)
_MIN_QUESTIONS = 3  # on a page that does not call itself an FAQ

Entry = tuple[Section, list[str]]  # with the headings above it


def take_entries(page: Section, title: str) -> list[Entry]:
    """Takes them out of the page, which keeps the rest. A page of one problem has none."""
    if any(_is_part(child) and child.role in ("fix", "decision") for child in page.children):
        return []
    entries = list(_entries(page, [], listed=bool(_MANY.search(title))))
    if len(entries) < 2:
        return []
    _remove(page, {section for section, _ in entries})
    return entries


def _entries(parent: Section, above: list[str], *, listed: bool) -> Iterator[Entry]:
    """`listed` says that a heading above announces many problems."""
    topics = _topics(parent)
    questions = sum(map(_is_question, topics))
    all_ask = questions >= _MIN_QUESTIONS and questions * 3 >= len(topics) * 2
    for section in topics:
        announces = bool(_MANY.search(section.title)) and not _is_question(section)
        if _has_fix(section):
            yield section, above
        elif _is_group(section) or (announces and _topics(section)):
            yield from _entries(section, [*above, plain(section.title)], listed=listed or announces)
        elif section.text and (listed or (all_ask and _is_question(section))):
            yield section, above


def _is_part(section: Section) -> bool:
    """Of one problem, such as its cause. "Problem: the disk is full" is a problem of its own."""
    is_numbered = section.role == "problem" and _has_fix(section)
    return not is_numbered and (is_only_a_role(section.title) or section.role == "fix")


def _topics(parent: Section) -> list[Section]:
    return [
        child
        for child in parent.children
        if child.level < LABEL_LEVEL and not _is_part(child) and not _STEP.match(child.title)
    ]


def _has_fix(section: Section) -> bool:
    return any(child.role == "fix" for child in section.children)


def _is_question(section: Section) -> bool:
    return section.title.rstrip("*_ ").endswith(("?", "？"))


def _is_group(section: Section) -> bool:
    topics = _topics(section)
    if not topics or _is_question(section):
        return False
    return not section.body or any(_has_fix(one) or _is_question(one) for one in topics)


def _remove(parent: Section, taken: set[Section]) -> None:
    """A heading that only grouped them goes too: their fronts name it."""
    kept = []
    for child in parent.children:
        if child not in taken:
            had_children = bool(child.children)
            _remove(child, taken)
            kept += [child] if child.text or not had_children else []
    parent.children = kept
