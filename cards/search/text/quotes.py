"""Whether a Card quotes an error line: the same words in the same order, and the same names.

Paths, numbers and addresses differ from one incident to the next, and are passed over.
"""

import builtins
import re
from collections import defaultdict
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import islice
from typing import NamedTuple

from cards.models import Card
from cards.search.text.terms import terms_of
from cards.search.text.vocabulary import FUNCTION_WORD, substance
from pairgora_common.error_lines import announces_error

# What a word counts. A line of stock words alone, such as "No such file or directory", says
# nothing about the cause.
STOCK, ORDINARY, NAME = 0.25, 1.0, 1.25
_EVERYDAY = 0.5
_MOST_OF_STOCK = 0.75  # what all stock words of a line count together
QUOTED_SHARE = 0.8  # of a line's wording
_RETURN = "\\r"  # the term for any word that a Windows line ending stuck to
_SLACK = 3  # words that a Card may have between two of the line's, beyond the line's own
SHORT_FIELD = 400  # characters
_MAX_PIECES = 48  # of a line
_MAX_PIECE = 128  # characters; of a longer one the end counts
_MAX_PLACES = 16  # of one word in a Card
_MAX_CHARACTERS = 20_000  # of each field
STOCK_WORDS = frozenset(
    terms_of("""
        abort access allowed already argument assertion attribute bad build call cannot caused
        code command connect connection core create defined denied directory dumped err error
        exception execute exist exit expected fail failure fatal fault file find found function
        index invalid killed line load missing module name null object occurred open operation
        permission permitted process property range read refused run segmentation status symbol
        syntax task test thread timed timeout token type unable uncaught undefined unexpected
        unknown valid value variable warning write
    """)
    + [terms_of(name)[0] for name in dir(builtins) if name.endswith("Error")]
    + [terms_of(name)[0] for name in ("ENOENT", "NullPointerException", "RuntimeException")]
)
# After one of these, even a plain word is a name: "for schema public", "wheel for lxml".
_BEFORE_NAME = frozenset(
    terms_of("""
        class column command crate for function gem host image method module named package plugin
        relation requirement role schema symbol table user variable
    """)
)
# And before one of these: "require is not defined".
_AFTER_NAME = re.compile(r" is not (?:defined|a function|a constructor)\b")
# A path may have no slash: "cannot create regular file 'app': Text file busy".
_BEFORE_FILE, _END_OF_FILE = frozenset(terms_of("file directory")), re.compile("['’]: ")
_MARKERS = frozenset(terms_of("err error fatal uncaught"))  # each tool has its own
_BEFORE_CODE = frozenset(terms_of("code errno error http signal status"))

_PIECE = re.compile(
    r"""(?P<cr>[\w.$-]{0,40}+(?:\\r(?![a-z])|\^M))
    | (?P<url>\b[a-z]+://[^\s"'`)]+)
    | (?P<path>(?:\b[A-Z]:)?(?:[\w.@~+-]{0,80}+[/\\])++[\w.@+-]*)
    | (?P<word>[\w@$]++(?:(?:\.|::|'(?=[a-z]{1,2}\b))[\w@$]+)*+\+*)
    | (?P<mark>["'`‘’“”()]|[.;?!](?=\s|$)|:(?=\s|$))""",
    re.VERBOSE,
)
_OPENING = re.compile(
    r"""(?:E\s+|(?:FAILED|ERROR)\ \S+\ -\ |Exception\ in\ thread\ ".*?"\ |npm\ (?:error|ERR!)\s
    |[Cc]aused\ by:\s|[\d:]+\s+error\s+|CMake\ Error\ at\ .*?\):\ )*""",
    re.VERBOSE,
)
_WHOLLY_QUOTED = re.compile(r"""^(\w+: )(["'])(.* .*)\2,?$""")
# What stands before the message and says who printed it: "bash: line 1: /usr/bin/rm: ".
_ORIGIN = re.compile(r"(?:(?!\S*(?i:error|exception|fatal|\^M|\\r)\b)(?:line )?[^\s'\"‘`]+: +)*")
_NUMBER = re.compile(r"[vV]?[\d.]+[a-zA-Z]{0,2}|0x\w+|(?=.*\d)[\da-f]{7,}|(?=.*\d)[\dA-F]{12,}")
_LOOKS_LIKE_A_NAME = re.compile(r"[_.:@$\d]|[a-z][A-Z]|^E[A-Z]{4,}$")
_COUNTER = re.compile(r"_\d+(?![^\W_])")  # in a generated name such as cursor_1402_sync_1
_LABEL = re.compile(r":| \[")
_LINE_NUMBER = re.compile(r"[:(]\d")
_THROWN = re.compile(r"(?:\w+\.)*([A-Z]\w*(?:Error|Exception)|(?<=\.)[A-Z][a-z]\w+(?=$))")


