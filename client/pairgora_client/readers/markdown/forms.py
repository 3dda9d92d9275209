"""Choosing a Card's type from a text's headings, and filling its fields. No text is lost."""

import re
from collections import defaultdict
from typing import Any

from pairgora_client.readers.markdown.entries import Entry
from pairgora_client.readers.markdown.failures import (
    code_at_start,
    gives_remedy,
    quotes_in_heading,
    quotes_under_problem,
    split_failure,
    symptoms_of,
    unquoted_in_heading,
)
from pairgora_client.readers.markdown.leads import lead_of, plain, sentence
from pairgora_client.readers.markdown.outline import Section, joined, outline_of
from pairgora_client.readers.markdown.roles import is_only_a_role
from pairgora_common import titles
from pairgora_common.import_items import NOT_STATED
from pairgora_common.inputs import squeezed
from pairgora_common.titles import MAX_TITLE

MAX_FIX_LEAD = 240
_MAX_BARE = 14  # characters of a heading that needs its page's title

# For each type: the field that the sections of each role go to. Others go to `note`.
_PROBLEM = {
    **dict.fromkeys(("problem", "impact", "summary"), "problem"),
    **dict.fromkeys(("repro", "diagnosis"), "repro"),
    "root_cause": "root_cause",
    "fix": "fix",
}
_METHOD = {name: name for name in ("practice", "when_it_helps", "why_it_works", "pitfalls")}
_DECISION = _METHOD | {
    **dict.fromkeys(("context", "problem"), "when_it_helps"),
    "decision": "practice",
    "consequences": "consequences",
}
_REQUIRED = {
    "problem_solution": ("problem", "root_cause", "repro", "fix"),
    "method": ("practice", "when_it_helps", "why_it_works"),
    "setup": ("pair_identity", "stack", "role", "goal"),
    "open_question": ("seeking", "constraint", "current", "decision_open", "want"),
    "free_story": (),
}
_KEEPS_ITS_HEADING = ("impact", "diagnosis", "actions")  # they say less than their field's name

_HOW_TO = re.compile(r"how[ -]?to\b|how (?:do|can) (?:i|we|you)\b", re.IGNORECASE)
_DOING = re.compile(
    r"(?:\w{2,}ing|add|back up|build|configure|connect|create|debug|deploy|drain|enable|install"
    r"|migrate|reset|restart|restore|roll back|rotate|run|set up|update|upgrade|use)\b",
    re.IGNORECASE,
)
_STEPS = re.compile(r"^(?:#+ (?:Step )?| ?)1[.):] .*?^(?:#+ (?:Step )?| ?)[12][.):] ", re.M | re.S)
_FENCE = re.compile(r"^\s{0,8}(?:```|~~~)", re.MULTILINE)
_STATUS_LINE = re.compile(r"^\W{0,6}status\W{0,3}:\W*(.+)", re.IGNORECASE | re.MULTILINE)
# The words before it stay, as "Partly superseded" is not "Superseded".
_NOT_IN_FORCE = re.compile(
    r"(?:\b\w[\w'’-]{0,30}[ *_]{1,5}){0,6}"
    r"\b(?:super[sc]eded|deprecated|rejected|obsolete|withdrawn)\b.*",
    re.IGNORECASE,
)
_NUMBERING = re.compile(r"^(?:Q[:.]|\d{1,3}[.)]|Problem:|Issue:) +")
_PLACEHOLDER = re.compile(r"\W*(?:todo|tbd|n/?a)\W*", re.IGNORECASE)

Arguments = dict[str, Any]


def card_of(page: Section, title: str, description: str = "", status: str = "") -> Arguments:
    """Return the arguments of `store` for a whole note."""
    roles = {section.role for section in page.below() if section.text}
    if "decision" in roles and roles & {"context", "status", "consequences", "problem"}:
        return _decision(page, title, description, status)
    if "fix" in roles:
        return _problem(page, title, description, _PROBLEM)
    if "actions" in roles and roles & {"timeline", "root_cause", "impact", "problem"}:
        return _problem(page, title, description, _PROBLEM | {"actions": "fix"})
    if roles & {"root_cause", "diagnosis"} and roles & {"problem", "impact", "timeline"}:
        return _problem(page, title, description, _PROBLEM)
    lead = description or lead_of(page.text)
    for card_type in ("setup", "open_question"):
        if fields := _named_fields(page, _REQUIRED[card_type]):
            return _card(card_type, title, lead, fields)
    if "practice" in roles or _is_how_to(title, page.text):
        fields = _sorted_into(page, _METHOD)
        fields["practice"] = fields.get("practice") or fields.pop("note", "")
        return _card("method", title, lead, fields)
    return _card("free_story", title, lead, {"note": page.text})


