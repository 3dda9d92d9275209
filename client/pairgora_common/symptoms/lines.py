"""Cutting output into lines, and removing what terminals and loggers add to a message."""

import re
import unicodedata

# Real escapes, and their remains in pasted text: \x1b[31m, \u001b[0m, ^[[0m, ESC[0m and [1m.
_COLOUR = re.compile(
    r"(?:\x1b|\\x1[bB]|\\u001[bB]|\\033|\\e|\^\[|ESC|[␛←\ufffd])\[[\d;?]{0,30}[A-Za-z]"
    r"|\x1b\][^\x07\x1b\n]{0,2000}(?:\x07|\x1b\\)|\x1b\(B"
    r"|\[\d{1,3}(?:;\d{0,3}){0,10}m(?!\])|\[m\x0f"
)
# A Windows path comes first, so that the \n of C:\new is not read as an escape. A lone \r stays,
# since it is the whole point of "env: 'bash\r': No such file or directory".
_ESCAPE = re.compile(
    r"""(?<![\w\\.-])(?:[A-Za-z]:|\.\.?(?=\\[^n])|
        [\w-]+(?!\\n(?!ode_))(?=(?:\\+[\w-]+){1,20}\.[a-z]))(?:\\+[\w.@$~-]+)+
    | (?<!\\)\\+(?:r\\+n|u[\da-fA-F]{4}|[nt"/])""",
    re.VERBOSE,
)
_LEVEL = r"(?:TRACE|DEBUG|INFO|NOTICE|WARN(?:ING)?|ERR(?:OR)?|SEVERE|CRITICAL|FATAL)"
_TIME = r"""(?:\d{4}[-/]\d\d[-/]\d\d[T\ ]|[A-Z][a-z]{2}\ +\d\d?\ |[IWEF]\d{4}\ )?
    \d\d?:\d\d:\d\d[\d.,]*(?:Z|\ ?[+-]\d\d:?\d\d|\ (?:UTC|[AP]M))?"""
_LOG_PREFIX = re.compile(
    rf"""(?:[\s|>*:\u2500-\u25ff-]*(?:
        {_TIME}(?:[^:]{{0,60}}?\b{_LEVEL}\b(?:\ +\d+\ ---)?  # a logger's time, name and level
                  |\ [\w.-]+\ [\w./-]+\[\d+\]:)?             # syslog's host and process
      | {_LEVEL}(?::[\w.]+:(?=\S)|:?(?=\s|$))
      | \[(?![A-Z]+_)(?:\ *[^\s\[\]]{{1,60}}\ *|(?=[^\]]{{0,30}}\d)[^\[\]]{{1,60}})\]
        :?(?=\s|$|\[)                                        # [main], [ERROR], [Errno 2]
      | (?<=\s)[a-z]\w*(?:\.\w+)+\ +[:-](?=\s)               # a logger's name after the level
      | [\w.-]+\ +\|(?=\s|$)                                 # a container, or a line number
      | \#\d+\ \d+\.\d+ | \d+[.)](?=\ )                      # a step of a build, or of a list
      | [EWID]/[\w. ]{{1,30}}\(\ *\d+\):                     # Android
      | npm\ (?:ERR!|error) | remote: | E(?=\ \ |$)          # npm, git, pytest
      | Exception\ in\ thread\ "[^"]*" | Caused\ by: | Uncaught(?=\ )
      | (?:[\w./-]*[/.]|-)?(?:ba|z|da)?sh:(?:\ (?:line\ )?\d+:)?
    ))*(?:[\s|\u2500-\u25ff]|:\ )*""",
    re.VERBOSE,
)
_SOURCE_PLACE = re.compile(r" \w+\.py:\d+$")
_PROGRESS_BAR = re.compile(r"\d%\s*[|\[]|[█▓━#=]{3}.{0,80}?\d(?:%|\s?[kMG]i?B\b)")
_PYTHON_FRAME = re.compile(r'File ".*", line \d+')
_STACK_FRAME = re.compile(
    r"""(?:\w+:\s+)?at\ \S.*(?:\)|:\d+|:line\ \d+|\.jar\S*\])(?:\ \{)?$
    | (?:from\ )?\S+:\d+:in\ [`'][^`']*'$ | \#\d+\ +0x
    | \.\.\.\ \d+\ (?:more|common\ frames) | Traceback\ \(most\ recent\ call\ last\)""",
    re.VERBOSE,
)


def without_colours(text: str) -> str:
    return _COLOUR.sub("", text) if "[" in text or "\x1b" in text else text


def split_lines(text: str) -> "list[str]":
    """Return the lines that are not blank, without colours and JSON escapes."""
    text = without_colours(text)
    if "\\" in text:
        text = _ESCAPE.sub(_unescape, text)
    if not text.isascii():
        # The round trip joins the two halves of an escaped emoji, and replaces a lone half.
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = unicodedata.normalize("NFKC", text)
    return [line.rstrip() for line in text.splitlines() if line.strip()]


def _unescape(found: "re.Match[str]") -> str:
    if not found[0].startswith("\\"):
        return found[0]
    escape = found[0].rpartition("\\")[2]
    if escape.startswith("u"):
        return chr(int(escape[1:], 16))
    return {"n": "\n", "t": " "}.get(escape, escape)


def without_prefix(line: str) -> str:
    """Return a line's message: what follows its indentation, box and log prefixes."""
    prefix = _LOG_PREFIX.match(line, 0, 300)
    message = line[prefix.end() if prefix else 0 :]
    # Rich's logger ends a message's first line with the place in the source that logged it.
    return _SOURCE_PLACE.sub("", message) if message[-1:].isdigit() else message


def messages_of(lines: "list[str]") -> "list[str]":
    """Return each line's message, which is empty for a progress bar or a stack frame."""
    messages: list[str] = []
    frame_indent = None  # of the Python frame whose source lines may follow
    for line in lines:
        message = without_prefix(line)
        indent = len(line) - len(message)
        if _PYTHON_FRAME.match(message):
            frame_indent, message = indent, ""
        elif frame_indent is not None and indent > frame_indent:
            message = ""
        else:
            frame_indent = None
            is_frame = len(message) < 300 and _STACK_FRAME.match(message)
            message = "" if is_frame else _without_progress_bar(message)
        messages.append(message)
    return messages


def _without_progress_bar(message: str) -> str:
    bar = _PROGRESS_BAR.search(message, 0, 300)
    if not bar:
        return message
    # An error may be printed straight after a bar, on its line.
    if after := message[bar.end() :].partition("]")[2]:
        message = after
    return message if len(re.findall(r"[^\W\d]{2,}", message)) >= (2 if after else 6) else ""


def clean_lines(text: str) -> "list[str]":
    """Return the messages in a text, without colours, prefixes, progress bars and stack frames."""
    return [message for message in messages_of(split_lines(text)) if message]
