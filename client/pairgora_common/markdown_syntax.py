"""What counts as Markdown in users' text. Pages, titles and excerpts all read it by these patterns.

It is GitHub's Markdown, less whatever would change a command that nobody fenced. A mark that is
shown in error costs a reader nothing, and one that is dropped in error can delete the wrong files.
So where a mark may belong to a command, it stays.
"""

import re
from functools import lru_cache

# Blocks. Each of these is matched at the start of a line.

FENCE = re.compile(
    r"(?P<indent>[ \t]*+)(?P<fence>`{3,}+|~{3,}+(?![\^|])) *+(?P<language>[\w+#.-]*+)[^`]*+$"
)
HEADING = re.compile(r" {0,3}(?P<level>#{1,6}) +(?=\S)")
LIST_ITEM = re.compile(r"(?P<indent> {0,3})(?:[-*+]|(?P<number>\d{1,3})[.)])(?: {1,4}|\t)(?=.*\S)")
QUOTE = re.compile(r" {0,3}>(?![>=/&|]) ?")
_UNDERLINE = re.compile(r"(?:={3,}+|-{3,}+) *+$")
TABLE_RULE = re.compile(r"(?=.*\|)(?=.*-)[ |:-]++$")
_FRAME = r'[ \t]++(?:File "|at \S++ ?\(|at \S+:\d|from \S+:\d|--> )'
# Unlike the word before a list in prose ("Steps:"), a key is spelled as an identifier.
_YAML_KEY = r"(?:[a-z_.]|[A-Z][a-z]++[A-Z])[\w./-]*+:"
_PASTE = re.compile(
    r"Traceback \(most recent|Caused by: |goroutine \d|>>> |\$ \S|#\d+ +0x"
    r"|\[?\d{4}-\d\d-\d\d[ T]\d\d:\d\d:\d\d|\[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL)[]:] "
    r"|@@ -\d|diff --git |--- .*\n\+\+\+ |#!/"
    r"|(?=.{0,20}\*)(?:[\d*/,-]++ ++){4}[\d*/,-]++(?!\S)"  # a crontab
    rf"|{_FRAME}"
    rf"| *+{_YAML_KEY}(?: +#.*)? *+\n(?: *+- | ++[\w.-]++:\s)"  # YAML: a key and its block
    rf"| *+- {_YAML_KEY}(?: .*)?\n +(?:- |[\w.-]++:\s)"  # YAML: a list of mappings
    r"|(?! {0,3}(?:[-*+>]|#+|\d+[.)]) )(?=\S)(?:"
    rf".*\n{_FRAME}"  # the error that these frames belong to
    r"|[^:\n]++:.*\n\t(?![-*+] |\d+\. |```)"  # a Makefile's rule
    r"|[^|\n]*+\n-{2,}+ ++-{2}|.*\n-++\+-"  # columns under their rule
    r"|.* \\\n"  # a command that goes on
    r"|[a-z].*<<-? ?['\"]?[A-Z]{2,}\b"  # a here-document
    r")"
)
# A line that starts like a list item, but holds a setting and no words.
_SETTING = re.compile(
    r" *+(?:- ++(?:[\"'][^\s\"']++[\"']|[\w./~${}-]++[:=](?!//)[^\s`]++)"  # - "80:80", - TZ=UTC
    r"|\*[ \t]++(?:[a-z-]\w*+[ \t]++){2,}+(?:-?\d\w*+|unlimited)"  # * soft nofile 65535
    r"|\*[ \t]++(?:[\w-]++=|@)[^`]*+"  # * text=auto, * @owners
    r")\s*+(?:#.*)?$"
)
_BACKTICK_FENCE = re.compile(r"`{3,}+")
_LINE_MARKERS = re.compile(r"(?:[ \t>]|[-*+] |\d{1,3}[.)] )*+")

# Within a line

