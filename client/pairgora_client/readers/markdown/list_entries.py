"""Problems that have no heading of their own: entries of a list, rows of a table, paragraphs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from pairgora_client.readers.markdown.blocks import CODE, Block, blocks_of, list_items_of, rows_of
from pairgora_client.readers.markdown.failures import (
    code_at_start,
    gives_remedy,
    gives_remedy_for_failure,
    quotes_in_heading,
    split_failure,
    with_error_quoted,
)
from pairgora_client.readers.markdown.leads import lead_of, plain
from pairgora_client.readers.markdown.outline import (
    LABEL_LEVEL,
    QUESTION_LEVEL,
    Section,
    outline_of,
)
from pairgora_client.readers.markdown.roles import role_of
from pairgora_common.titles import MAX_TITLE

_BOLD_START = re.compile(r"\*\*([^*\n]{3,200}?)[:.]?\*\*[:.]?\s*(?:[—–-]+ )?")
_TERM = re.compile(r"(\S{1,80}(?: \([^()\n]{1,80}\))?)(?::\s|\s[—–-]+\s|\n\n)\s*")
_COLUMNS = {  # by the last word of a column's name
    **dict.fromkeys(("message", "code", "see", "failure"), "problem"),
    **dict.fromkeys(("action", "do", "this", "run", "try"), "fix"),
    **dict.fromkeys(("description", "meaning"), "root_cause"),
}
# Where another statement may start: "If …" in a new sentence or line, or "`error` → …" in a line.
_NEXT_STATEMENT = re.compile(
    r"(?<=[.!]) +(?=(?:If|When) )|\n(?=(?i:if|when) |[`\"][^\n]{1,200}?[`\"] ?(?:[:?—→]|[-=]+>? ))"
)


@dataclass
class ListEntry:
    section: Section
    lines: range  # of the body that it stands in


def list_entries(
    body: str, *, among_errors: bool, is_guide: bool, all_problems: bool = False
) -> list[ListEntry]:
    """Return the problems in a section's own text.

    In a guide, such as AGENTS.md, each counts by itself. Elsewhere most of a list must be problems.
    With `all_problems`, as below "Common issues", a bold title and a remedy make an entry.
    """
    found: list[ListEntry] = []
    blocks = blocks_of(body)
    for at, block in enumerate(blocks):
        if block.kind == "table":
            found += _table_entries(block)
        elif block.kind == "bullet_list" or (is_guide and block.kind == "ordered_list"):
            parts = list_items_of(block)
            if is_guide:
                parts = [one for part in parts for one in _statements(part)]
            entries = list(_entries(parts, among_errors, is_guide or among_errors, all_problems))
            found += entries if is_guide or len(entries) >= max(2, len(parts) / 2) else []
        elif is_guide and block.lines.start >= (found[-1].lines.stop if found else 0):
            parts = [block] if block.kind == "blockquote" else []
            if block.kind == "paragraph":
                parts = _paragraphs(blocks[at : at + 6])
            parts = [one for part in parts for one in _statements(part)]
            found += _entries(parts, among_errors, True, all_problems)
    return found


def _statements(part: Block) -> list[Block]:
    """Divide a paragraph or a list's entry that tells of several failures, each with its remedy."""
    inner = blocks_of(part.content) if "\n" in part.content else []
    if [block.kind for block in inner] == ["paragraph", "bullet_list"]:
        pieces = [item.content for item in list_items_of(inner[1])]
        has_own_failure = bool(_section_of(inner[0].text) or split_failure(inner[0].text).quotes)
        if not has_own_failure and not _labelled(part.content) and any(map(_section_of, pieces)):
            return [replace(part, content=piece) for piece in pieces]
    first, gap, rest = part.content.partition("\n\n")
    pieces = _NEXT_STATEMENT.split(first)
    pieces[-1] += gap + rest
    statements: list[str] = []
    for piece in pieces if len(pieces) > 1 else []:
        is_new = split_failure(with_error_quoted(piece)).quotes and _section_of(piece)
        if statements and not is_new:
            statements[-1] += f"\n{piece}"  # such as "If that fails too, …"
        else:
            statements.append(piece)
    is_divided = len(statements) > 1 and _section_of(statements[0])
    return [replace(part, content=one) for one in statements] if is_divided else [part]