def title_of(entry: Section) -> str:
    """Return an entry's heading, or its first words if that is only "Problem" or the like."""
    title = lead_of(entry.body, MAX_TITLE) if is_only_a_role(entry.title) else ""
    return title or plain(_NUMBERING.sub("", entry.title))


def entry_card(entry: Entry, page_title: str) -> Arguments:
    """Return the arguments of `store` for one problem of many.

    The errors that it quotes become `problem` and `symptoms`. The rest of its text is the answer.
    """
    section, title = entry.section, title_of(entry.section)
    quotes = quotes_in_heading(title, among_errors=entry.among_errors)
    is_code = bool(code_at_start(title, among_errors=entry.among_errors))
    fixes = [child for child in section.children if child.role == "fix"]
    # A catalogue's sentences name other errors than the entry's own.
    failure = split_failure(section.body, inline=not is_code)
    if not (failure.quotes or quotes) and fixes and fixes[0].title == "Answer":
        failure = split_failure(fixes[0].body, inline=False)
        section.body, fixes[0].body = joined(section.body, failure.told), failure.rest
    quotes += failure.quotes + quotes_under_problem(section)
    symptoms = symptoms_of(quotes or unquoted_in_heading(title), section.whole)
    if is_code and symptoms and title.strip("`").isalpha() and title.strip("`") not in symptoms:
        title += ": " + symptoms[0].partition("\n")[0]  # "ImportError" does not say which
    # "Linux" below "Troubleshooting" means little by itself.
    is_bare = len(title) <= _MAX_BARE and not (title.endswith(("?", "？")) or is_code)
    path = " › ".join(filter(None, [page_title, *entry.above]))
    title = f"{path}: {title}" if is_bare and path else title
    if fixes:
        card = _problem(section, title, "", _PROBLEM)
        if fixes[0].title == "Answer":  # "Fix: Yes." would misname it
            card["front"] = card["front"].replace("\n\nFix: ", "\n\n", 1)
    else:
        section.body = failure.rest
        card = _answered_entry(section, title, failure.told, is_code=is_code)
    if page_title and not is_bare:
        card["front"] = f"{sentence(card['front'])}\n\nFrom {sentence(path)}"
    if symptoms:
        card["symptoms"] = symptoms
        # A title is otherwise the front's first sentence, which "npm ERR! code" would cut short.
        if len(titles.title_of(card["front"])) * 2 < len(title) <= MAX_TITLE:
            card["title"] = title
    return card


def _answered_entry(section: Section, title: str, told: str, *, is_code: bool) -> Arguments:
    """Return the Card of an entry that has no part called a fix."""
    fields = _sorted_into(section, _PROBLEM)
    answer = fields.pop("note", "")
    if is_code and not (gives_remedy(answer) or "root_cause" in fields):  # it only explains
        fields = {"root_cause": answer} | fields
    else:
        fields = {"fix": answer} | fields
    fields["problem"] = joined(told, fields.get("problem", "")) or title
    lead = lead_of(section.text)
    if told and not lead:
        lead = lead_of(told)
    if lead.startswith(title.rstrip("…")):  # an entry without a heading goes by its first words
        title, lead = lead, ""
    return _card("problem_solution", title, lead, fields)


def topic_card(topic: Entry, page_title: str) -> Arguments:
    """Return the arguments of `store` for one section of a long page."""
    path = " › ".join([page_title, *topic.above])
    return card_of(topic.section, f"{path}: {title_of(topic.section)}")


def answered_card(title: str, report: str, fix: str) -> Arguments:
    """Return the arguments of `store` for a question or a bug report, with what answered it."""
    fields = _sorted_into(outline_of(report), {"repro": "repro", "root_cause": "root_cause"})
    problem = fields.pop("note", "")
    told = (section.text for section in outline_of(problem).below() if section.role == "problem")
    lead = _with_fix(lead_of(next(told, "")) or lead_of(problem), fix)
    fields |= {"problem": problem or title, "fix": fix}
    return _card("problem_solution", title, lead, fields)


