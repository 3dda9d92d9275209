"""Finding the problems on a page of many, such as a troubleshooting page or an FAQ."""

import re
from collections.abc import Iterator

from pairgora_client.readers.markdown.leads import plain
from pairgora_client.readers.markdown.outline import Section
from pairgora_client.readers.markdown.roles import announces_many, is_only_a_role

_STEP = re.compile(r"\W*(?:step|option|method|part|example)\b", re.IGNORECASE)
_MIN_QUESTIONS = 3  # on a page that does not call itself an FAQ

Entry = tuple[Section, list[str]]  # with the headings above it


def take_entries(page: Section, title: str, file_name: str) -> list[Entry]:
    """Takes them out of the page, which keeps the rest. A page of one problem has none."""
    for section in [page, *page.below()]:
        _pair_up(section)
    is_one = any(_is_part(child) and child.role in ("fix", "decision") for child in page.children)
    if is_one and sum(map(_has_fix, _topics(page))) < 2:
        return []
    entries = list(_entries(page, [], listed=announces_many(f"{title} {file_name}")))
    if len(entries) < 2:
        return []
    _remove(page, {section for section, _ in entries})
    return entries


def _pair_up(parent: Section) -> None:
    """Where Problem and Solution take turns at one level, put each solution below its problem."""
    turns = "".join(child.role[0] for child in parent.children if child.role in ("problem", "fix"))
    if turns.count("pf") < 2:
        return
    problems: list[Section] = []
    for child in parent.children:
        last = problems[-1] if problems and problems[-1].role == "problem" else None
        if last and child.role and (child.role != "problem" or not _has_fix(last)):
            last.children.append(child)
        else:
            problems.append(child)
    parent.children = problems


def _entries(parent: Section, above: list[str], *, listed: bool) -> Iterator[Entry]:
    """`listed` says that a heading above announces many problems."""
    topics = _topics(parent)
    questions = sum(map(_is_question, topics))
    all_ask = questions >= _MIN_QUESTIONS and questions * 3 >= len(topics) * 2
    for section in topics:
        announces = announces_many(section.title) and not _is_question(section)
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
        child for child in parent.children if not _is_part(child) and not _STEP.match(child.title)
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