def _paragraphs(blocks: list[Block]) -> list[Block]:
    """Return the first paragraph with what it leads up to, or its lines if each is a sentence."""
    first, lines = blocks[0], blocks[0].text.split("\n")
    is_sentence = (re.fullmatch(r"[A-Z`*\"].*[.`]", line.strip()) for line in lines)
    if len(lines) > 1 and all(is_sentence) and sum(map(gives_remedy, lines)) > 1:
        numbered = enumerate(lines, first.lines.start)
        return [Block("paragraph", line, line, range(n, n + 1)) for n, line in numbered]
    taken = [first]
    for block in blocks[1:]:
        so_far = "\n\n".join(one.text for one in taken)
        failure = split_failure(so_far)
        awaits_remedy = block.kind == "paragraph" and failure.quotes and not failure.rest
        is_announced = taken[-1].text.endswith(":") and failure.quotes
        if not (block.kind in (*CODE, "blockquote") or awaits_remedy or is_announced):
            break
        taken.append(block)
    text = "\n\n".join(block.text for block in taken)
    return [Block("paragraph", text, text, range(first.lines.start, taken[-1].lines.stop))]


def _entries(
    parts: list[Block], among_errors: bool, any_remedy: bool, all_problems: bool
) -> Iterator[ListEntry]:
    for part in parts:
        text = part.content
        section = _labelled(text) or _section_of(text, among_errors, any_remedy)
        bold = _BOLD_START.match(text) if all_problems else None
        if not section and bold and gives_remedy(text[bold.end() :]):
            section = Section(QUESTION_LEVEL, bold[1], body=text[bold.end() :])
        if section:
            yield ListEntry(section, part.lines)


def _labelled(text: str) -> Section | None:
    """Return an entry that has a line such as "**Fix:** …" below its failure."""
    outline = outline_of(text) if "\n" in text else Section()
    labels = [one for one in outline.below() if one.level == LABEL_LEVEL]
    if not any(one.role == "fix" for one in labels):
        return None
    first = outline.children[0]
    if first.level == QUESTION_LEVEL:
        return first if len(outline.children) == 1 and not outline.body else None
    if bold := _BOLD_START.match(outline.body):
        return Section(QUESTION_LEVEL, bold[1], body=outline.body[bold.end() :], children=labels)
    title = lead_of(outline.body or first.body, MAX_TITLE).rstrip(".")
    return Section(QUESTION_LEVEL, title, body=outline.body, children=labels) if title else None


def _section_of(text: str, among_errors: bool = False, any_remedy: bool = True) -> Section | None:
    term, bold = _TERM.match(text), _BOLD_START.match(text)
    if term and code_at_start(text, among_errors=among_errors):
        return Section(QUESTION_LEVEL, term[1].replace("**", ""), body=text[term.end() :])
    if bold and role_of(bold[1]) in ("", "aside") and bold[1].lower() not in ("note", "important"):
        is_error = quotes_in_heading(bold[1], among_errors=among_errors)
        if is_error or (any_remedy and gives_remedy_for_failure(text)):
            return Section(QUESTION_LEVEL, bold[1], body=text[bold.end() :])
    text = with_error_quoted(text)
    failure = split_failure(text)
    if failure.quotes and (failure.rest or gives_remedy(text)):
        quote = failure.quotes[0].partition("\n")[0]
        title = lead_of(failure.told, MAX_TITLE).rstrip(".")
        is_whole = quote in title and not title.startswith(("If ", "When ", "Or ", "Otherwise"))
        return Section(QUESTION_LEVEL, title if is_whole else _as_code(quote), body=text)
    if any_remedy and gives_remedy_for_failure(text):
        return Section(QUESTION_LEVEL, lead_of(text, MAX_TITLE).rstrip("."), body=text)
    return None


def _as_code(quote: str) -> str:
    return f"`` {quote} ``" if "`" in quote else f"`{quote}`"


def _table_entries(table: Block) -> Iterator[ListEntry]:
    """Yield a problem for each row, if the columns name an error and its cause or remedy."""
    header, *rows = rows_of(table)
    roles = [_column_role(plain(name)) for name in header]
    at = 1 if roles[1:2] == ["problem"] and not roles[0] else 0  # the first may number the rows
    explains = "fix" in roles or ("root_cause" in roles and len(rows) > 1)
    if roles[at] != "problem" or not explains:
        return
    for row in rows:
        labelled = list(zip(header, roles, row, strict=False))
        del labelled[at]
        names = {"problem": "Problem", "root_cause": "Cause", "fix": "Fix"}
        parts = [
            Section(LABEL_LEVEL, names.get(role, name), body=cell.replace("<br>", "\n"))
            for name, role, cell in labelled
            if cell and not cell.isdigit()
        ]
        yield ListEntry(Section(QUESTION_LEVEL, row[at] or "Error", children=parts), table.lines)


def _column_role(name: str) -> str:
    last_word = name.lower().strip("*").rpartition(" ")[2]
    return _COLUMNS.get(last_word) or role_of(name)
