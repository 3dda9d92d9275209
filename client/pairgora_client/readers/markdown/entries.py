"""Finding the entries on a page of many: a troubleshooting page, an FAQ, a catalogue, a guide."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pairgora_client.readers.markdown.failures import (
    gives_remedy,
    quotes_in_heading,
    quotes_under_problem,
    split_failure,
    unquoted_in_heading,
)
from pairgora_client.readers.markdown.leads import plain
from pairgora_client.readers.markdown.list_entries import list_entries
from pairgora_client.readers.markdown.outline import Section
from pairgora_client.readers.markdown.roles import announces_errors, announces_many, is_only_a_role

# A page is a reference, and is divided by its headings, from this length or so many code headings.
LONG_PAGE, MANY_TERMS = 20_000, 10
LONG_SECTION = 8_000
_STEP = re.compile(r"\W*(?:step|option|method|part|example)\b", re.IGNORECASE)
_MIN_QUESTIONS = 3  # on a page that does not call itself an FAQ
_MIN_CODES = 5  # in a list on a page that does not call itself a list of problems


@dataclass(frozen=True)
class Entry:
    section: Section
    above: tuple[str, ...]  # the headings between it and the page's title
    among_errors: bool = False  # whether one of those, or the title, announces errors
    # For an entry without a heading: the section that it stands in, and its lines there.
    holder: Section | None = None
    lines: range = range(0)


@dataclass(frozen=True)
class _Place:
    """What the headings above a section say about it."""

    above: tuple[str, ...]
    listed: bool  # one announces many problems
    among_errors: bool
    is_guide: bool

    def inside(self, section: Section) -> "_Place":
        return replace(
            self,
            above=(*self.above, plain(section.title)),
            listed=self.listed or _announces_many(section),
            among_errors=self.among_errors or announces_errors(section.title),
        )


def take_entries(page: Section, title: str, file_name: str, *, is_guide: bool) -> list[Entry]:
    """Remove the page's problems from it, and return them. A page of one problem has none."""
    for section in [page, *page.below()]:
        # In a guide, a lone "Error:" and "Fix:" are an entry, which needs no heading of its own.
        is_list = is_guide and (section is page or _announces_many(section))
        _pair_up(section, at_least=1 if is_list else 2)
    if _tells_one_story(page) and not is_guide:
        return []
    names = f"{title} {file_name}"
    place = _Place((), announces_many(names), announces_errors(names), is_guide)
    entries = list(_entries(page, place))
    stands_alone = is_guide or (place.listed and any(_quotes(e.section, place) for e in entries))
    if len(entries) < 2 and not stands_alone:
        return []
    _remove_lines(entries)
    _remove(page, {entry.section for entry in entries})
    return entries


def take_topics(page: Section) -> list[Entry]:
    """Remove the sections of a long reference page from it, and return them."""
    terms = sum(section.title.startswith("`") for section in page.below())
    is_reference = len(page.text) > LONG_PAGE or terms >= MANY_TERMS
    if not is_reference or _tells_one_story(page):
        return []
    topics = list(_reference_topics(page, (), by_term=terms >= MANY_TERMS))
    if len(topics) < 2:
        return []
    _remove(page, {topic.section for topic in topics})
    return topics


def _reference_topics(parent: Section, above: tuple[str, ...], *, by_term: bool) -> Iterator[Entry]:
    for section in _topics(parent):
        terms = sum(child.title.startswith("`") for child in section.children)
        is_divided = len(section.text) > LONG_SECTION or (by_term and terms >= MANY_TERMS)
        if section.body or not (is_divided and _topics(section)):
            yield from [Entry(section, above)] if section.text else []
        if is_divided:
            yield from _reference_topics(section, (*above, plain(section.title)), by_term=by_term)


def _tells_one_story(page: Section) -> bool:
    """Tell whether the page is one runbook, post-mortem or decision."""
    ends = ("fix", "decision", "timeline")
    is_one = any(_is_part(child) and child.role in ends for child in page.children)
    return is_one and sum(map(_has_fix, _topics(page))) < 2


def _pair_up(parent: Section, at_least: int) -> None:
    """Where Problem and Solution take turns at one level, put each solution below its problem."""
    turns = "".join(child.role[0] for child in parent.children if child.role in ("problem", "fix"))
    if turns.count("pf") < at_least:
        return
    problems: list[Section] = []
    for child in parent.children:
        last = problems[-1] if problems and problems[-1].role == "problem" else None
        if last and child.role and (child.role != "problem" or not _has_fix(last)):
            last.children.append(child)
        else:
            problems.append(child)
    parent.children = problems


