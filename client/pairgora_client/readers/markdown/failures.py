"""Telling the failure that a section quotes from the remedy that it gives."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import islice, pairwise

from pairgora_client.readers.markdown.blocks import CODE, Block, blocks_of
from pairgora_client.readers.markdown.leads import plain
from pairgora_client.readers.markdown.outline import LABEL_LEVEL, Section
from pairgora_client.readers.markdown.roles import is_worded_as_error
from pairgora_common.card_schema import MAX_SYMPTOM, MAX_SYMPTOMS
from pairgora_common.symptoms import Symptom, quoted_symptoms
from pairgora_common.text import one_line

# How specific a sentence must be to count as a symptom without the rest of its message.
_STANDS_ALONE = 3.0
_LONG_LOG = 4  # lines
_LOOKED_AT = 4_000  # characters of a paragraph or a quoted block
# Confluence marks a block as Java unless it is told otherwise.
_OUTPUT_LANGUAGE = re.compile(r"|(?:ba)?sh|shell.*|console|java|log|output|plain.*|pytb|te?xt")

# How programs mark an error, as in "KeyError: …", "error[E0432]: …" and "[ERROR] …".
_LABEL = re.compile(
    r"(?<![\w./-])(?:[\w.]{0,80}(?:Error|Exception)|(?i:error|fatal|panic))"
    r"(?: ?\[[\w -]{1,60}\]| [A-Z]{1,6}\d+)?: +\S|\[ERROR\]|\bERR!|\bERR_[A-Z]"
)
_COMMENT = re.compile(r"(?:^|\s)(?://|/\*|# )|^\s*\* ")  # of source code that tells of an error
_CALLOUT = re.compile(r"\*\*|[-*] |(?:Note|Tip|Stability|Deprecated):")
_FAILS = re.compile(
    r"error|exception|\b(?:fail\w*|fatal|panic\w*|cannot|can't|could ?n[o']t|unable|denied|refused"
    r"|invalid|no (?:such|module|matching|space)|not found|missing|unknown|unsupported|unexpected"
    r"|timed? ?outs?|times out"
    r"|already|too many|out of|crash\w*|hangs?|stuck|flak[ye]\w*|breaks?|broken|segfaults?|aborts?"
    r"|complains?|(?:does|do|will|is|wo) ?n[o']t (?:work|start|build|run|load|compile)\w*)\b",
    re.IGNORECASE,
)
# The end of a sentence that leads up to a program's words.
_ANNOUNCES = re.compile(
    r"\b(?:errors?|exceptions?|warnings?|messages?|traceback|symptoms?|mentions?|prints?|says?"
    r"|sees?|seeing|gets?|getting|hits?|encounters?|reports?|logs|shows|throws?|raises?|gives?"
    r"|complains?|(?:fail|crash|die|exit|stop|abort|end)\w* with)\b(?:\W+\w+){0,4}\W*$",
    re.IGNORECASE,
)
_VERBS = (
    "add|apply|avoid|build|bump|call|change|check|clean|clear|close|comment|configure|consider|copy"
    "|create|define|delete|disable|downgrade|drop|edit|enable|ensure|execute|export|fix|free|give"
    "|increase|install|kill|log in|lower|make sure|move|open|pass|pin|point|prefer|put|raise"
    "|re-?(?:build|create|generate|install|load|name|new|place|run|set|start|try)|reduce|remove"
    "|rotate|run|set|source|specify|start|stop|switch|try|turn|unset|update|upgrade|use|verify|wait"
)
_REMEDY = re.compile(
    rf"(?:^|[.,:;!?—–→>)`*-] +|\b(?:just|then|please|can|should|must|need to|have to|always) )"
    rf"[*_]*(?:{_VERBS})\b(?! (?:fails?|is|was|of)\b)"
    r"|\b(?:instead|work ?around|to (?:fix|solve|resolve|remedy|avoid)|the (?:fix|solution)"
    r"|(?:fixed|solved) by)\b",
    re.IGNORECASE | re.MULTILINE,
)
_PROGRAMS = r"(?:p?npm|npx|yarn|pipx?|git|uv|make(?! sure)|docker|cargo|kubectl|rm)\b"
_CONDITION = re.compile(
    r"\b(?:if|when|whenever|or else|otherwise|unless|without|in case|because|to (?:fix|avoid)"
    r"|(?<=, )or|(?<=` )or)\b",
    re.IGNORECASE,
)
_TROUBLE = (
    r"\b(?:fail(?:s|ed|ing|ures?)?|crash\w*|hangs?|stuck|stale|flak[ye]\w*|breaks?|broken"
    r"|segfaults?|times? ?outs?|complains?|refuses?|denied|can(?:not|'t)"
    r"|(?:get|see|hit)s? [^.,;]{0,40}errors?"
    r"|(?:does|do|will|wo) ?n[o']t (?:work|start|build|run|load|compile|connect))\b"
)
_TROUBLE_AS_CONDITION = re.compile(
    rf"\b(?:if|when|whenever|otherwise|or|without|because)\b[^.,;]{{0,100}}{_TROUBLE}"
    rf"|{_TROUBLE}[^.,;]{{0,100}}(?:[?:;—→]|\b(?:if|when|unless|without|until)\b)",
    re.IGNORECASE,
)
_QUOTE = re.compile(
    r"""(?<!`)(`{1,2})(?!`)(.+?)(?<!`)\1(?!`)|(?<!\w)["“]([^"“”`\n]{8,300})["”]"""
    r"""|(?<!\S)['‘]([^'‘’`\n]{20,300})['’](?!\w)"""
)
_DASH = r"\s(?:[—–→⇒]|--?>?|=>)(?=\s)"
_CLAUSE_END = re.compile(rf"[,;:.?!][*_]*(?=\s)|{_DASH}|—|(?<=`)(?= (?:then|do|{_VERBS}) )")
# An error without quotation marks: it has a label or is announced, and a remedy follows it.
_UNQUOTED = re.compile(
    rf"(?:(?={_LABEL.pattern})|\b(?:says|prints|fails? with):? (?=[A-Z]))"
    rf"([^`\n]{{10,200}}?)(?={_DASH}|[,;.] +(?i:then |just )?(?i:{_VERBS})\b)"
)
_SENTENCE_END = re.compile(r"(?<=[^.]{2}[.?!])\s+(?=[A-Z`*])")
_ERROR_NAME = re.compile(r"(?:\w+_)?ERR(?:OR)?_\w+|\w+_(?:ERR|ERROR)|E(?:RR)?-?\d{3,6}")
_CLASS = re.compile(r"[\w.]*[a-z](?:Error|Exception|Warning)")
_CODE = re.compile(
    rf"[A-Z][A-Z\d]*(?:_[A-Z\d]+)+|E[A-Z]{{4,14}}"
    rf"|[A-Z]{{1,8}}(?:-[A-Z]{{1,8}})?-?\d{{3,6}}|{_CLASS.pattern}"
)
_ITALIC = re.compile(r"(?<=\s)\*([^\s*`][^*`]{10,300})\*(?![\w*])")  # a quotation, in a heading
_EMOJI = re.compile(r"^[\u2600-\u27bf\U0001f300-\U0001faff\ufe0f\u200d]+")
_SIGNATURE = re.compile(r"(?:new )?[\w.]+\(.*\)")
# What a manual writes where the reader's own name or path would stand.
_PLACEHOLDER = re.compile(
    r"""(?:[\w:/\\.&-]{0,80}[/\\&'"])?\b(?:foo|baz|qux|xxx)\b(?:[&.]\w+)*|(?<=['"/\\])bar\b(?:\.\w+)?"""
    r"|<[a-zA-Z][\w -]{0,40}>|\{\w{1,40}\}",
    re.IGNORECASE,
)
_EXAMPLE_PATH = re.compile(r"/?path/to/(?:[\w.-]+/)*([\w.-]*\w)")


