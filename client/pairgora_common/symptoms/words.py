"""Cutting a line into the words that stay the same from one incident to the next.

A word is a whole name, in lower case and without its punctuation: `react-dom` is one word, and is
not `react`. Numbers, hashes, times and directories are no words.
"""

import re
from functools import lru_cache

GAP = "…"  # stands where a hash or a directory was, which may look like words elsewhere

_DIGIT = re.compile("[0-9]")
_MONTH = "(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]{0,6}"
_TIME_OR_UNIT = re.compile(
    rf"""\b(?:(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]{{0,6}},?\ +(?=\d|{_MONTH})|{_MONTH}\.?\ +(?=\d))
    | (?<=\d)\ (?:[AP]M|UTC|GMT|[A-Z]{{1,2}}[SD]?T(?=\ \d)|[mnμ]?s|sec(?:ond)?s?|min(?:ute)?s?
        |hours?|days?|[kKMGT]i?B|bytes?)\b""",
    re.VERBOSE,
)
# The one kind of number that names a failure: 401 and 413 have different cures.
_HTTP_STATUS = re.compile(r"(?i)\b(status(?: code)?:?|HTTP(?: error)?) ([45]\d\d)\b")
_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"  # may wrap after any letter
_PIECE = re.compile(
    rf"""(?P<hash>[A-Za-z\d+/]{{40,90}}==?(?!\w)
        |[\da-fA-F]{{8}}(?:-[\da-fA-F]{{4}}){{3}}-[\da-fA-F]{{12}})
    | (?P<url>(?!file:)[a-z]{{2,12}}://[^\s"'`<>()\[\]?#]+)(?:\?[^\s"'`<>()\[\]]*)?
    | (?P<path>(?<![A-Za-z\d_.@~+-])(?:file:|[A-Za-z]:)?[A-Za-z\d_.@~+-]*[/\\]
        (?:[\w.@~+%$-]*[/\\])*[A-Za-z\d_.@+-]*)
    | (?P<name>[{_UNSPACED}]|[^\W{_UNSPACED}]+(?:[.-][^\W{_UNSPACED}]+)*(?:\+\+)?)""",
    re.VERBOSE,
)
_FILE_NAME = re.compile(r"\.[A-Za-z]\w{0,11}(?:\.\d+)*$")
_ROOT = re.compile(r"[/\\~]|file:|[A-Za-z]:")
# A commit, an address, or what a program made up, such as tmpx8f2k1qz or web-7d9f8b6c5d-xk2lp.
_HASH = re.compile(
    r"""(?<![A-Za-z\d])(?:(?=[a-fA-F]*\d)[\da-fA-F]{7,}(?:-[a-z\d]{5}$)? | 0x[\da-fA-F]+
        | (?=[A-Za-z\d]{8})(?:[A-Za-z]*\d+(?!\d)){3}[A-Za-z\d]*
        | tmp[a-z\d_]{8} | cc[A-Za-z\d]{6}(?=\.o$))(?![A-Za-z\d])""",
    re.VERBOSE,
)
_NUMBER = re.compile(r"(?<![^\W_])[vV]?\d[^\W_]*")  # with its unit, and not the 2345 of TS2345
_CODE = re.compile(r"[A-Z]{3}-\d{4,5}(?:-\d+)?|0x[8Cc]0[\dA-Fa-f]{6}")  # ORA-00942, 0x80070005
_QUALIFIED_ERROR = re.compile(r"((?:[a-z_]\w*\.)+)[A-Z]\w*(?:Error$|Exception$|:(?!:))")


def words_of(line: str) -> "list[str]":
    """Return the words of one line."""
    return [word for word in words_and_gaps(line, keep_last_folder=True) if word != GAP]


def words_and_gaps(line: str, *, keep_last_folder: bool) -> "list[str]":
    """Return the words of one line, with `GAP` for each hash and directory.

    The end of /home/dev/shop is a directory, and the end of /usr/bin/ld is a name. Nothing tells
    them apart, so `keep_last_folder` says whether to keep the end of such a path.
    """
    if _DIGIT.search(line):
        line = _TIME_OR_UNIT.sub(" ", line)
        line = _HTTP_STATUS.sub(lambda status: f"{status[1]} http{status[2]}", line)
    words: list[str] = []
    for token in line.split():
        if token.isalpha() and token.isascii():
            words.append(token.lower())
        else:
            read = _read_short_token if len(token) < 200 else _read_token
            words += read(token, keep_last_folder)
    return words


def _read_token(token: str, keep_last_folder: bool) -> "list[str]":
    # The package of an exception is a word of its own, because people often leave it out.
    if qualified := _QUALIFIED_ERROR.match(token):
        token = f"{qualified[1]} {token[qualified.end(1) :]}"
    words: list[str] = []
    for piece in _PIECE.finditer(token):
        if piece.lastgroup == "hash":
            words.append(GAP)
        elif piece.lastgroup == "url":
            words += _read_names(piece["url"].partition("//")[2].rpartition("@")[2])
        elif piece.lastgroup == "path":
            words += _read_path(piece[0].rstrip("."), keep_last_folder)
        else:
            words += _read_name(piece[0])
    return words


_read_short_token = lru_cache(maxsize=20_000)(_read_token)


def _read_path(path: str, keep_last_folder: bool) -> "list[str]":
    last = re.split(r"[/\\]", path)[-1]
    if not last or _FILE_NAME.search(last) or path.startswith("."):
        return [GAP, *_read_names(last)]
    if _ROOT.match(path):
        return [GAP, *_read_names(last)] if keep_last_folder else [GAP]
    return _read_name(path)  # no path at all, such as @babel/core or linux/arm64


def _read_names(text: str) -> "list[str]":
    return [word for name in re.split(r"[/:@]", text) for word in _read_name(name)]


def _read_name(name: str) -> "list[str]":
    if name.isalpha() and "tmp" not in name:  # it can hold neither a number nor a hash
        return [name.casefold()]
    if _CODE.fullmatch(name):
        return [name.replace("-", "").lower()]
    words = []
    for part in _HASH.split(name):
        word = re.sub(r"[^\w+]|_{3,}", "", _NUMBER.sub("", part)).casefold()
        words += [GAP, word] if word.strip("_+") else [GAP]
    return words[1:]
