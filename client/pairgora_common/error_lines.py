"""Finding the lines that matter in what a command printed.

The hook carries this file to users' machines, so it needs the standard library alone.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

MAX_LINES = 12
MAX_LINE = 400  # characters
_MAX_HITS = 1500  # lines that are read for each cue, from either end of a huge output
_ANNOUNCED, _COMPLAINT, _WARNING, _NOTHING = 3, 2, 1, 0

# Real escapes, and their remains in pasted text: \x1b[31m, \u001b[0m, ^[[0m, ESC[0m and [1m.
_COLOUR = re.compile(
    r"(?:\x1b|\\x1[bB]|\\u001[bB]|\\033|\\e|\^\[|ESC|[␛←\ufffd])\[[\d;?]{0,30}[A-Za-z]"
    r"|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\x1b\(B"
    r"|\[\d{1,3}(?:;\d{0,3}){0,10}m(?!\])|\[m\x0f"
)
# What a logger, a container or a build tool puts before each line.
_PREFIX = re.compile(
    r"""(?:\s*(?:
        \[?\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d[\d:.,]*(?:Z|\ ?[+-]\d\d:?\d\d|\ UTC)?\]?
      | \[?(?:[A-Z][a-z]{2}\ +\d\d?\ )?\d\d:\d\d:\d\d[\d.,]*(?:\ [AP]M)?\]?
      | \[\s*\d+(?:\.\d+)?\] | \#\d+\ \d+\.\d+ | [\w.-]+[-_]\d+\ +\| | remote: | [│╷]
    )(?:\ |$))+""",
    re.VERBOSE,
)
# Every telling line holds one of these, so the rest of a long output needs no closer look.
_CUES = (
    *("err", "exception", "fatal", "fail", "panic", "caused by", "not ", "n't", "n?t", "no "),
    *("invalid", "denied", "refused", "missing", "mismatch", "conflict", "reject", "abort", "too "),
    *("timed out", "exceed", "out of", "fault", "killed", "already", "illegal", "bad ", "warn"),
    *("***", "e   ", "e: ", "forbidden", "expire", "lock", "broken", "must be"),
    *("incompat", "corrupt", "reset by", "went wrong", "crash", "severe", "backoff", "requires"),
    *("crit", "emerg", "overflow", "truncated", "unable", "undef", "unkn", "unexp", "unre"),
    *("unsup", "unsat", "notfound", "notexist", "violat", "multiple def", "duplicate"),
    *("ambiguous", "circular", "insufficient", "malformed", "refusing", ": line "),
    *("unbound", "unauth", "unavail", "unmet", "unhand", "uncaught", "unterm"),
)
_ANNOUNCEMENT = re.compile(
    r"""^E(?:\ {3}|:\ )\s*\S | \*\*\*\ \w | \bpanicked\ at\b | \bERR! | ^CMake\ Error\b
    | \b(?:ERROR|FATAL|CRITICAL|SEVERE|PANIC)\b(?![-_]) | \[(?:error|emerg|crit)\]
    | (?:Error|Exception|Failure|Fault)(?:\ ?\[[\w -]+\])?(?::\s|:?$)
    | ^[A-Z]\w*[a-z](?:Mismatch|NotFound|NotExist|Denied|Exceeded|Refused|Violation):\s
    | ^(?:[a-z_]\w*\.)+[A-Z]\w+:\ | ^(?:npm\ )?[Ee]rror\ | \blevel"?[=:]\ ?"?(?:error|fatal)
    | (?i:(?<![\w/.-])(?:error|fatal|panic|caused\ by)
        (?:\ ?\[[\w -]+\]|\ [A-Z]+\d+|\ response\ from\ daemon)?"?:(?!:))""",
    re.VERBOSE,
)
_COMPLAINING = re.compile(
    r"""(?<![\w/.=-])(?<!\b0\ )(?<!\bno\ )(?<!without\ )
    (?:errors?|exception|fail(?:s|ed|ure)?|can(?:not|['’]t)|unable|invalid|denied
    |(?:could|can|does|did|is|was|are|will|do|has)(?:\ not|n['’]t)|refused|missing|mismatch
    |not\ (?:found|permitted|allowed|supported|a|an|enough|available|installed|recognized|running
        |defined|declared|valid|implemented|authori[sz]ed|writable)
    |no\ (?:such|space|module|matching|rule|route|match|attribute)
    |conflict(?:s|ing)?|rejected|aborted
    |un(?:defined|known|expected|recogni[sz]ed|supported|resolved|bound|authori[sz]ed|available
    |reachable|met|handled|caught|terminated)|too\ (?:many|long|large|old)|timed\ out|exceeded
    |out\ of\ (?:memory|range|bounds)|fault|(?:oom)?killed|already\ (?:exists|in\ use)|illegal|bad
    |forbidden|expired|locked|deadlock|broken|overflow|must\ be|incompatible|corrupt(?:ed)?
    |multiple\ definitions?|duplicate\ (?:key|symbol|entry|column|class)|violat(?:es|ion)|refusing
    |is\ ambiguous|circular\ (?:dependency|import|reference)|insufficient|malformed|unsatisfi\w+
    |reset\ by|crashed|truncated|\w+backoff|requires)(?![\w/=-]|\.\w)
    | ^(?:\S*/)?(?:\S+\.|ba)sh:\ line\ \d+:\ (?!warning)""",
    re.VERBOSE | re.IGNORECASE,
)
_WARNS = re.compile(r"\bWARN(?:ING)?\b|[Ww]arning(?:\[\w+\])?:|^npm warn|^W: ")
_CHATTER = re.compile(r"\b(?:INFO|DEBUG|TRACE)\b|^(?:= )?(?:hint|note|help):")
# Frames, quoted source, echoed commands, passing tests, and pytest's summaries that are cut off.
_SCENERY = re.compile(
    r"""File\ ".*",\ line\ \d | at\ \S.*(?:\)|:\d+)(?:\ \{)?$ | from\ \S+:\d+:in\ | \d*\s*\|
    | (?:raise|throw|except|catch|return|assert|import|def|try)\b(?!\ (?:file|error|cycle)\b)
    | [+$>]\ | ok\ \d | [✓✔√] | PASS\b | .*(?:\ PASSED\b|\.\.\.\ ok$) | \#\ | [\W\d_]*$
    | (?:FAILED|ERROR)\ \S+\ -\ .*\.\.\.$""",
    re.VERBOSE,
)
# Lines that say only that something failed. Exit codes 134, 137 and 139 name a signal.
_VERDICT = re.compile(
    r"""\W*+(?:error:?\s+|npm\ (?:err!|error)\s*|\[?error\]?\s*)?(?:
      (?:(?:the\ )?(?:process|command|program|job|script|task|build|container)\b.{0,200}?)?
        (?:exit(?:ed)?(?:\ with)?(?:\ (?:exit|non-zero))?|return(?:ed)?)
        (?:\ (?:code|status|value))?[:=]?\ ?\(?-?(?!13[479])\d+\)?
    | \S*(?:CalledProcessError|Error):\ Command\ .*(?:exit\ status\ \d+|failed.*)
    | g?make(?:\[\d+\])?:\ (?:\*\*\*\ \[.*\]\ Error\ \d+|(?:Entering|Leaving)\ directory.*)
    | collect2:.* | ninja:\ build\ stopped.* | compilation\ terminated | cc1\w*:\ all\ warnings.*
    | .*linker\ command\ failed\ with\ exit\ code.* | could\ not\ compile\ .*previous\ error.*
    | aborting\ due\ to\ .* | a\ complete\ log\ of\ this\ run.* | (?:code|errno)\ -?\d+
    | (?:(?:build|tests?|compilation|command|job|task)\ )?
        (?:fail(?:s|ed|ures?)?|errors?|failing\ tests)
        (?:\ \(.*\)|\ in\ \d.*|\ \d+|\ with\ an\ exception)?
    | (?:found\ |interrupted:\ |tests?(?:\ suites|\ run)?:\s+|test\ result:.*?)?
        \d+\ (?:failed|passed|errors?|problems?|failing|warnings?)\b.*
    | collected\ \d+\ items?.* | (?:failed|error)(?:\ collecting)?\ \S+(?:\.\w+|::\S+)
    | not\ ok\ \d.*
    | traceback\ \(most\ recent\ call\ last\) | during\ handling\ of\ the\ above.*
    | the\ above\ exception\ was.* | test\ session\ starts | short\ test\ summary\ info
    | (?:failureType|name):\ '\w+' | code:\ 'ERR_TEST_FAILURE' | \S+:\d+:\ \w+(?:Error|Exception)
    | .*\.\.\.\ (?:error|fail(?:ed)?) | (?:error|fail):\ \w+\ \([\w.]+\) | .*errors\ occurred
    | _{3}.*___ | .*\buse\ '?-vv?'?\ to\ .*
    | (?:background\ on|for\ more\ information\ about)\ (?:this|an)\ error\b.* | ℹ\ .*
    )\W*$""",
    re.VERBOSE | re.IGNORECASE,
)
# A line that only leads in: what happened stands on the next.
_LEAD_IN = re.compile(
    r"(?:(?:Error|Exception|^error|[Cc]aused by|went wrong|CMake Error at .*|panicked at .*):"
    r"|^error: [\w-]+)$"
)
_VARYING = re.compile(r"\S*[\d/]\S*|^E\s+")


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text) if "[" in text or "\x1b" in text else text