@dataclass
class Failure:
    """A section's text in two parts."""

    told: str = ""  # the sentences and blocks that quote an error
    rest: str = ""
    quotes: list[str] = field(default_factory=list)  # the errors themselves


def split_failure(text: str, *, inline: bool = True) -> Failure:
    """Take out each quoted error, with the words that lead up to it.

    With `inline`, an error that a sentence quotes counts too, unless a block quotes one.
    """
    blocks = blocks_of(text)
    told: dict[int, str] = {}
    rest = dict(enumerate(block.text for block in blocks))
    quotes = []
    for at, block in enumerate(blocks):
        before = blocks[at - 1] if at else None
        if quote := _quote_in_block(block, before, follows_quote=at - 1 in told):
            quotes.append(quote)
            told[at] = rest.pop(at)
            lead_in = plain(before.text) if before and before.kind == "paragraph" else ""
            if before and (lead_in.endswith(":") or _ANNOUNCES.search(lead_in)):
                rest[at - 1], told[at - 1] = _split_lead_in(before.text)
    if inline and not quotes:
        for at, block in enumerate(blocks[:3]):
            if block.kind == "paragraph" and (quotes := _first_quotes(block.text)):
                told[at], rest[at] = split_sentence(block.text, quotes)
                break
    if not quotes:
        return Failure(rest=text)
    for at in range(min(told)):  # what comes first describes the failure, unless it gives a remedy
        if blocks[at].kind != "paragraph" or gives_remedy(blocks[at].text):
            break
        told[at] = rest.pop(at)
    in_order = ("\n\n".join(filter(None, map(part.get, sorted(part)))) for part in (told, rest))
    return Failure(next(in_order), next(in_order), quotes)


