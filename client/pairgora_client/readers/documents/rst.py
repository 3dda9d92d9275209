"""reStructuredText, through docutils.

Sphinx and its extensions add roles and directives that docutils does not know. Each of those shows
its text. A directive that would read a file or an address only names it.
"""

import io
import re
from contextlib import suppress
from typing import Any

from docutils import nodes
from docutils.core import publish_doctree, publish_from_doctree
from docutils.parsers.rst import Directive, directives, roles
from docutils.parsers.rst.languages import en
from docutils.writers.html5_polyglot import Writer

from pairgora_client.readers.documents.document import Document
from pairgora_client.readers.documents.html import parse_html
from pairgora_client.readers.documents.web_pages import content_to_markdown
from pairgora_client.readers.markdown import embedded
from pairgora_common.errors import Refusal

_SETTINGS = {
    "_disable_config": True,  # a docutils.conf could undo the next two
    "file_insertion_enabled": False,
    "raw_enabled": False,
    "embed_stylesheet": False,
    "doctitle_xform": False,
    "docinfo_xform": False,
    "sectnum_xform": False,
    "initial_header_level": 1,
    "strip_comments": True,
    "syntax_highlight": "none",
    "math_output": "LaTeX",
    "output_encoding": "unicode",
    "report_level": 5,
    "halt_level": 5,
    "traceback": True,
}
_DIRECTIVE = re.compile(r"\.\. +(?:\|[^|\n]{1,100}\| +)?([\w:.+-]{1,60}?) ?::(?!\S)")
_ROLE = re.compile(r":([a-zA-Z][\w:.+-]{0,40}):`")
_NOT_PUBLIC = re.compile(r"internal|private|draft|confidential|not +public", re.IGNORECASE)
_TARGET = re.compile(r"\s*<[^<>]*>$")
_PYTHON_NAME = re.compile(r"[~!][\w.]+(?:\(\))?")
_PROSE_ROLES = ("ref", "doc", "term", "guilabel", "menuselection", "abbr", "dfn", "numref")
_CODE = ("code", "code-block", "sourcecode", "doctest", "testcode", "testoutput", "ipython", "math")
_EMBEDS = ("include", "literalinclude", "image", "figure", "raw", "graphviz", "uml", "mermaid")
_UNSEEN = (
    "toctree",
    "contents",
    "index",
    "highlight",
    "currentmodule",
    "module",
    "default-role",
    "testsetup",
    "testcleanup",
    "role",
    "date",
    "header",
    "footer",
    "todo",
)
_WRAPPERS = ("only", "tabs", "tab-set", "glossary", "container", "grid", "rst-class", "cssclass")
_CAPTIONS = {
    "seealso": "See also",
    "versionadded": "Added in version",
    "versionchanged": "Changed in version",
    "deprecated": "Deprecated since version",
}


def convert(text: str) -> Document:
    _register_markup(text)
    settings = _SETTINGS | {"warning_stream": io.StringIO()}
    tree = publish_doctree(text, settings_overrides=settings)
    if any("line-length-limit" in one.astext() for one in tree.findall(nodes.system_message)):
        raise Refusal(413, "too_large", "This has a line of over 10,000 characters; wrap it.")
    properties = _take_properties(tree)
    warnings = _keep_unreadable_text(tree)
    html = publish_from_doctree(tree, writer=Writer(), settings_overrides=settings)
    page = parse_html(html)
    for section in page.find_all("section"):  # a repository's host makes its own anchors
        del section["id"]
    for indented in page.select("blockquote > :is(ul, ol):only-child"):  # it is meant as no quote
        indented.find_parent().unwrap()  # type: ignore[union-attr]
    return Document(content_to_markdown(page.main or page), [properties], warnings)


def _take_properties(tree: nodes.document) -> dict[str, Any]:
    """Remove and return the fields that stand first, or right below the title."""
    properties = {one.get("name", ""): one.get("content") for one in tree.findall(nodes.meta)}
    section = next((one for one in tree.children if isinstance(one, nodes.section)), None)
    for parent in filter(None, (tree, section)):
        skipped = (nodes.Invisible, nodes.title, nodes.meta)
        first = next((one for one in parent.children if not isinstance(one, skipped)), None)
        if isinstance(first, nodes.field_list):
            for name, value in (one.children for one in first.children):
                # As Sphinx reads `:orphan:`, a field without a value is a flag.
                properties[name.astext().lower()] = value.astext() or "true"
            parent.remove(first)
    return properties


def _keep_unreadable_text(tree: nodes.document) -> list[str]:
    """Show markup that docutils could not read as it was written, and return a warning for it."""
    lines = []
    for problem in list(tree.findall(nodes.system_message)):
        written = [one for one in problem.children if isinstance(one, nodes.literal_block)]
        problem.parent.replace(problem, written)
        lines += [problem.get("line")] if written else []
    for problem_text in list(tree.findall(nodes.problematic)):
        shown = re.sub(r"^`([^`]+)`_+$", r"\1", problem_text.astext())
        problem_text.parent.replace(problem_text, nodes.Text(shown))
    tree.transform_messages.clear()
    return [f"Markup at line {lines[0]} cannot be read, and is shown as written."] if lines else []


def _register_markup(text: str) -> None:
    for name in {name.lower() for name in _DIRECTIVE.findall(text)}:
        if name not in en.directives or name in (*_CODE, *_EMBEDS, *_UNSEEN):
            directives.register_directive(name, _AnyDirective)
    for name in {name.lower() for name in _ROLE.findall(text)}:
        if name not in en.roles or name in ("raw", "math"):
            roles.register_local_role(name, _any_role)
    # Most projects set the default role so that `this` is code.
    roles.register_local_role("", _any_role)


def _any_role(name: str, raw: str, text: str, *_: Any, **__: Any) -> tuple[list[Any], list[Any]]:
    shown = nodes.unescape(text, restore_backslashes=True)
    if name not in ("", "file", "samp", "command") or (not name and _PYTHON_NAME.fullmatch(shown)):
        shown = _TARGET.sub("", shown) or shown
        shown = shown.rpartition(".")[2] if shown.startswith("~") else shown.removeprefix("!")
    return [nodes.Text(shown) if name in _PROSE_ROLES else nodes.literal(raw, shown)], []


class _AnyDirective(Directive):
    """Takes all that follows the directive's name as content, as its options are not known."""

    has_content = True

    def run(self) -> list[nodes.Node]:
        name, body = self.name.lower(), self.content
        argument = self.block_text.partition("\n")[0].partition("::")[2].strip()
        if argument:
            body = body[1:]
        with suppress(IndexError):
            while re.match(r":[\w-]+:(?!`)", body[0]):
                body = body[1:]
        if name in _UNSEEN or (name in ("only", "ifconfig") and _NOT_PUBLIC.search(argument)):
            return []
        if name in _CODE:
            code = "\n".join(body) or argument
            return [nodes.literal_block(code, code, classes=[f"highlight-{argument or 'none'}"])]
        shown = nodes.container()
        if name in _EMBEDS or name.startswith("auto"):
            if self.state.__class__.__name__ == "SubstitutionDef":
                return [nodes.Text("")]
            shown += nodes.paragraph(text=embedded(argument or name))
            if name != "figure":
                return [shown]
        elif caption := f"{_CAPTIONS.get(name, '')} {argument}".strip():
            shown += [] if name in _WRAPPERS else [nodes.rubric(text=caption)]
        self.state.nested_parse(body, self.content_offset, shown)
        return [shown]