def message_of(line: str) -> str:
    """A line without its colours, timestamp and container name."""
    line = without_colours(line)
    prefix = _PREFIX.match(line)
    return line[prefix.end() if prefix else 0 :].strip()


def announces_error(message: str) -> bool:
    """Whether a line is marked as an error, as by "fatal:", and not merely worded like one."""
    return _ANNOUNCEMENT.search(message) is not None


def is_verdict(message: str) -> bool:
    """Whether a line says no more than "exit code 1" does."""
    return _VERDICT.match(message) is not None


def is_noise(message: str) -> bool:
    """Whether a line is a verdict, a frame, quoted source or the like."""
    return _SCENERY.match(message) is not None or is_verdict(message)


def telling_lines(output: str, most: int = MAX_LINES, *, warnings: bool = False) -> list[str]:
    """The lines that say what went wrong, in their order, each once. Empty if none does.

    Lines that announce an error are preferred, and of too many the first and the last ones.
    With `warnings`, those stand in where there is no error.
    """
    announced, complaints, warned = _ranked_lines(output)
    ranks = [announced, complaints] if announced or complaints or not warnings else [warned]
    kept: list[tuple[int, str]] = []
    for found in ranks:
        room = most - len(kept)
        if len(found) > room:
            found = found[: room // 2] + found[len(found) - (room - room // 2) :]
        kept += found
    return [line for _, line in sorted(kept)]


def telling_part(text: str, limit: int, lines: list[str] | None = None) -> str:
    """A text that fits, without its colours. Else its start, its telling lines and its end.

    Give `lines` if they are known already.
    """
    if len(text) <= limit:
        return without_colours(text)
    lines = lines or telling_lines(text, max(limit // MAX_LINE, 1), warnings=True)
    middle = "\n".join(lines)[: limit * 3 // 4]
    room = limit - len(middle) - 2
    start, end = text[: room * 2 // 3], text[len(text) - room // 3 :]
    parts = start.rpartition("\n")[0] or start, middle, end.partition("\n")[2] or end
    return without_colours("\n".join(filter(None, parts)))


@lru_cache(maxsize=1)  # a seek asks twice: what to search for, and what to keep in its session
def _ranked_lines(output: str) -> list[list[tuple[int, str]]]:
    """The announced errors, the complaints and the warnings, each with where it starts."""
    output = output.replace("\r\n", "\n").replace("\r", "\n")
    ranked: dict[int, dict[str, tuple[int, str]]] = {_ANNOUNCED: {}, _COMPLAINT: {}, _WARNING: {}}
    known: dict[str, int] = {}
    taken_to = 0
    for start in sorted(set(_cued_lines(output))):
        if start < taken_to:
            continue
        line, end = _line_at(output, start)
        if line.startswith("E   ") and _line_before(output, start).startswith("E  "):
            line = line[1:].strip()  # pytest marks the whole message, and its first line counts
        if (rank := known.get(line)) is None:
            rank = known[line] = _rank(line)
        if _LEAD_IN.search(line):
            sequel, taken_to = _sequel(output, end)
            line = f"{line} {sequel}".strip()[:MAX_LINE]
            rank = _ANNOUNCED if sequel else rank
        if rank and not _is_quoted_source(output, start):
            ranked[rank].setdefault(_VARYING.sub("", line), (start, line))
    return [list(lines.values()) for lines in ranked.values()]


def _cued_lines(output: str) -> Iterator[int]:
    """Where each line that holds a cue starts."""
    folded = output.encode("ascii", "replace").lower()  # one byte for each character
    for cue in map(str.encode, _CUES):
        low, high = 0, len(folded)
        for _ in range(_MAX_HITS):
            if (first := folded.find(cue, low, high)) < 0:
                break
            yield folded.rfind(b"\n", 0, first) + 1
            low = folded.find(b"\n", first) + 1 or high
            if (last := folded.rfind(cue, low, high)) >= 0:
                yield (high := folded.rfind(b"\n", 0, last) + 1)


def _line_at(output: str, start: int) -> tuple[str, int]:
    """The message of the line, and where the next starts. Of a long one, its telling stretch."""
    end = output.find("\n", start) + 1 or len(output) + 1
    line = message_of(output[start : min(end, start + 500 * MAX_LINE)])
    if len(line) > MAX_LINE:
        found = _ANNOUNCEMENT.search(line) or _COMPLAINING.search(line)
        begin = line.rfind(" ", 0, max(found.start() - MAX_LINE // 4, 0)) + 1 if found else 0
        line = line[begin : begin + MAX_LINE]
        # Never half a word, which might be half a secret that no pattern knows any more.
        line = line.rpartition(" ")[0]
    return line, end


def _sequel(output: str, start: int) -> tuple[str, int]:
    """The sentence after a lead-in, which may be wrapped, and where the next line starts."""
    sentence = ""
    for _ in range(4):
        line, end = _line_at(output, start)
        line = line.removeprefix("> ")
        goes_on = line[:1].islower() and sentence[-1:].isalpha()
        if (sentence and not goes_on) or (line and is_noise(line)):
            break
        sentence, start = f"{sentence} {line}".strip(), end
    return sentence, start


def _rank(line: str) -> int:
    announced = _ANNOUNCEMENT.search(line)
    warning = _WARNS.search(line)
    if not (announced or warning or _COMPLAINING.search(line)) or is_noise(line):
        return _NOTHING
    if warning and not (announced and announced.start() < warning.start()):
        return _WARNING
    if announced:
        return _ANNOUNCED
    return _WARNING if _CHATTER.search(line) else _COMPLAINT


def _is_quoted_source(output: str, start: int) -> bool:
    """Whether a Python traceback shows this line as the code of a frame."""
    return output.startswith("    ", start) and _line_before(output, start).startswith('File "')


def _line_before(output: str, start: int) -> str:
    return message_of(output[max(start - 2 * MAX_LINE, 0) : max(start - 1, 0)].rpartition("\n")[2])
