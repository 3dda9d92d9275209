"""Working out the symptoms of a Card that gives none, from the output that it quotes."""

import re
from collections.abc import Mapping

from pairgora_common.card_schema import MAX_SYMPTOM, MAX_SYMPTOMS
from pairgora_common.symptoms.lines import clean_lines
from pairgora_common.symptoms.matching import Output, Symptom
from pairgora_common.symptoms.weights import SPECIFIC, STOCK, SYSTEM_CODE, weight_of
from pairgora_common.symptoms.widening import SENTENCE_END, Story, without_closing_words
from pairgora_common.symptoms.words import words_of

_MAX_READ = 20_000  # characters of a field
_MAX_LINES, _MAX_EXCERPT = 12, 1_000  # lines and characters that are cut from a block
# These fields tell the failure. The others hold the example and the cure, and quote mostly code.
_FAILURE_FIELDS = ("problem", "when_it_helps", "seeking", "current")
_OUTPUT_LANGUAGES = ("", "console", "log", "none", "output", "plain", "plaintext", "text", "txt")

# A fence, Jira's {code}, or lines that are indented or marked with >.
_BLOCK = re.compile(
    r"""^[ \t]*(?P<fence>```+|~~~+)[ \t]*(?P<language>[\w+#-]*)(?:[^\w\n`][^\n`]*)?\n(?P<fenced>.*?)
        (?:^(?P=fence)[`~]*[ \t\r]*$|^[ \t]+(?P=fence)[ \t\r]*$(?!.*?^(?P=fence)\s*\Z)|\Z)
    | \{(?P<tag>code|noformat)[^}\n]{0,80}\}(?P<tagged>.*?)(?:\{(?P=tag)\}|\Z)
    | (?:\A|\n\r?\n)(?P<set_off>(?:(?:\ {4}|\t|>)[^\n]*(?:\n|\Z))+)""",
    re.VERBOSE | re.MULTILINE | re.DOTALL,
)
# A code span or a quotation. Either may hold a name in marks of its own kind.
_QUOTE = re.compile(
    r"""(?<!`)```?([^`].{0,999}?)```?(?!`)
    | (?<![\w`])`((?:[^`]|(?<=[\s(])`[\w.@/-]+['`]){1,999})`(?![\w`])
    | (?<![\w"])"((?:[^"]|(?<=[\s(=\[])"[^"\s][^"]{0,80}"){1,999})"(?![\w"])
    | (?<![\w'])'((?:[^']|(?<=\w)'(?=\w)){20,999})'(?![\w'])
    | “([^“”]+)” | „([^„“]+)“ | «([^«»]+)» | 「([^「」]+)」 | `([^`]+)`""",
    re.VERBOSE,
)
# How programs mark an error. Only this tells an error in prose that has no quotation marks.
_LABEL = re.compile(
    rf"""(?<![\w./-])
    (?:[\w.]*(?:Error|Exception)|(?:[a-z_]+\.){{2,9}}[A-Z]\w+|(?i:error|fatal|panic)
      |(?=E)(?:{SYSTEM_CODE}))
    (?:\ ?\[[\w -]{{1,40}}\]|\ [A-Z]+\d+)?:\ +(?=\S) | \bnpm\ ERR!\ | \[ERROR\]\ """,
    re.VERBOSE,
)
_ERROR_CODE = re.compile(
    rf"""(?<![\w-])(?:[A-Z_]{{0,20}}ERR(?:OR)?_[A-Z\d_]+ | (?!ES20|RFC|ISO)[A-Z]{{1,3}}-?\d{{4,5}}
    | (?:[A-Z][a-z]+){{3,9}}(?:Error|Exception) | {SYSTEM_CODE})(?![\w-])""",
    re.VERBOSE,
)
_COMMAND = re.compile(
    r"""(?:[\w@:~./-]*\$|%|PS\b[^>]*>|>>>|[A-Z]:\\[^>]*>)\ \S
    | (?!.*(?::\ |\b(?:not?|failed|error|invalid|unknown|unrecognized)\b))
      (?:[a-z][\w-]*(?:\ [a-z][\w:-]*){1,2}\ --?[a-z]
    | (?:\w+=\S*\ )*(?:\./[^\s:]+|sudo|apt|apt-get|brew|bundle|cargo|cd|curl|docker|dotnet|export
        |git|go|kubectl|make|mvn|node|npm|npx|pip3?|pnpm|poetry|pytest|python[\d.]*|rm|uv|yarn)
      (?:\ [a-z./-][^\s:]*(?!\S)|$))""",
    re.VERBOSE,
)
_SOURCE_CODE = re.compile(
    r"""(?:from\ \S+\ import|const|let|var|def|return|\#include)\ [^:]*:?$
    | (?:import|class|function)\ (?:\S+$|[^:]*(?:[({*,'"]|\ as\ ))
    | [\w.\[\]"'$ ]{1,60}\ [-+:]?=\ | [\w.$]+\(.*\)[;,]?$ | .*[{;]$
    | <[/?]?\w+[ :>] | // | /\* | \#\ """,
    re.VERBOSE,
)