class Role(Enum):
    WORDING = auto()  # a quote has most of these
    NAME = auto()  # a quote has all of these
    EXTRA = auto()  # counts if it is there: an aside, a second sentence, a file's name


class Place(Enum):
    FRONT = auto()
    SHORT_FIELD = auto()
    LONG_FIELD = auto()  # where a line may be part of a pasted log, and not what the Card is about


class Piece(NamedTuple):
    term: str
    role: Role
    weight: float
    spelling: str


class Quote(NamedTuple):
    evidence: float = 0.0  # the weight of all that the Card has of the line, in its order
    other_names: int = 0  # names of the line that the Card does not have
    place: Place = Place.FRONT


class Line:
    """An error line, as the pieces that a quote of it would have."""

    def __init__(self, text: str) -> None:
        self.text, self.is_announced = text, announces_error(text)
        text = _WHOLLY_QUOTED.sub(r"\1\3", text[_end(_OPENING, text) :])
        origin = text[: _end(_ORIGIN, text)]
        self.pieces = list(islice(_pieces(text[len(origin) :]), _MAX_PIECES))
        if all(piece.weight <= STOCK for piece in self.pieces):
            # In "bash: pg_config: command not found", the last of the origin is the subject.
            subject = [*_pieces(origin)][-1:]
            self.pieces[:0] = [piece._replace(role=Role.NAME) for piece in subject]
        self._wording = [piece for piece in self.pieces if piece.role is Role.WORDING]

    @property
    def terms(self) -> list[str]:
        """What a Card must hold most of, if it is to quote the line."""
        return [piece.term for piece in self.pieces if piece.role is not Role.EXTRA]

    def quote_in(self, text: "CardText") -> Quote:
        """An empty `Quote` if the Card does not have most of the wording, in order."""
        if not self._is_most([piece for piece in self._wording if piece.term in text.places]):
            return Quote()
        chain, place = self._longest_chain(text)
        if not chain:
            return Quote()
        found = [self.pieces[at] for at in chain]
        passed = set(self.pieces) - set(found)
        names = [piece.term for piece in passed if piece.role is Role.NAME]
        if not self._is_most([piece for piece in found if piece.role is Role.WORDING]):
            return Quote()
        named = sum(name in text.names for name in names)
        returns = (at for at in text.places.get(_RETURN, ()) if -_SLACK <= at - place <= len(chain))
        if any(returns) and all(piece.term != _RETURN for piece in found):
            names.append(_RETURN)  # the Card's line has one, and this line has not
        weights = {piece.term: piece.weight for piece in found}.values()
        plain = sum(weight for weight in weights if weight <= STOCK)
        return Quote(
            evidence=sum(weights) - max(plain - _MOST_OF_STOCK, 0) + named / 2,
            other_names=len(names) - named,
            place=text.place_of(place),
        )

    def _is_most(self, some: list[Piece]) -> bool:
        """Whether these are most of the wording, by number and by weight."""
        weight, whole = (sum(piece.weight for piece in one) for one in (some, self._wording))
        return weight >= QUOTED_SHARE * whole and len(some) >= QUOTED_SHARE * len(self._wording)

    def _longest_chain(self, text: "CardText") -> tuple[tuple[int, ...], int]:
        """The heaviest run of pieces that the Card has in order and close, and where it starts."""
        best: tuple[float, tuple[int, ...], int] = (0.0, (), 0)
        ends: dict[int, tuple[float, tuple[int, ...], int]] = {}  # the heaviest to each place
        for at, piece in enumerate(self.pieces):
            for place in reversed(text.places.get(piece.term, [])[:_MAX_PLACES]):
                before = [
                    run
                    for gap in range(1, 2 * _SLACK + 2)
                    if (run := ends.get(place - gap)) and gap <= at - run[1][-1] + _SLACK
                ]
                weight, chain, start = max(before, default=(0.0, (), place))
                run = weight + piece.weight, (*chain, at), start
                ends[place] = max(ends.get(place, run), run)
                best = run if run[0] > best[0] else best
        return best[1:]


