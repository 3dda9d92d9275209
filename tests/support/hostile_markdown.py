"""Form fields of the greatest length that are made to be slow to render."""

from core.markdown.highlight import MAX_HIGHLIGHTED

FIELD = 8_000


def filled(unit: str, size: int = FIELD) -> str:
    return (unit * size)[:size]


HOSTILE = {
    "brackets": filled("["),
    "nested brackets": "[" * 4000 + "]" * 4000,
    "open links": filled("[a](https://"),
    "backticks": "".join("`" * n + "a" for n in range(1, 125)),
    "code spans": filled("`a` "),
    "asterisks": filled("*"),
    "open emphasis": filled("*a **b "),
    "nested emphasis": "*a " * 1300 + "b* " * 1300,
    "quotes": filled("> "),
    "lists": filled("- "),
    "staircase": "".join("\t" * n + "- a\n" for n in range(120)),
    "wide table": "|a" * 1000 + "\n" + "|-" * 1000 + "\n" + "|\n" * 1990,
    "long table": "a|b|c\n-|-|-\n" + "`|\n" * 1400,
    "rules": filled("a\n---\n"),
    "links": filled("http://a.b "),
    "one link": "http://a" + filled("(."),
    "linked lines": "http://a.b\n" + filled("a\n"),
    "entities": filled("&a;"),
    "fences": filled("```c\na\n```\n"),
    "slow lexer": "```java\n" + filled("a b " * 50 + "\n", MAX_HIGHLIGHTED) + "\n```",
}
