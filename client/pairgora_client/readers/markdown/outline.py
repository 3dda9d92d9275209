"""A text as a tree of sections."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from markdown_it.token import Token

from pairgora_client.readers.markdown.blocks import blocks_of, lines_of, list_items_of, tokens_of
from pairgora_client.readers.markdown.leads import lead_of, plain
from pairgora_client.readers.markdown.roles import (
    announces_many,
    is_only_a_role,
    is_worded_as_error,
    role_of,
)
from pairgora_common.inputs import squeezed

# Below the six of Markdown: a question or an error in bold, and a label such as "**Cause:** …".
QUESTION_LEVEL, LABEL_LEVEL = 7, 8

_QUESTION = re.compile(r"(?:\*\*)?Q[:.](?:\*\*)? *(.+?)(?:\*\*)?|\*\*([^*]+[?？])\*\*")
_LABEL = re.compile(r"\*\*([^*:]{1,40})(?::\*\*|\*\*:|\*\*$)|([A-Z][A-Za-z ]{0,25}):(?= |$)")
_BOLD = re.compile(r"\*\*([^*]+)\*\*")
_LISTED_FIX = re.compile(r"^ ?[-*+] +\**(?:fix|solution|resolution|workaround)", re.I | re.M)
_LABELS = ("problem", "impact", "root_cause", "repro", "diagnosis", "fix")
_ANCHOR = re.compile(r" *\{#([\w-]+)\}$")
_BLANK_START = re.compile(r"\A\s*\n")


@dataclass(eq=False)
class Section:
    level: int = 0
    title: str = ""
    anchor: str = ""
    body: str = ""  # up to the first heading below
    children: list["Section"] = field(default_factory=list)

    @property
    def role(self) -> str:
        return role_of(self.title)

    @property
    def text(self) -> str:
        """Return all that is below the heading."""
        return joined(self.body, *(child.whole for child in self.children))

    @property
    def whole(self) -> str:
        is_bold = self.level >= QUESTION_LEVEL
        return joined(
            f"**{self.title}**" if is_bold else f"{'#' * self.level} {self.title}", self.text
        )

    def below(self) -> Iterator["Section"]:
        for child in self.children:
            yield child
            yield from child.below()


def joined(*texts: str) -> str:
    return "\n\n".join(_BLANK_START.sub("", text).rstrip() for text in texts if text.strip())


def outline_of(text: str) -> Section:
    text = _with_labels_unlisted(text)
    lines, tokens, page = text.split("\n"), tokens_of(text), Section()
    path: list[Section] = [page]
    done = 0
    for first, end, section in _headings(tokens):
        path[-1].body = "\n".join([path[-1].body, *lines[done:first]]).strip("\n")
        while path[-1].level >= section.level:
            path.pop()
        path[-1].children.append(section)
        path.append(section)
        done = end
    path[-1].body = "\n".join([path[-1].body, *lines[done:]]).strip("\n")
    return page


def _with_labels_unlisted(text: str) -> str:
    """Write a list such as "- **Error:** …", "- **Fix:** …" as paragraphs."""
    if not _LISTED_FIX.search(text):
        return text
    blocks = []
    for block in blocks_of(text):
        has_fix = block.kind == "bullet_list" and _LISTED_FIX.search(block.text)
        items = [item.content for item in list_items_of(block)] if has_fix else []
        roles = [role_of(_name_of(label)) for label in map(_LABEL.match, items) if label]
        is_form = "fix" in roles and 2 * sum(map(bool, roles)) >= len(items)
        blocks += items if is_form else [block.text]
    return "\n\n".join(blocks)


def _headings(tokens: list[Token]) -> Iterator[tuple[int, int, Section]]:
    """Yield each heading with its lines. The rest of a label's line begins its section's body."""
    for token, inline in pairwise(tokens):
        first, end = lines_of(token)
        if token.level == 0 and token.type == "heading_open":
            anchor = _ANCHOR.search(inline.content[-200:])
            title = inline.content.removesuffix(anchor[0] if anchor else "").replace("\n", " ")
            yield first, end, Section(int(token.tag[1]), title, anchor[1] if anchor else "")
        elif token.level == 0 and token.type == "paragraph_open":
            for number, line in enumerate(inline.content.split("\n"), first):
                label = _LABEL.match(line)
                if number == first and len(line) < 300 and (asked := _QUESTION.fullmatch(line)):
                    yield number, number + 1, Section(QUESTION_LEVEL, asked[1] or asked[2])
                elif (bold := _BOLD.fullmatch(line)) and is_worded_as_error(bold[1]):
                    yield number, number + 1, Section(QUESTION_LEVEL, bold[1])
                elif label and (name := _name_of(label)):
                    rest = line[label.end() :].lstrip()
                    yield number, number + 1, Section(LABEL_LEVEL, name, body=rest)


def _name_of(label: re.Match[str]) -> str:
    """Return a label's name if it has a role. A plain "Error: …" is a program's output."""
    name = label[1] or label[2]
    name = "Answer" if name == "A" else name
    is_quoted = label.string[label.end() :].lstrip().startswith("`")
    is_output = not (label[1] or is_quoted) and name.lower().startswith(("error", "reason"))
    is_role = is_only_a_role(name.partition(" (")[0]) and role_of(name) in _LABELS
    return name if is_role and not is_output else ""


def take_title(page: Section, declared: str, file_name: str) -> str:
    """Remove the heading that names the page, and return it. Returns "" if none does."""
    first = page.children[0] if page.children else None
    if first is None or first.level > QUESTION_LEVEL:
        return ""
    title = plain(first.title)
    peers = [other for other in page.children[1:] if other.level == first.level]
    # "# Resolution" above all of `resolution.md` is the page's subject, and no fix.
    is_subject = (
        first.level == 1 and not peers and squeezed(title) == squeezed(declared or file_name)
    )
    if is_only_a_role(first.title) and not is_subject:
        return ""
    if squeezed(title) != squeezed(declared):
        fixes = sum(any(c.role == "fix" for c in one.children) for one in (first, *peers))
        is_one_of_many = fixes > 1 or (
            any(peer.role in ("", first.role) for peer in peers)
            and (
                bool(declared)
                or announces_many(file_name)
                or title.endswith("?")
                or first.role == "problem"
            )
        )
        if is_one_of_many or (first.level > 1 and (declared or lead_of(page.body))):
            return ""
        if first.level > 1 and _is_only_a_section(title, peers, file_name):
            return ""
    page.body = joined(page.body, first.body)
    page.children[:1] = first.children
    return title


def _is_only_a_section(heading: str, peers: list[Section], file_name: str) -> bool:
    """Tell whether a first `##` heading names a part of the note, so that the file names it all."""
    if squeezed(heading) == squeezed(file_name):
        return False
    # People write "Printer jams.md" or "Kyoto.md" as a title, and "n2.md" or "README.md" as none.
    is_title = " " in file_name or file_name.istitle() or not file_name.isascii()
    is_title = is_title and file_name.lower() not in ("readme", "index", "untitled")
    is_one_word = heading.isascii() and len(heading.split()) == 1
    return is_title or is_one_word or any(not peer.role for peer in peers)