CODE_SPAN = re.compile(
    r"(?<![`\\])(?P<mark>`++)(?P<text>(?:[^`]|(?!(?P=mark)(?!`))`++)++)(?P=mark)(?!`)"
    r"(?:(?<!\s`)|(?!\w))"  # not the opening of the next `name' in a GNU tool's message
)
LINK = re.compile(
    r"!?\[(?P<text>[^\[\]\n]{1,300}+)\]"
    r"\((?P<url>https?://(?:[^\s()]|\([^\s()]*+\))++)(?: \"[^\"\n]*+\")?\)"
)
_UNSPACED = "\u2e80-\u9fff\uac00-\ud7af\uff00-\uffef"  # scripts that set no space around a mark
_BEFORE_MARK = rf"(?:(?<![^\s“‘«—–{_UNSPACED}])|(?<=\()(?<!\S\()|(?<=\w\*\*/)|(?<=\x03/))"
_AFTER_MARK = rf"(?=[.,:;!?)\]\"'”’»…]*+(?:\s|$)|['’]s\b|[—–{_UNSPACED}]|-\w|/\*\*\w)"


def _marked(mark: str, text: str) -> re.Pattern[str]:
    """Build the pattern for text between two marks.

    Marks count only around whole words, unlike those of `dist/*.so` and `f(*a, **b)`.
    """
    mark = re.escape(mark)
    return re.compile(
        rf"{_BEFORE_MARK}(?P<mark>{mark})(?P<text>{text})(?<![\s*~/\\]){mark}{_AFTER_MARK}"
    )


# By the tags that they stand for, the outermost first. \x02 starts what the parser has set aside.
EMPHASIS = {
    ("strong", "em"): _marked("***", r"[\w\x02][^*\n]*+"),
    ("strong",): _marked("**", r"[^\s*](?:[^*]|\*(?!\*))*+"),
    ("del",): _marked("~~", r"[\w\x02][^~\n]*+"),
    ("em",): _marked("*", r"[\w\x02“\"][^*\n]*+"),
}

# Telling a command from a sentence

# A line of SQL or of a Dockerfile starts with a word in capitals.
_STATEMENT = r"(?:RUN|SELECT|INSERT|UPDATE|DELETE|ALTER|CREATE|DROP|GRANT|DEL) "
_SHELL_SIGN = (
    rf"^\s*+(?:mysql> )?{_STATEMENT}|"
    r"(?<!\S)--?[A-Za-z]|&&| \| |\$[\w({]|\w=|^\.{0,2}/\S+ |\s\*[\w.-]+\*$"
    r"|(?<!\S)(?:rm|ls|cp|mv|cd|cat|echo|printf|[ef]?grep|rg|sed|awk|kill|pkill|chmod|chown|tar"
    r"|export|eval|du|ln|mkdir|rsync|scp|xargs|sudo|del|dir|for \w+ in) "
)
_SIGN = re.compile(_SHELL_SIGN)
# These begin sentences too ("npm says `ERESOLVE`"), so they prove less.
_SIGN_OR_TOOL = re.compile(
    rf"{_SHELL_SIGN}|(?<!\S)(?:git|apt|apt-get|dnf|yum|dpkg|rpm|brew|pip3?|npm|yarn|docker|kubectl"
    r"|find|locate|zip|unzip|curl|wget|make|cargo|pytest|systemctl|KEYS|[A-Z][a-z]+-[A-Z]\w+) "
)
_PROSE = re.compile(
    r"(?<!\S)(?:the|an|is|are|was|has|with|when|to|and|or|of|on|that|this|it|not|but|after|because"
    r"|fails)(?!\S)|[\w`*\x03]{2}[.,:?!](?: |$)"
)
_CLAUSE = 100  # characters
_QUOTED = re.compile(r"\"[^\"]*+\"|(?<!\w)'[^']*+'|`[^`]*+`")
_PROGRAM = re.compile(rf"\s*+(?:[a-z./~$]|[A-Z_]++=|{_STATEMENT})")

# The bracket of a call, an index or a JSX attribute is still open.
_IN_CALL = re.compile(r"\w[(\[](?:[^()\[\]]|\([^()]*+\))*+$|=\{$", re.ASCII)
_BEFORE_VALUE = re.compile(r"(?:[^`] (?:[:+]?=|=>) |\breturn )\w*$")


@lru_cache(maxsize=8)  # asked again for each mark of a line
def is_command(line: str) -> bool:
    """Whether the line reads as shell, where backticks and asterisks are the shell's own."""
    return _reads_as(_SIGN, line)


