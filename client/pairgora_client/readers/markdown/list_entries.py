"""Problems that have no heading of their own: entries of a list, rows of a table, paragraphs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from pairgora_client.readers.markdown.blocks import CODE, Block, blocks_of, list_items_of, rows_of
from pairgora_client.readers.markdown.failures import (
    code_at_start,
    gives_remedy,
    gives_remedy_for_failure,
    quotes_in_heading,
    split_failure,
)
from pairgora_client.readers.markdown.leads import lead_of, plain
from pairgora_client.readers.markdown.outline import LABEL_LEVEL, QUESTION_LEVEL, Section
from pairgora_client.readers.markdown.roles import role_of
from pairgora_common.titles import MAX_TITLE

_BOLD_START = re.compile(r"\*\*([^*\n]{3,200}?)[:.]?\*\*[:.]?\s*(?:[—–-]+ )?")
_TERM = re.compile(r"(\S{1,80}(?: \([^()\n]{1,80}\))?)(?::\s|\s[—–-]+\s|\n\n)\s*")
_COLUMNS = {"message": "problem", "code": "problem", "action": "fix", "description": "root_cause"}


@dataclass
class ListEntry:
    section: Section
    lines: range  # of the body that it stands in


def list_entries(body: str, *, among_errors: bool, is_guide: bool) -> list[ListEntry]:
    """Return the problems in a section's own text.

    In a guide, such as AGENTS.md, each counts by itself. Elsewhere most of a list must be problems.
    """
    found: list[ListEntry] = []
    blocks = blocks_of(body)
    for at, block in enumerate(blocks):
        if block.kind == "table":
            found += _table_entries(block)
        elif block.kind == "bullet_list" or (is_guide and block.kind == "ordered_list"):
            parts = list_items_of(block)
            entries = list(_entries(parts, among_errors, any_remedy=is_guide or among_errors))
            found += entries if is_guide or len(entries) >= max(2, len(parts) / 2) else []
        elif is_guide and block.kind == "paragraph":
            taken = found[-1].lines.stop if found else 0
            parts = _paragraphs(blocks[at : at + 6]) if block.lines.start >= taken else []
            found += _entries(parts, among_errors, any_remedy=True)
    return found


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


def _entries(parts: list[Block], among_errors: bool, *, any_remedy: bool) -> Iterator[ListEntry]:
    for part in parts:
        if section := _section_of(part.content, among_errors, any_remedy):
            yield ListEntry(section, part.lines)


def _section_of(text: str, among_errors: bool, any_remedy: bool) -> Section | None:
    term, bold = _TERM.match(text), _BOLD_START.match(text)
    if term and code_at_start(text, among_errors=among_errors):
        return Section(QUESTION_LEVEL, term[1].replace("**", ""), body=text[term.end() :])
    if bold and role_of(bold[1]) in ("", "aside") and bold[1].lower() not in ("note", "important"):
        is_error = quotes_in_heading(bold[1], among_errors=among_errors)
        if is_error or (any_remedy and gives_remedy_for_failure(text)):
            return Section(QUESTION_LEVEL, bold[1], body=text[bold.end() :])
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
    if roles[0] != "problem" or not {"fix", "root_cause"} & set(roles) or len(rows) < 2:
        return
    for row in rows:
        labelled = zip(header[1:], roles[1:], row[1:], strict=False)
        names = {"problem": "Problem", "root_cause": "Cause", "fix": "Fix"}
        parts = [
            Section(LABEL_LEVEL, names.get(role, name), body=cell.replace("<br>", "\n"))
            for name, role, cell in labelled
            if cell
        ]
        yield ListEntry(Section(QUESTION_LEVEL, row[0] or "Error", children=parts), table.lines)


def _column_role(name: str) -> str:
    last_word = name.lower().strip("*").rpartition(" ")[2]
    role = _COLUMNS.get(last_word) or role_of(name)
    return "root_cause" if last_word == "meaning" else role
