"""Working out the symptoms of a Card that gives none, from the output that it quotes."""

import re
from collections.abc import Iterator, Mapping

from pairgora_common.card_schema import MAX_SYMPTOM, MAX_SYMPTOMS
from pairgora_common.symptoms.lines import clean_lines
from pairgora_common.symptoms.matching import Output, Symptom
from pairgora_common.symptoms.weights import LEAST_TO_HINT, STANDS_ALONE
from pairgora_common.symptoms.words import words_of

_MAX_READ = 20_000  # characters of a field
_MAX_LINES = 12  # of an excerpt that is cut from a block
_ENOUGH = 6.0  # the weight at which an unmarked line needs none of its neighbours

# These fields tell the failure. The others hold the example and the cure, and quote mostly code.
_TELLING_FIELDS = ("problem", "when_it_helps", "seeking", "current")

_BLOCK = re.compile(
    r"""^[ \t]*(?P<fence>```+|~~~+)[ \t]*(?P<language>[\w+#-]*)[^\n`]*\n(?P<fenced>.*?)
        (?:^(?P=fence)[`~]*[ \t]*$|^[ \t]*(?P=fence)\s*\Z|\Z)
    | \{(?P<tag>code|noformat)[^}\n]{0,80}\}(?P<tagged>.*?)(?:\{(?P=tag)\}|\Z)
    | (?:\A|\n\n)(?P<set_off>(?:(?:\ {4}|\t|>)[^\n]*(?:\n|\Z))+)""",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
_QUOTE = re.compile(
    r"""(?<!`)``(.+?)``(?!`) | (?<![\w`])`((?:[^`\n]|`[\w.@-]+['`](?=.*`))+?)`(?![\w`])
    | (?<![\w"])"((?:[^"\n]|(?<=[\s(=\[])"[^"\s][^"\n]{0,80}")+)"(?![\w"])
    | “([^”\n]+)” | „([^“\n]+)“ | «([^»\n]+)» | 「([^」\n]+)」
    | (?<![\w'])'((?:[^'\n]|(?<=\w)'(?=\w)){20,})'(?![\w'])""",
    re.VERBOSE,
)
# How programs mark an error. Only this tells an error in plain prose, with no quotation marks.
_LABEL = re.compile(
    r"""(?<![\w./-])(?:[\w.]*(?:Error|Exception)|(?:[a-z_]+\.){2,}[A-Z]\w+|(?i:error|fatal|panic))
    (?:\ ?\[[\w -]+\]|\ [A-Z]+\d+)?:\ +(?=\S) | \bnpm\ ERR!\ | \[ERROR\]\ """,
    re.VERBOSE,
)
_ERROR_CODE = re.compile(
    r"(?:\w+_)?ERR(?:OR)?_\w+|E[A-Z]{4,}|[A-Z]{1,4}-?\d{3,5}|[\w.]*[a-z](?:Error|Exception)"
)
_COMMAND = re.compile(
    r"""(?:[\w@:~./-]*[$%]|PS\b[^>]*>|>>>|[A-Z]:\\[^>]*>)\ \S
    | (?:\w+=\S*\ )*(?:\./\S+|sudo|apt(?:-get)?|brew|bundle|cargo|cd|curl|docker|dotnet|export
        |gcc|git|go|gradle|helm|kubectl|make|mvn|node|npm|npx|pip3?|pnpm|poetry|pytest
        |python[\d.]*|rm|terraform|uv|yarn)
      (?:\ [a-z./-][^\s:]*(?!\S)|$)(?!.*(?::\ |\b(?:not|failed|error)\b))""",
    re.VERBOSE,
)
_SOURCE_CODE = re.compile(
    r"""(?:import|from\ \S+\ import|def|class|const|let|var|function|return|\#include)\ [^:]*$
    | [\w.\[\]"'$ ]{1,60}\ [-+:]?=\ | [\w.$]+\(.*\)[;,]?$ | .*[{;]$ | </?\w+[ >] | [})\]]""",
    re.VERBOSE,
)
_OUTPUT_LANGUAGES = ("", "console", "log", "none", "output", "plain", "plaintext", "text", "txt")
_SENTENCE_END = re.compile(r"(?<=[^.]{2}[.?!])\s+(?=[A-Z])")
_QUOTED_VALUE = re.compile(r"""(?<!\w)['"`‘“]([^'"`‘’“”\n]+)['"`’”](?!\w)""")
_LIST_SEPARATOR = r",? (?:and|or) |, "
_LIST_ITEM = r"[`']?\w+(?:\.\w+)*(?:\(\))?[`']?"
_LISTING = re.compile(rf"(?<![\w.]){_LIST_ITEM}(?:(?:{_LIST_SEPARATOR}){_LIST_ITEM})+")
_FILE_NAME = re.compile(r"(?<![\w.-])[\w-]+\.[a-z]{1,4}(?![\w-]|\.\w)")


def quoted_symptoms(front: str, form_fields: "Mapping[str, str]") -> "list[str]":
    """Return the excerpts of output that a Card quotes, the most specific first."""
    telling = [front, *(form_fields.get(name, "") for name in _TELLING_FIELDS)]
    others = [text for name, text in form_fields.items() if name not in (*_TELLING_FIELDS, "fix")]
    excerpts = _excerpts(telling, needs_label=False) or _excerpts(others, needs_label=True)
    if not excerpts:
        return []
    own_names = _OwnNames(front, form_fields, excerpts)
    for excerpt in [one for one in excerpts if "\n" not in one]:
        excerpts += _for_siblings(excerpt, own_names.explanation)
    symptoms = [Symptom(own_names.left_open(text)[:MAX_SYMPTOM]) for text in excerpts]
    by_key = {symptom.key: symptom for symptom in reversed(symptoms) if symptom.key}
    ranked = sorted(by_key.values(), key=lambda symptom: -symptom.weight)
    return [symptom.text for symptom in ranked[:MAX_SYMPTOMS]]


def _excerpts(texts: "list[str]", *, needs_label: bool) -> "list[str]":
    """Return an excerpt of each block of output, and the quotes that are in no such block."""
    texts = [text[:_MAX_READ] for text in texts]
    blocks = [block for text in texts for block in _BLOCK.finditer(text)]
    found = (quote for text in texts for quote in _quotes_in(_BLOCK.sub("\n", text), needs_label))
    quotes = [Symptom(quote) for quote in list(dict.fromkeys(found))[: 2 * MAX_SYMPTOMS]]
    excerpts = []
    for block in blocks[:MAX_SYMPTOMS]:
        text = block["fenced"] or block["tagged"] or block["set_off"] or ""
        lines = [line for line in clean_lines(text) if not _COMMAND.match(line)]
        inside = list(filter(Output("\n".join(lines)).holds, quotes)) if quotes else []
        if inside or _is_output(lines, block["language"] or "", needs_label):
            quotes = [quote for quote in quotes if quote not in inside]
            excerpts += _excerpts_of(lines, inside)
    return excerpts + [_first_sentences(quote.text) for quote in quotes]


def _is_output(lines: "list[str]", language: str, needs_label: bool) -> bool:
    """Say whether a block is a program's output, and not source code."""
    if any(_LABEL.search(line) and not _SOURCE_CODE.match(line) for line in lines):
        return True
    is_code = 3 * sum(bool(_SOURCE_CODE.match(line)) for line in lines) >= len(lines)
    return not needs_label and not is_code and language.lower() in _OUTPUT_LANGUAGES


def _excerpts_of(lines: "list[str]", quotes: "list[Symptom]") -> "list[str]":
    """Return the lines around a block's main line, and that line too if it can stand alone.

    The main line is the one that the Card also quotes in its prose, else the most specific error.
    """
    quoted = [
        at for at, line in enumerate(lines) if quotes and any(map(Output(line).holds, quotes))
    ]
    labelled = [at for at, line in enumerate(lines) if _LABEL.search(line)]
    candidates = quoted[:1] or labelled[-MAX_SYMPTOMS:] or [0]
    main = max(candidates, key=lambda at: Symptom(lines[at]).weight)
    start = max(min(main, len(lines) - _MAX_LINES), 0)
    excerpts = ["\n".join(lines[start : start + _MAX_LINES])]
    is_specific = Symptom(lines[main]).weight >= (LEAST_TO_HINT if main in labelled else _ENOUGH)
    if is_specific and (quoted or labelled) and not lines[main].endswith(":"):
        excerpts.append(_first_sentences(lines[main]))
    return excerpts


def _quotes_in(prose: str, needs_label: bool) -> "Iterator[str]":
    for line in prose.splitlines():
        at = 0
        while at < len(line):
            quote, label = _QUOTE.search(line, at), _LABEL.search(line, at)
            if label and not (quote and quote.start() <= label.start()):
                text = _SENTENCE_END.split(line[label.start() :], maxsplit=1)[0]
                at = label.start() + len(text)
                yield _after_label(text)
            elif quote:
                text, at = quote[quote.lastindex or 0].strip(), quote.end()
                if _LABEL.search(text) or (not needs_label and _reads_as_output(text)):
                    yield text
            else:
                break


def _after_label(text: str) -> str:
    """Return the error in a sentence that starts with a label."""
    # A plain "Error: " may be the author's own word, and not the program's.
    message = text.removeprefix("Error: ")
    quote = _QUOTE.fullmatch(message.partition(": ")[2].rstrip(".")) or _QUOTE.match(message)
    quoted = quote[quote.lastindex or 0] if quote else ""
    return quoted if _reads_as_output(quoted) else message


def _reads_as_output(quote: str) -> bool:
    """Say whether a quote is a message or an error code, and not a name, a command or code."""
    if _ERROR_CODE.fullmatch(quote):
        return True
    if _COMMAND.match(quote) or _SOURCE_CODE.match(quote):
        return False
    is_unspaced = len(words_of(quote)) > 2 * len(quote.split()) + 4 and not quote.isascii()
    return len(quote.split()) >= 3 or is_unspaced


def _first_sentences(quote: str) -> str:
    """Drop a quote's closing advice, which changes between versions of a tool."""
    first, *rest = _SENTENCE_END.split(quote)
    names_more = any(_QUOTED_VALUE.search(sentence) for sentence in rest)
    return first if Symptom(first).weight >= 2 * STANDS_ALONE and not names_more else quote


class _OwnNames:
    """The names that a Card's example made up, which another incident will not share.

    Such a name stands in the example, and nowhere in what the Card says of cause and cure.
    """

    def __init__(self, front: str, form_fields: "Mapping[str, str]", quotes: "list[str]") -> None:
        self._example = form_fields.get("repro", "")[:_MAX_READ]
        rest = [front, *(text for name, text in form_fields.items() if name != "repro")]
        prose = _BLOCK.sub("\n", "\n".join(text[:_MAX_READ] for text in rest))
        for quote in quotes:
            prose = prose.replace(quote, " ")
        self.explanation = prose

    def left_open(self, excerpt: str) -> str:
        """Put `…` for each such name, unless the excerpt would then say too little."""
        opened = _QUOTED_VALUE.sub(lambda found: self._opened(found[0], found[1]), excerpt)
        opened = _FILE_NAME.sub(lambda found: self._opened(found[0], found[0]), opened)
        return opened if opened != excerpt and Symptom(opened).weight >= STANDS_ALONE else excerpt

    def _opened(self, text: str, name: str) -> str:
        whole_name = re.compile(rf"(?<!\w){re.escape(name)}(?!\w)", re.IGNORECASE)
        is_own = whole_name.search(self._example) and not whole_name.search(self.explanation)
        return text.replace(name, "…") if is_own else text


def _for_siblings(quote: str, prose: str) -> "Iterator[str]":
    """Yield the quote again for each name that the Card lists beside the one that it quotes.

    "np.float, np.int and np.object were removed" makes the error for 'float' one for 'int' too.
    """
    for quoted in _QUOTED_VALUE.finditer(quote):
        for listing in _LISTING.finditer(prose) if quoted[1] in prose else ():
            items = re.split(_LIST_SEPARATOR, listing[0])
            names = [item.strip("`'()").rpartition(".")[2] for item in items]
            if quoted[1] in names and (len(names) > 2 or not any(map(str.isalpha, items))):
                for name in names:
                    yield quote[: quoted.start(1)] + name + quote[quoted.end(1) :]