def _quote_in_block(block: Block, before: Block | None, *, follows_quote: bool) -> str:
    if block.kind not in (*CODE, "blockquote") or _CALLOUT.match(block.content):
        return ""
    lines = block.content[:_LOOKED_AT].strip("\n").split("\n")
    printed = [line for line in lines if not _COMMENT.search(line)]
    is_labelled = any(map(_LABEL.search, printed))
    lead_in = plain(before.text) if before and before.kind == "paragraph" else ""
    if not is_labelled and not _OUTPUT_LANGUAGE.fullmatch(block.language):
        return ""
    has_failed = bool(_FAILS.search(f"{lead_in[-120:]} {lines[0]}") or "warning" in lead_in[-120:])
    is_announced = bool(_ANNOUNCES.search(lead_in)) and has_failed
    stands_first = before is None and any(map(_FAILS.search, printed))
    is_another = follows_quote and (has_failed or block.kind == "blockquote")
    if not (is_labelled or is_announced or stands_first or is_another):
        return ""
    if not is_labelled:
        lines = lines[next((n for n, line in enumerate(lines) if _FAILS.search(line)), 0) :]
    fenced = "````\n" + "\n".join(lines) + "\n````"
    # Given as the fix too, its names stay: `symptoms_of` decides which of them are examples.
    return next(iter(quoted_symptoms("", {"problem": fenced, "fix": "\n".join(lines)})), "")


def _split_lead_in(paragraph: str) -> tuple[str, str]:
    """Return the part that stays with the remedy, and the part that announces the error."""
    *earlier, last = _SENTENCE_END.split(paragraph)
    if gives_remedy(last) and not _ANNOUNCES.search(plain(last)):
        return paragraph, ""
    return (" ".join(earlier), last) if gives_remedy(" ".join(earlier)) else ("", paragraph)


def _first_quotes(paragraph: str) -> list[str]:
    """Return the errors that a paragraph quotes, up to one that has a remedy of its own."""
    text, quotes = one_line(paragraph), quotes_in_line(paragraph)
    for count, (one, following) in enumerate(pairwise(quotes), 1):
        if gives_remedy(text[text.find(one) + len(one) : text.rfind(following)]):
            return quotes[:count]
    return quotes


