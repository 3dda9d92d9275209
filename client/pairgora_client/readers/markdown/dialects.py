"""From the Markdown of Obsidian, MDX, MkDocs, Jekyll, Hugo and Zola to GitHub's. Code stays."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from pairgora_client.readers.markdown.blocks import Code, outside_code

EMBEDDED = "Embedded in the source:"

_COMMENT_ENDS = {
    "<!--": re.compile("-->"),
    "%%": re.compile(r"%%(?!\w)|(?<=\S)%%"),  # not the second %%i of a Windows command
    "{/*": re.compile(r"\*/\}"),
    "{%": re.compile(r"\{%-? *endcomment *-?%\}"),
}
_COMMENT = re.compile(r"<!--|(?<![\w%])%%|(?<!\{)\{/\*|\{%(?=-? *comment *-?%\})")
_HIGHLIGHT = re.compile(
    r"^([ \t]*)\{(?:%-?|\{<) *(end|/)? *highlight\b *(\w*).{0,200}\}[ \t]*$", re.M
)
_ADMONITION = re.compile(
    r"""^( *)(?:(?:!!!|\?\?\?\+?) ([\w-]++)[\w -]*+|===[!+]? (?="))(?:"(.*)")? *\n"""
    r"((?:(?: *\n)*+\1(?: {4}|\t).*\n?)++)",
    re.MULTILINE,
)
_NO_BREAK_SPACES = re.compile("\xa0+")  # pasted from a web page, they would undo a list or heading
_MAX_NESTING = 3
_COMPONENT_LINE = re.compile(r"[ \t]*<(/?)[A-Z][\w.]*(?:\s[^<>]*)?(?<!/)>[ \t]*")
_MDX_IMPORT = re.compile(r"^import .{1,200} from ['\"]@(?:theme|site|docusaurus)", re.MULTILINE)
_CAPTION = re.compile(r"""\b(?:title|label|summary|caption)=["']([^"'\n]+)["']""")
_INLINE_TAG = re.compile(r"(?<!\S)(?<!\]: )#(?![0-9a-fA-F]{6}\b|\d+\b)(\w[\w/-]*)")

Rewrite = Callable[[re.Match[str]], str]


@dataclass
class Cleaned:
    text: str
    tags: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def embedded(name: str) -> str:
    """Return the words that stand in place of an image or an included file."""
    return f"*{EMBEDDED} {name}*"


def _wiki_link(found: re.Match[str]) -> str:
    target, _, alias = found[2].replace("\\|", "|").partition("|")
    name = re.sub(r"#\^[\w-]+$", "", target).strip("#").replace("#", " › ")
    return embedded(name) if found[1] else alias.strip() or name


def _callout(found: re.Match[str]) -> str:
    """Write a callout's caption in bold, as a paragraph of its own."""
    margin, kind, title = found[1], found[2].capitalize(), found[3].strip(" []")
    return f"{margin}**{kind}{': ' if title else ''}{title}**\n{margin.rstrip()}"


def _admonition(found: re.Match[str]) -> str:
    """Unindent the text of a MkDocs callout or tab, which would otherwise be code."""
    margin, kind, title, body = found.groups("")
    caption = ": ".join(filter(None, [kind.capitalize(), title]))
    return f"{margin}**{caption}**\n\n" + re.sub(
        rf"(?m)^{margin}(?: {{4}}|\t)", margin, body.lstrip("\n")
    )


def _caption(found: re.Match[str]) -> str:
    caption = _CAPTION.search(found[0])
    return f"\n**{caption[1]}**\n" if caption else ""


def _shortcode(found: re.Match[str]) -> str:
    """Drop a shortcode that only wraps text. Any other stands for something, so it stays."""
    wraps = re.search(
        rf"\{{\{{[<%] */ *{found[1]}\b", found.string[found.end() : found.end() + 20_000]
    )
    return _caption(found) if wraps else found[0]


def _rules(*rules: tuple[str, str | Rewrite]) -> list[tuple[re.Pattern[str], str | Rewrite]]:
    return [(re.compile(pattern, re.MULTILINE), rewrite) for pattern, rewrite in rules]


_EVERYWHERE = _rules(
    # Obsidian. `[[ -f x ]]`, `[[:alpha:]]` and `rows[[1]]` are no links.
    (r"(!|(?<![\w\]]))\[\[(?![\s:])([^\[\]\n]{1,300})(?<!\s)\]\]", _wiki_link),
    (r"(?:^| )\^[a-z0-9][a-z0-9-]{4,60}$", ""),
    (r"^([ \t]*(?:> ?)+)\[!(\w+)\][+-]?(.*)", _callout),
    # Docusaurus
    (r"^[ \t]*:{3,}[ \t]*(?:code-group[ \t]*)?$", ""),
    (r"^([ \t]*):{3,} ?\{?(\w+)\}?(.*)", _callout),
    # Jekyll
    (r"\{%-? *(?:end)?raw *-?%\}|^\{:[^}\n]{0,200}\}[ \t]*$|^[*-] TOC$|^\[TOC\]$", ""),
    (r"\{%-? *(?:link|post_url) +(\S{1,300}) *-?%\}", r"\1"),
    (r"(?<=\]\()\{\{ *site\.(?:baseurl|url) *\}\}", ""),
    # Hugo and Zola
    (r"""\{\{[<%] *(?:rel)?ref +["']?([^"'\s]{1,300})["']? *[>%]\}\}""", r"\1"),
    (r"""\{\{< *figure\b[^>]{0,500}?src="([^"]{1,500})"[^>]{0,500}>\}\}""", embedded(r"\1")),
    (r"\{\{[<%] *([\w-]+)[^\n{}]{0,500}[>%]\}\}", _shortcode),
    (r"\{\{[<%] */ *[\w-]+ *[>%]\}\}|^\{% *end *%\}$|^\{% *\w+\([^\n]{0,500}\) *%\}$", _caption),
    # Google Docs, which escapes what needs no escape and makes its headings bold
    (r"(?<=[^\W_])\\(?=_[^\W_])|(?<=[^\s\d])( \d+)\\(?=\.)", r"\1"),
    (r"^(#{1,6} )\*\*([^*\n]+)\*\*(?=(?: \{#[^{}\n]*\})?[ \t]*$)", r"\1\2"),
    # VitePress
    (r"^<(script|style)\b[^<>\n]*>\n(?:.*\n){0,200}?</\1>", ""),
    # HTML, as GitHub shows it
    (r"^[ \t]*<h([1-6])\b[^<>]*>\s*(.{1,300}?)\s*</h\1>", lambda m: f"{'#' * int(m[1])} {m[2]}\n"),
    (r"[ \t]{0,20}<summary>\s*(?:<\w+>)?(.{1,300}?)(?:</\w+>)?\s*</summary>", r"\n**\1**\n"),
    (
        r"</?details(?: open)?>|^</?(?:div|p|center)\b[^<>\n]*>[ \t]*$"
        r"|<a (?:name|id)=[^<>\n]*></a>",
        "",
    ),
    (r"^\[(?://|comment)\]: *(?:#|<>).*|^\([\w:/.-]+\)=$", ""),
)
_MDX = _rules(
    (
        r"""^import\s[^;'"]{0,500}['"][^'"\n]+['"];?[ \t]*$"""
        r"|^export (?:const|default) .*(?:\n.+)*",
        "",
    ),
    (r"<[A-Z][\w.]*(?:\s[^<>]{0,1000})?/>", lambda m: embedded(m[0][1:-2].strip())),
    (r"</?[A-Z][a-z][\w.]*(?:\s[^<>]{0,1000})?>", _caption),
)
# An image that the note holds itself. `documents` has dropped its data.
_INLINE_IMAGE = re.compile(
    r"""!\[([^\[\]\n]{0,300})\](?:\(<?data:[^()]*\)|\[([^\[\]\n]{1,100})\])"""
    r"""|<img\b[^<>]{0,500}?src=["']data:[^<>]*>|^\[[^\[\]\n]{1,100}\]: *<?data:.*\n?""",
    re.MULTILINE,
)
_INLINE_IMAGE_LABEL = re.compile(r"^\[([^\[\]\n]{1,100})\]: *<?data:", re.MULTILINE)
_LEFT_OVER = re.compile(r"\{\{[<%]|\{%-? *include\b|" + re.escape(EMBEDDED))


def cleaned(text: str, *, is_mdx: bool = False) -> Cleaned:
    """Rewrite a note's dialect as GitHub's Markdown, and drop its comments."""
    text = _with_images_named(text.replace("\r\n", "\n"))
    text = outside_code(_HIGHLIGHT, lambda m: f"{m[1]}```{'' if m[2] else m[3]}", text)
    text = outside_code(_NO_BREAK_SPACES, lambda found: " " * len(found[0]), text)
    is_mdx = is_mdx or bool(_MDX_IMPORT.search(text))
    text, comments = _without_comments(_unindented(text) if is_mdx else text)
    if comments:  # a backtick in one comment can have made the next look like code
        text, _ = _without_comments(text)
    for _ in range(_MAX_NESTING):
        text = outside_code(_ADMONITION, _admonition, text)
    for pattern, rewrite in _MDX + _EVERYWHERE if is_mdx else _EVERYWHERE:
        text = outside_code(pattern, _as_function(rewrite), text)
    note = Cleaned(text.strip("\n"), tags=_found(_INLINE_TAG, text))
    if comments:
        note.warnings.append("Its comments are left out, as they were not meant to be read.")
    if _found(_LEFT_OVER, text):
        note.warnings.append("It embeds other files or templates, which are only named.")
    return note


def _with_images_named(text: str) -> str:
    if "data:" not in text:
        return text
    labels = set(_INLINE_IMAGE_LABEL.findall(text))

    def named(found: re.Match[str]) -> str:
        if found[2] and found[2] not in labels:
            return found[0]
        return "" if found[0].startswith("[") else embedded(found[1] or found[2] or "an image")

    return outside_code(_INLINE_IMAGE, named, text)


def _as_function(rewrite: str | Rewrite) -> Rewrite:
    return (lambda found: found.expand(rewrite)) if isinstance(rewrite, str) else rewrite


def _found(pattern: re.Pattern[str], text: str) -> list[str]:
    matches = list(pattern.finditer(text))
    code = Code(text if matches else "")
    return [match[match.lastindex or 0] for match in matches if not code.end_of(match.start())]


def _without_comments(text: str) -> tuple[str, int]:
    """Return the text without comments, and their number. A mark that nothing closes is text."""
    if not _COMMENT.search(text):
        return text, 0
    code, pieces, done, unclosed = Code(text), [], 0, set()
    for opening in _COMMENT.finditer(text):
        if opening.start() < done or opening[0] in unclosed or code.end_of(opening.start()):
            continue
        if closing := _COMMENT_ENDS[opening[0]].search(text, opening.end()):
            pieces.append(text[done : opening.start()])
            done = closing.end()
        else:
            unclosed.add(opening[0])
    return "".join(pieces) + text[done:], len(pieces)


def _unindented(text: str) -> str:
    """Unindent the content of MDX components, which would otherwise be code."""
    lines: list[str] = []
    margins: list[int | None] = []  # of each open component's content, once it is known
    in_fence = False
    for line in text.split("\n"):
        indent = len(line) - len(line.lstrip())
        tag = None if in_fence else _COMPONENT_LINE.fullmatch(line)
        in_fence ^= line.lstrip().startswith(("```", "~~~"))
        if tag:
            margins[-1:] = [] if tag[1] else [*margins[-1:], None]
            lines.append(line.strip())
            continue
        if margins and margins[-1] is None and line.strip():
            margins[-1] = indent
        lines.append(line[min(indent, margins[-1] or 0) :] if margins else line)
    return "\n".join(lines)