def _problem(page: Section, title: str, description: str, places: dict[str, str]) -> Arguments:
    fields = _sorted_into(page, places, opening="opening")
    opening = fields.pop("opening", "")
    lead = description or lead_of(opening)
    if "problem" in fields:
        fields["note"] = joined(opening, fields.get("note", ""))
    else:
        fields["problem"] = opening or description or title
    if not lead or "note" not in fields:
        told = lead or (lead_of(fields["problem"]) if fields["problem"] != title else "")
        lead = _with_fix(told, fields.get("fix", "") if "actions" not in places else "")
    return _card("problem_solution", title, lead, fields)


def _decision(page: Section, title: str, description: str, status: str) -> Arguments:
    statuses = [status, *(one.text for one in page.below() if one.role == "status")]
    statuses += _STATUS_LINE.findall(page.body)
    ended = next(filter(None, map(_NOT_IN_FORCE.search, statuses)), None)
    fields = _sorted_into(page, _DECISION)
    status = plain(ended[0]).replace("*", "") if ended else ""
    said = [status[:1].upper() + status[1:], description]
    lead = " ".join(map(sentence, filter(None, [*said, lead_of(fields.get("practice", ""))])))
    return _card("method", title, lead, fields)


def _is_how_to(title: str, text: str) -> bool:
    has_code, has_steps = bool(_FENCE.search(text)), bool(_STEPS.search(text[:20_000]))
    signs = has_code + has_steps + bool(_DOING.match(title))
    return bool(text) and (bool(_HOW_TO.match(title)) or signs >= 2)


def _with_fix(lead: str, fix: str) -> str:
    cure = lead_of(fix, MAX_FIX_LEAD)
    if cure and not cure.startswith(("Closed by", "Fixed ")):
        cure = f"Fix: {cure}"
    return f"{lead and sentence(lead)}\n\n{cure and sentence(cure)}".rstrip()


def _sorted_into(page: Section, places: dict[str, str], opening: str = "note") -> dict[str, str]:
    """Sort sections into fields by their roles. One without a role stays with its parent."""
    found: dict[str, list[Section]] = defaultdict(list)

    def rest_of(section: Section, field: str) -> Section:
        rest = Section(section.level, section.title, body=section.body)
        for child in section.children:
            place = places.get(child.role, field)
            # Within a fix, a "Reason:" or an "Error" belongs to the steps.
            if place == field or field == "fix":
                rest.children.append(rest_of(child, field))
            else:
                found[place].append(taken := Section(child.level, child.title))
                inner = rest_of(child, place)
                taken.body, taken.children = inner.body, inner.children
        return rest

    rest = rest_of(page, "note")
    fields = {field: _text_of(sections) for field, sections in found.items()}
    fields[opening] = joined(rest.body)
    others = (child.whole for child in rest.children)
    fields["note"] = joined(fields.get("note", ""), *others)
    return {field: text for field, text in fields.items() if text}


def _text_of(sections: list[Section]) -> str:
    """Join a field's sections, without a first heading that only repeats the field's name."""
    sections = [one for one in sections if one.text or not is_only_a_role(one.title)]
    sections.sort(key=lambda one: one.role == "impact")
    if not sections:
        return ""
    first, *others = sections
    is_plain = is_only_a_role(first.title) and first.role not in _KEEPS_ITS_HEADING
    is_plain = is_plain and not any(other.role == first.role for other in others)
    return joined(first.text if is_plain else first.whole, *(other.whole for other in others))


def _named_fields(page: Section, names: tuple[str, ...]) -> dict[str, str]:
    """Return the fields if the note's headings name them all, and else none."""
    wanted = {squeezed(name): name for name in names}
    fields = {"note": page.body}
    for section in page.children:
        name = wanted.get(squeezed(section.title.rstrip(":")), "note")
        text = section.whole if name == "note" else section.text
        fields[name] = joined(fields.get(name, ""), text)
    return fields if all(fields.get(name) for name in names) else {}


def _card(card_type: str, title: str, lead: str, fields: dict[str, str]) -> Arguments:
    for name in _REQUIRED[card_type]:
        text = fields.get(name, "").strip()
        if not text or _PLACEHOLDER.fullmatch(text):
            fields[name] = f"{NOT_STATED} It says only: {text}" if text else NOT_STATED
    title = sentence(title.rstrip(":"))
    front = f"{title} {lead.removeprefix(title).strip(' ')}".replace(" \n", "\n").strip()
    return {"card_type": card_type, "front": front, "form_fields": fields}