def is_comment(line: str, neighbour: str) -> bool:
    """Say whether a line that looks like a heading is a script's comment or a root prompt."""
    if not line.startswith("# "):
        return False
    sign = _SIGN_OR_TOOL if neighbour.strip() else _SIGN  # "# git bisect" alone is a title
    return _reads_as(sign, line[2:]) or _reads_as(sign, neighbour)


def is_underlined(line: str, following: str) -> bool:
    """Whether it is a heading by the line under it. In YAML, that line parts two documents."""
    is_data = re.match(r"\s*[a-z][\w.-]*+:(?: |$)", line) or _reads_as(_SIGN_OR_TOOL, line)
    return bool(_UNDERLINE.match(following)) and not is_data


def starts_paste(line: str, following: str) -> bool:
    """Whether pasted output or source starts here. It is kept as it is, up to a blank line."""
    is_setting = _SETTING.match(line) and not _PROSE.search(line.partition("#")[0])
    return bool(is_setting or _PASTE.match(f"{line}\n{following}\n") or is_comment(line, following))


def with_fences_apart(text: str) -> str:
    """Give a line of its own to each fence that opens or closes in mid-line, as in a chat.

    Backticks in mid-line are a fence only if all the text's fences then pair up.
    """
    if "```" not in text:
        return text
    lines, opening = [], ""
    fences_left = len(_BACKTICK_FENCE.findall(text))
    for line in text.split("\n"):
        fences = _BACKTICK_FENCE.findall(line)
        fences_left -= len(fences)
        if len(fences) != 1 or len(fences[0]) < len(opening):
            lines.append(line)
            continue
        markers = _LINE_MARKERS.match(line)[0]  # type: ignore[index]
        before, fence, after = line.partition(fences[0])
        indent = re.sub(r"[^\s>]", " ", markers)
        if before == markers and not (opening and after.strip()):
            lines.append(line)
            opening = "" if opening else fence
        elif not opening and fences_left % 2 and "`" not in after and not _is_sentence(after):
            lines += [before.rstrip(), indent + fence + after]
            opening = fence
        elif opening and not fences_left % 2 and not re.match(r"[\w\"'`]", after):
            code = [] if before == markers else [before.rstrip()]
            lines += [
                *code,
                indent[: indent.rfind(">") + 1] + fence,
                *filter(None, [after.strip()]),
            ]
            opening = ""
        else:
            lines.append(line)
    return "\n".join(lines)


def _is_sentence(after_fence: str) -> bool:
    """Whether a sentence goes on after backticks, which then are merely mentioned."""
    return after_fence.startswith(" ") and bool(_PROSE.search(after_fence))


def _reads_as(sign: re.Pattern[str], line: str) -> bool:
    if not _PROGRAM.match(line):
        return False
    bare = _QUOTED.sub("``", line)
    return bool(sign.search(bare)) and not _PROSE.search(bare)


def is_markup(found: re.Match[str]) -> bool:
    """Whether a match of `CODE_SPAN` or `EMPHASIS` is meant as Markdown, by the line around it."""
    text = found.string
    start, end = text.rfind("\n", 0, found.start()) + 1, text.find("\n", found.end())
    if any(map(is_command, text[start : end if end >= 0 else None].split("\n"))):
        return False
    before = _QUOTED.sub("``", text[start : found.start()][-_CLAUSE:])
    if _IN_CALL.search(before):
        return False
    if found["mark"] == "`":
        return not _is_string_literal(before, found["text"])
    if found["mark"] != "*":
        return True
    # A pattern of file names may stand in a command in mid-sentence: "Run rm *cache* first."
    clause = _PROSE.split(text[start : found.start()][-_CLAUSE:])[-1]
    return not _SIGN_OR_TOOL.search(clause)


def _is_string_literal(before: str, text: str) -> bool:
    """Whether backticks after `before` quote a string in source code, as JavaScript's do."""
    is_statement = _PROGRAM.match(before) and not _PROSE.search(before.removesuffix(": "))
    return bool(is_statement and ("${" in text or _BEFORE_VALUE.search(before)))


def code_of(span: re.Match[str]) -> str:
    """A code span's text, less the one space at each end that lets it start with a backtick."""
    text = span["text"]
    return text[1:-1] if text[0] == text[-1] == " " and text.strip() else text