def with_error_quoted(text: str) -> str:
    """Put code marks around the error in "Error: the disk is full → prune the logs"."""
    found = _UNQUOTED.search(text.partition("\n")[0][:_LOOKED_AT])
    if not found or quotes_in_line(text) or text.count("`", 0, found.start()) % 2:
        return text
    return f"{text[: found.start(1)]}`{found[1]}`{text[found.end() :]}"


def quotes_in_line(text: str) -> list[str]:
    """Return the errors that a heading or a paragraph quotes, in code marks or quotation marks."""
    text, quotes = one_line(text[:_LOOKED_AT]), []
    for found in _QUOTE.finditer(text):
        quote, before, after = (
            found[found.lastindex or 0],
            text[: found.start()],
            text[found.end() :],
        )
        is_announced = _ANNOUNCES.search(re.split(r"[,.;] ", before[-60:])[-1])
        is_subject = not before.strip("*_ ") and re.match(r"[*_]* ?(?:[:—–→]|-+>? |means)", after)
        is_error = _LABEL.search(quote) or _FAILS.search(quote) or _ERROR_NAME.fullmatch(quote)
        is_name = before.endswith("[") or _SIGNATURE.fullmatch(quote)  # of a page, or a function
        if (is_error or is_announced or is_subject) and not (is_name or _is_in_remedy(before)):
            if _CODE.fullmatch(quote) and (is_error or is_announced) and "_" not in quote:
                quotes.append(quote)
            elif quoted_symptoms(found[0], {}):
                quotes.append(quote.strip())
    return quotes


def _is_in_remedy(before: str) -> bool:
    """Tell whether a quote is the object of a verb such as "run" or "set"."""
    return bool(re.search(rf"\b(?:{_VERBS}) $", before[-20:], re.IGNORECASE))


def split_sentence(paragraph: str, quotes: list[str]) -> tuple[str, str]:
    """Divide "If it says X, do Y" or "Do Y if it says X" into the failure and the remedy."""
    text = one_line(paragraph)
    masked = _QUOTE.sub(lambda found: "`" + "x" * (len(found[0]) - 2) + "`", text)
    first, last = text.find(quotes[0]), text.rfind(quotes[-1]) + len(quotes[-1])
    conditions = list(_CONDITION.finditer(masked, 0, first))
    end = _CLAUSE_END.search(masked, last)
    ends = _SENTENCE_END.search(masked, last)
    start = conditions[-1].start() if conditions else 0
    if start and (gives_remedy(masked[:start]) or conditions[-1][0] in ("otherwise", "or else")):
        told, after = (
            (text[start : ends.start()], text[ends.end() :]) if ends else (text[start:], "")
        )
        if text[start - 1] == "(":
            told, start = re.sub(r"\)(?=\W*$)", "", told), start - 1
        return _as_sentence(told), f"{_as_sentence(text[:start])} {after}".strip()
    if end is None:
        return paragraph, ""
    if end[0] == "," and not conditions and not gives_remedy(masked[last : ends and ends.start()]):
        end = ends or end  # the sentence goes on to describe the failure
    told = text[: end.end() if end[0].endswith(("*", "_")) else end.start()]
    return _as_sentence(told), _as_sentence(text[end.end() :])


def _as_sentence(clause: str) -> str:
    clause = clause.strip(" ,;—–-")
    is_word = re.match(r"[a-z]+(?: |$)", clause) and not re.match(_PROGRAMS, clause)
    clause = clause[0].upper() + clause[1:] if is_word else clause
    return clause if not clause or clause.endswith((*".:?!*",)) else f"{clause}."


def gives_remedy(text: str) -> bool:
    return bool(_REMEDY.search(text[:_LOOKED_AT]))


