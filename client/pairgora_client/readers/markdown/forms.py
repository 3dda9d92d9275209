"""Choosing a Card's type from a text's headings, and filling its fields. No text is lost."""

import re
from collections import defaultdict
from typing import Any

from pairgora_client.readers.markdown.leads import lead_of, plain, sentence
from pairgora_client.readers.markdown.outline import Section, joined, outline_of
from pairgora_client.readers.markdown.roles import is_only_a_role
from pairgora_common.import_items import NOT_STATED
from pairgora_common.inputs import squeezed

MAX_FIX_LEAD = 240
MAX_ENTRY_TITLE = 140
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
_NOT_IN_FORCE = re.compile(
    r"\b(?:super[sc]eded|deprecated|rejected|obsolete|withdrawn)\b.*", re.IGNORECASE
)
_NUMBERING = re.compile(r"^(?:Q[:.]|\d{1,3}[.)]|Problem:|Issue:) +")
_PLACEHOLDER = re.compile(r"\W*(?:todo|tbd|n/?a)\W*", re.IGNORECASE)

Arguments = dict[str, Any]


def card_of(page: Section, title: str, description: str = "", status: str = "") -> Arguments:
    """The arguments of `store` for a whole note."""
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
    """An entry that is headed only "Problem" goes by its first words."""
    title = lead_of(entry.body, MAX_ENTRY_TITLE) if is_only_a_role(entry.title) else ""
    return title or plain(_NUMBERING.sub("", entry.title))


def entry_card(entry: Section, page_title: str) -> Arguments:
    """One problem of many. Where it has no part called a fix, its text is the answer."""
    title = title_of(entry)
    # "Linux" below "Troubleshooting" means little by itself.
    is_bare = len(title) <= _MAX_BARE and not title.endswith(("?", "？"))
    title = f"{page_title}: {title}" if is_bare else title
    if any(child.role == "fix" for child in entry.children):
        card = _problem(entry, title, "", _PROBLEM)
    else:
        fields = _sorted_into(entry, _PROBLEM)
        fields = {"problem": title, "fix": fields.pop("note", "")} | fields
        card = _card("problem_solution", title, lead_of(entry.text), fields)
    if not is_bare:
        card["front"] = f"{sentence(card['front'])}\n\nFrom {sentence(page_title)}"
    return card


def answered_card(title: str, report: str, fix: str) -> Arguments:
    """A question or a bug report, with what answered it."""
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
    said = [plain(ended[0][0].upper() + ended[0][1:]) if ended else "", description]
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
    """A section without a place stays with the one that it is in."""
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
    """The field's name stands in for a first heading that says no more."""
    sections = [one for one in sections if one.text or not is_only_a_role(one.title)]
    sections.sort(key=lambda one: one.role == "impact")
    if not sections:
        return ""
    first, *others = sections
    is_plain = is_only_a_role(first.title) and first.role not in _KEEPS_ITS_HEADING
    is_plain = is_plain and not any(other.role == first.role for other in others)
    return joined(first.text if is_plain else first.whole, *(other.whole for other in others))


def _named_fields(page: Section, names: tuple[str, ...]) -> dict[str, str]:
    """The fields, if the note's headings name them all."""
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