def quoted_symptoms(front: str, form_fields: "Mapping[str, str]") -> "list[str]":
    """Return the excerpts of output that a Card quotes, the most specific first."""
    fields = {name: text[:_MAX_READ] for name, text in form_fields.items()}
    told = [front[:_MAX_READ], *(fields.pop(name, "") for name in _FAILURE_FIELDS)]
    fix = fields.pop("fix", "")
    excerpts = (
        _excerpts_in(told, needs_label=False)
        or _excerpts_in(list(fields.values()), needs_label=True)
        or _ERROR_CODE.findall(front)
    )
    if not excerpts:
        return []
    example = fields.pop("repro", "")
    explanation = _BLOCK.sub("\n", "\n".join([*told, *fields.values()]))
    for excerpt in excerpts:
        explanation = explanation.replace(excerpt, " ")
    story = Story(example, explanation, fix)
    widened = [wider for excerpt in excerpts for wider in story.widen(_shortened(excerpt))]
    distinct: dict[str, Symptom] = {}
    for symptom in map(Symptom, map(_shortened, widened[: 3 * MAX_SYMPTOMS])):
        distinct.setdefault(symptom.key, symptom)
    ranked = sorted(distinct.values(), key=lambda symptom: -symptom.weight)
    return [symptom.text for symptom in ranked if symptom.key][:MAX_SYMPTOMS]


def _shortened(excerpt: str) -> str:
    if len(excerpt) <= MAX_SYMPTOM:
        return excerpt
    return excerpt[: MAX_SYMPTOM - 2].rsplit(" ", 1)[0] + "…"


def _excerpts_in(texts: "list[str]", *, needs_label: bool) -> "list[str]":
    """Return what these texts quote of output. With `needs_label`, only marked errors count."""
    prose = [_BLOCK.sub("\n", text) for text in texts]
    found = [quote for text in prose for quote in _quotes_in(text, needs_label)]
    quotes = [Symptom(quote) for quote in list(dict.fromkeys(found))[: 2 * MAX_SYMPTOMS]]
    excerpts = []
    for block in [block for text in texts for block in _BLOCK.finditer(text)][:MAX_SYMPTOMS]:
        lines = clean_lines(block["fenced"] or block["tagged"] or block["set_off"] or "")
        lines = ["…" if _COMMAND.match(line) else line for line in lines]
        quoted = _first_quoted(lines, quotes)
        if quoted is not None or _is_output(lines, block["language"] or "", needs_label):
            excerpts += _excerpts_of_block(lines, quoted)
    # A short quote of something that the Card also quotes in full would match look-alikes.
    fuller = [*excerpts, *(quote.text for quote in quotes)]
    for quote in quotes:
        others = (Output(text) for text in fuller if len(text) > len(quote.text) + 1)
        if quote.weight >= SPECIFIC or not any(other.holds(quote) for other in others):
            excerpts.append(quote.text)
    return excerpts