def gives_remedy_for_failure(text: str) -> bool:
    """Tell "If the build hangs, clear the cache" from a rule such as "Use tabs"."""
    prose = _QUOTE.sub("`x`", plain(text[:_LOOKED_AT].partition("\n\n")[0]))
    opening = " ".join(_SENTENCE_END.split(prose)[:2])
    return bool(_TROUBLE_AS_CONDITION.search(opening)) and gives_remedy(text)


def code_at_start(text: str, *, among_errors: bool) -> str:
    """Return the error code that a heading or a list's entry starts with.

    `DATABASE_URL` and `ADR-007` look like codes too, so these count only on a page about errors.
    """
    start = re.match(r"[\s*_`\[]*(?:(?i:error|warning)(?: code)? `?)?([\w.-]*\w)", text[:200])
    name = start[1].strip("_") if start else ""
    return name if _ERROR_NAME.fullmatch(name) or (among_errors and _CODE.fullmatch(name)) else ""


def quotes_in_heading(heading: str, *, among_errors: bool) -> list[str]:
    """Return the errors that a heading is, or quotes."""
    words = _ITALIC.sub(r"“\1”", _EMOJI.sub("", plain(heading))).strip("*_ ")
    bare = words.strip('`"“”')
    if code := code_at_start(words, among_errors=among_errors):
        is_class = _CLASS.fullmatch(code) and _LABEL.match(bare)  # the message says more
        return [bare if is_class else code]
    if _LABEL.match(words):
        return [words]
    if _SIGNATURE.fullmatch(bare):
        return []
    if quotes := [quote for quote in quotes_in_line(words) if not _CLASS.fullmatch(quote)]:
        return quotes
    is_quoted = bare == words[1:-1] and "`" not in bare and among_errors
    return [bare] if is_quoted and len(bare.split()) > 2 else []


def unquoted_in_heading(heading: str) -> list[str]:
    """Return a heading that is a program's message without any marks, if it is specific enough."""
    words = _EMOJI.sub("", heading).strip()
    is_message = is_worded_as_error(words) and "`" not in words
    return [words] if is_message and not Symptom(words).is_common else []


def quotes_under_problem(section: Section) -> list[str]:
    """Return all that an entry quotes below a heading such as "Problem" or "Symptoms"."""
    texts = [child.text for child in section.children if child.role == "problem"]
    if section.level == LABEL_LEVEL and section.role == "problem":
        texts.append(section.body)
    return [quote for text in texts for quote in quoted_symptoms("", {"problem": text})]


def symptoms_of(quotes: list[str], section: str) -> list[str]:
    """Return quoted errors as symptoms: with `…` for example names, and without closing advice."""
    symptoms = [Symptom(text[:MAX_SYMPTOM]) for text in _generalised(quotes, section)]
    specific = [symptom for symptom in symptoms if not symptom.is_common]
    by_key = {symptom.key: symptom.text for symptom in specific or symptoms if symptom.key}
    return list(by_key.values())[:MAX_SYMPTOMS]


def _generalised(quotes: list[str], section: str) -> Iterator[str]:
    def example(found: re.Match[str]) -> str:
        is_meant = section.count(found[1]) > section.count(found[0])  # the prose names it too
        return f"…{found[1]}" if is_meant else "…"

    def placeholder(found: re.Match[str]) -> str:
        return "".join(re.findall("['\"]", found[0])) + "…"

    for quote in quotes[: 2 * MAX_SYMPTOMS]:
        text = _EXAMPLE_PATH.sub(example, quote)
        text = _PLACEHOLDER.sub(placeholder, text)
        first = _SENTENCE_END.split(text, maxsplit=1)[0]
        yield first if Symptom(first).weight >= _STANDS_ALONE else text
        # A long log is of one example. Its first specific error is what another incident shares.
        if text.count("\n") >= _LONG_LOG:
            errors = (line for line in text.split("\n") if _LABEL.search(line))
            yield from islice((line for line in errors if not Symptom(line).is_common), 1)
