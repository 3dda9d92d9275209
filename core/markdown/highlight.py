"""Blocks of code as HTML."""

import re
import time
from functools import cache
from html import escape

from pygments.lexer import Lexer
from pygments.lexers import get_all_lexers, get_lexer_by_name
from pygments.token import Token, is_token_subtype

# A lexer cannot be stopped inside one regular expression, so only those of common languages
# are used, and only on text of an ordinary shape.
LANGUAGES = (
    *("bash", "c", "console", "cpp", "csharp", "css", "diff", "docker", "elixir", "go", "graphql"),
    *("html", "ini", "java", "javascript", "json", "jsx", "kotlin", "lua", "make", "nginx", "php"),
    *("postgresql", "powershell", "pycon", "pytb", "python", "ruby", "rust", "sql", "swift"),
    *("terraform", "toml", "tsx", "typescript", "xml", "yaml"),
)
MAX_HIGHLIGHTED = 4_000  # characters
_ODD_SHAPE = re.compile(r"[^\n]{240}|\s{60}")

# Each kind of token that has a colour, and its CSS class. The first that fits is used.
_CLASSES = (
    (Token.Comment, "comment"),
    (Token.Generic.Prompt, "comment"),
    (Token.Generic.Inserted, "string"),
    (Token.Generic.Deleted, "removed"),
    (Token.Generic.Error, "removed"),
    (Token.Keyword, "keyword"),
    (Token.Operator.Word, "keyword"),
    (Token.Name.Tag, "keyword"),
    (Token.Literal.String, "string"),
    (Token.Literal.Number, "number"),
    (Token.Name.Function, "name"),
    (Token.Name.Class, "name"),
    (Token.Name.Builtin, "name"),
    (Token.Name.Attribute, "name"),
    (Token.Name.Decorator, "name"),
    (Token.Name.Variable, "name"),
)
CSS_CLASSES = frozenset(name for _, name in _CLASSES)


def code_block(code: str, language: str, deadline: float) -> str:
    """The code in a `pre`, coloured if that can be done by `deadline`, a `thread_time`."""
    name = _language_names().get(language.lower())
    plain = f"<pre><code>{escape(code)}</code></pre>"
    odd = len(code) > MAX_HIGHLIGHTED or _ODD_SHAPE.search(code)
    if name is None or odd or time.thread_time() >= deadline:
        return plain
    pieces, seen = [], []
    for kind, text in _lexer(name).get_tokens(code):
        if time.thread_time() >= deadline:
            return plain
        css = next((css for family, css in _CLASSES if is_token_subtype(kind, family)), None)
        pieces.append(f'<span class="{css}">{escape(text)}</span>' if css else escape(text))
        seen.append(text)
    # People copy this code, and some lexers drop what they cannot read.
    intact = "".join(seen).rstrip("\n") == code.rstrip("\n")
    return f"<pre><code>{''.join(pieces)}</code></pre>" if intact else plain


@cache
def _language_names() -> dict[str, str]:
    names = {"yml": "yaml", "jsonc": "json"}
    for _, aliases, _, _ in get_all_lexers(plugins=False):
        if known := next((alias for alias in aliases if alias in LANGUAGES), None):
            names |= dict.fromkeys(aliases, known)
    return names


@cache
def _lexer(name: str) -> Lexer:
    return get_lexer_by_name(name, stripnl=False, startinline=True)