def _entries(parent: Section, place: _Place) -> Iterator[Entry]:
    """Yield the problems in a section that is not one itself."""
    yield from _entries_without_heading(parent, place)
    topics = _topics(parent)
    questions = sum(map(_is_question, topics))
    all_ask = questions >= _MIN_QUESTIONS and questions * 3 >= len(topics) * 2
    for section in topics:
        inside = place.inside(section)
        entry = Entry(section, place.above, place.among_errors)
        if _has_fix(section) and not _lists_remedies(section, inside):
            yield entry
        elif _heading_quotes(section, place):
            yield from _with_inner_entries(entry, inside)
        elif (
            _has_fix(section)
            or _is_group(section, inside)
            or any(_entries_without_heading(section, inside))
        ):
            yield from _entries(section, inside)
        elif (
            _quotes(section, place)
            and (inside.listed or place.among_errors or gives_remedy(section.text))
        ) or (section.text and (place.listed or (all_ask and _is_question(section)))):
            yield from _with_inner_entries(entry, inside)
        else:
            yield from _entries(section, inside)
    # In a guide, "Gotchas" or "Instructions" is no part of one problem, and may list many.
    for part in parent.children if place.is_guide else []:
        if not _is_topic(part):
            yield from _entries(part, place.inside(part))


def _lists_remedies(section: Section, inside: _Place) -> bool:
    """Tell whether a guide's heading such as "Workarounds" stands above several problems."""
    fixes = (child for child in section.children if child.role == "fix" and inside.is_guide)
    return not _quotes(section, inside) and any(
        _entries_without_heading(child, inside) for child in fixes if child.title.endswith("s")
    )


def _with_inner_entries(entry: Entry, inside: _Place) -> Iterator[Entry]:
    """Yield an entry, and then each section below it that quotes an error of its own."""
    if entry.section.text:
        yield entry
    for topic in _topics(entry.section):
        if _quotes(topic, inside):
            yield Entry(topic, inside.above, inside.among_errors)


def _entries_without_heading(section: Section, place: _Place) -> list[Entry]:
    if not (place.is_guide or place.listed or place.among_errors or "|" in section.body):
        return []
    found = list_entries(
        section.body,
        among_errors=place.among_errors,
        is_guide=place.is_guide,
        all_problems=place.is_guide and _announces_many(section),
    )
    is_table = bool(found) and bool(found[0].section.children)
    if not (place.is_guide or place.listed or is_table or len(found) >= _MIN_CODES):
        return []
    return [
        Entry(one.section, place.above, place.among_errors or is_table, section, one.lines)
        for one in found
    ]


def _heading_quotes(section: Section, place: _Place) -> list[str]:
    return quotes_in_heading(section.title, among_errors=place.among_errors)


def _quotes(section: Section, place: _Place) -> list[str]:
    """Return the errors that a section quotes in its heading, its opening or its "Problem"."""
    opening = split_failure(section.body, inline=place.listed or place.among_errors).quotes
    if not place.listed:  # prose about errors names many, and is about one only if it quotes it
        opening = [quote for quote in opening if " " in quote]
    quotes = _heading_quotes(section, place) or opening or quotes_under_problem(section)
    return quotes or (unquoted_in_heading(plain(section.title)) if place.listed else [])


def _is_part(section: Section) -> bool:
    """Tell a part of a problem, such as "Cause", from a problem, such as "Problem: no disk"."""
    is_numbered = section.role == "problem" and _has_fix(section)
    is_list = section.role == "problem" and section.title.lower().endswith(("errors", "messages"))
    is_role = is_only_a_role(section.title) or section.role == "fix"
    return is_role and not (is_numbered or (is_list and section.children))


def _is_topic(section: Section) -> bool:
    return not _is_part(section) and not _STEP.match(section.title)


def _topics(parent: Section) -> list[Section]:
    return list(filter(_is_topic, parent.children))


def _has_fix(section: Section) -> bool:
    return any(child.role == "fix" for child in section.children)


def _is_question(section: Section) -> bool:
    return section.title.rstrip("*_ ").endswith(("?", "？"))


def _announces_many(section: Section) -> bool:
    return announces_many(section.title) and not _is_question(section)


def _is_group(section: Section, inside: _Place) -> bool:
    """Tell whether a heading only groups the problems below it."""
    topics = _topics(section)
    if not topics or _is_question(section):
        return False
    if not section.body or _announces_many(section):
        return True
    with_errors = sum(bool(_quotes(one, inside)) for one in topics)
    is_preface = with_errors * 2 >= len(topics) and not split_failure(section.body).quotes
    return is_preface or any(_has_fix(one) or _is_question(one) for one in topics)


def _remove_lines(entries: list[Entry]) -> None:
    taken: dict[Section, set[int]] = defaultdict(set)
    for entry in entries:
        if entry.holder:
            taken[entry.holder].update(entry.lines)
    for holder, numbers in taken.items():
        kept = (line for n, line in enumerate(holder.body.split("\n")) if n not in numbers)
        holder.body = "\n".join(kept).strip("\n")


def _remove(parent: Section, taken: set[Section]) -> None:
    """Remove sections at any depth. A heading that only grouped them goes too."""
    kept = []
    for child in parent.children:
        had_children = bool(child.children)
        _remove(child, taken)
        if child not in taken and (child.text or not had_children):
            kept.append(child)
    parent.children = kept