class CardText:
    """Where each word stands in a Card's front and short fields, or in all."""

    def __init__(self, card: Card, *, whole: bool) -> None:
        self._card = card
        self.places: dict[str, list[int]] = defaultdict(list)
        self._ends: list[tuple[int, Place]] = []
        texts = [(card.front, Place.FRONT)] + [
            (text, Place.SHORT_FIELD if len(text) <= SHORT_FIELD else Place.LONG_FIELD)
            for text in card.back.values()
            if whole or len(text) <= SHORT_FIELD
        ]
        at = 0
        for text, place in texts:
            at += 10 * _SLACK
            for found in _PIECE.finditer(text, 0, _MAX_CHARACTERS):
                if term := _term_of(found.lastgroup, found[0]):
                    at += 1
                    self.places[term].append(at)
            self._ends.append((at, place))

    def place_of(self, at: int) -> Place:
        return next(place for end, place in self._ends if at <= end)

    @cached_property
    def names(self) -> set[str]:
        """What the Card names as code, outside its example: `np.int` has the name `int`."""
        texts = (text for field, text in self._card.back.items() if field != "repro")
        names = set()
        for text in self._card.front, *texts:
            for found in _PIECE.finditer(text, 0, _MAX_CHARACTERS):
                is_quoted = text[found.start() - 1 : found.start()] in ("`", "'", '"')
                if is_quoted or _LOOKS_LIKE_A_NAME.search(found[0]):
                    names.add(_term_of(found.lastgroup, found[0]))
                    names.add(_term_of("word", found[0].rpartition(".")[2]))
        return names


def _pieces(text: str) -> Iterator[Piece]:
    quoted_to, brackets, has_ended, said, last = 0, 0, False, 0, ""
    is_value = False  # several words in quotes are data, and one is a name
    for found in _PIECE.finditer(text):
        piece, at = found[0], found.start()
        in_quotes = at < quoted_to
        if found.lastgroup == "mark":
            if in_quotes:
                continue
            if piece in "\"'`‘“" and (end := _closing(text, at)):
                quoted_to, is_value = end + 1, " " in text[at:end].strip()
            brackets = max(brackets + (piece == "(") - (piece == ")"), 0)
            has_ended |= piece in ".;?!" and said >= 2 and not brackets
            continue
        term = _term_of(found.lastgroup, piece)
        if not term or (term.isdigit() and last not in _BEFORE_CODE):
            continue
        is_thrown = _THROWN.fullmatch(piece) is not None
        is_name = bool(_LOOKS_LIKE_A_NAME.search(piece)) and not is_thrown
        is_name = (is_name and term not in STOCK_WORDS) or (in_quotes and not is_value)
        weight = NAME if is_name or found.lastgroup == "cr" else _weight_of(term)
        is_place = (
            found.lastgroup in ("path", "url")
            or _LINE_NUMBER.match(text, found.end())
            or (last in _BEFORE_FILE and _END_OF_FILE.match(text, found.end()))
        )
        is_aside = has_ended or (is_value if in_quotes else brackets)
        if (
            is_place
            or is_aside
            or term in _MARKERS
            or (is_thrown and _LABEL.match(text, found.end()))
        ):
            role = Role.EXTRA
        elif (
            is_name
            or (last in _BEFORE_NAME and weight >= ORDINARY)
            or _AFTER_NAME.match(text, found.end())
        ):
            role = Role.NAME
        else:
            role = Role.WORDING
        yield Piece(term, role, weight, piece)
        said, last = said + 1, term


def _term_of(kind: str | None, text: str) -> str:
    """What stands for a piece of text. Nothing for a number, and for a path its last name."""
    return _term_of_short(kind, text[-_MAX_PIECE:])


@lru_cache(maxsize=20_000)
def _term_of_short(kind: str | None, text: str) -> str:
    if kind == "mark":
        return ""
    if kind == "cr":
        return _RETURN
    if kind in ("path", "url"):
        text = re.split(r"[/\\]", text.rstrip("/\\."))[-1]
    elif thrown := _THROWN.fullmatch(text):
        text = thrown[1]
    if text.isdigit() and 1 < len(text) < 5:
        return text
    terms = [] if _NUMBER.fullmatch(text) else terms_of(_COUNTER.sub("", text))
    return terms[0] if terms else ""


def _weight_of(term: str) -> float:
    if term in STOCK_WORDS:
        return STOCK
    known = substance(term)
    return ORDINARY if known >= 1 else _EVERYDAY if known > STOCK else FUNCTION_WORD


def _closing(text: str, at: int) -> int:
    """Where the quotation mark that opens at `at` is closed, or 0."""
    closers = {"`": "`'", "‘": "’", "“": "”"}.get(text[at], text[at])
    found = re.compile(f"[{closers}](?![a-z])").search(text, at + 2)
    return found.start() if found else 0


def _end(pattern: re.Pattern[str], text: str) -> int:
    found = pattern.match(text)
    return found.end() if found else 0