def _first_quoted(lines: "list[str]", quotes: "list[Symptom]") -> "int | None":
    """Return the number of the first line that the Card's prose quotes too."""
    for number, line in enumerate(lines if quotes else ()):
        if any(map(Output(line).holds, quotes)):
            return number
    return None


def _is_output(lines: "list[str]", language: str, needs_label: bool) -> bool:
    """Say whether a block is a program's output, and not source code or commands."""
    worded = [line for line in lines if words_of(line)]
    messages = [line for line in worded if not _SOURCE_CODE.match(line)]
    if any(map(_LABEL.search, messages)):
        return True
    is_code = 3 * len(messages) <= 2 * len(worded)
    return not needs_label and not is_code and language.lower() in _OUTPUT_LANGUAGES


def _excerpts_of_block(lines: "list[str]", quoted: "int | None") -> "list[str]":
    """Return the lines around a block's main line, and that line alone if it is a marked error.

    The main line is the one that the prose quotes, and else the most specific marked error.
    """
    marked = [number for number, line in enumerate(lines) if _LABEL.search(line)]
    candidates = [quoted] if quoted is not None else marked[-MAX_SYMPTOMS:] or [0]
    main = max(candidates, key=lambda number: Symptom(lines[number]).weight)
    start, end = main, main + 1
    while end - start < min(len(lines), _MAX_LINES):
        wider = (start, end + 1) if end < len(lines) else (start - 1, end)
        if sum(map(len, lines[slice(*wider)])) > _MAX_EXCERPT:
            break
        start, end = wider
    around = "\n".join(lines[start:end]).strip("…\n")
    is_whole = main in marked and not lines[main].endswith(":")
    return [around, lines[main]] if is_whole and not Symptom(lines[main]).is_common else [around]


def _quotes_in(prose: str, needs_label: bool) -> "list[str]":
    """Return the code spans and quotations that read as output, and one error without marks.

    Several errors without marks are a pasted log, of which the most specific line is taken.
    """
    quotes, unquoted = [], []
    for line in prose.splitlines():
        quote, label, position = _QUOTE.search(line), _LABEL.search(line), 0
        while quote or label:
            if label and not (quote and quote.start() <= label.start()):
                end = SENTENCE_END.search(line, label.end())
                position = end.start() if end else len(line)
                unquoted += clean_lines(line[label.start() : position])[:1]
            elif quote:
                text, position = _inside(quote), quote.end()
                if _LABEL.search(text) or (not needs_label and _reads_as_output(text)):
                    quotes.append(text)
            if quote and quote.start() < position:
                quote = _QUOTE.search(line, position)
            if label and label.start() < position:
                label = _LABEL.search(line, position)
    errors = map(_error_in, unquoted[: 2 * MAX_SYMPTOMS])
    return quotes + sorted(errors, key=lambda error: Symptom(error).weight)[-1:]


def _inside(quote: "re.Match[str]") -> str:
    return quote[quote.lastindex or 0].strip()


def _error_in(sentence: str) -> str:
    """Return the error in a sentence of prose that begins with one."""
    label, _, message = sentence.partition(": ")
    quote = _QUOTE.fullmatch(message.strip().rstrip("."))
    if quote and _reads_as_output(_inside(quote)):
        return _inside(quote)
    # A plain "Error: " may be the author's own word, and not the program's.
    is_optional = label == "Error" and not Symptom(message).is_common
    return without_closing_words(message.strip() if is_optional else sentence)


def _reads_as_output(quote: str) -> bool:
    """Say whether a quote is a message or an error code, and not a name, a command or code."""
    if _ERROR_CODE.fullmatch(quote):
        return True
    if _COMMAND.match(quote) or _SOURCE_CODE.match(quote):
        return False
    words = words_of(quote)
    if any(letter.isalpha() and not letter.isascii() for letter in quote):
        return len(words) >= 3
    is_sentence = quote[:1].isupper() or ": " in quote or STOCK in map(weight_of, words)
    tokens = [token for token in quote.split() if words_of(token)]
    return len(tokens) >= 3 and (is_sentence or all(map(str.isalpha, tokens)))
