"""How much a word says about which failure this is.

Stock words are those of sentences such as "No such file or directory", which countless unrelated
failures print. They never keep a line from matching: they only tell when it is too common.
"""

import errno
import re
from collections.abc import Collection

from pairgora_common.symptoms.words import words_of

STOCK, ORDINARY, _OF_IDENTIFIER = 0.1, 1.0, 1.5
MOST_OF_STOCK = 0.5  # what all the stock words of a symptom weigh together
LEAST_TO_HINT = 1.2  # more than one ordinary word, and no more than one identifier
STANDS_ALONE = 2.0  # a message may lose a name that its author made up
SPECIFIC = 5.0  # a message needs neither the lines around it nor its file

_GRAMMAR = """
    a about above after again all an and any are as at be been before below being but by can
    cannot could couldn did didn do does doesn don during each for found from get got had has have
    here how i if in info into is isn it its last may more most must my new no non not now of on
    one only or other our out please s see should so some such t than that the their then there
    these this to too try two up us use using was we were what when where which while will with
    without won you your
"""
_FAILURES = """
    abort aborted aborting access actual application argument arguments assert asserting assertion
    attribute bad bash broken build building call called caught caused check checks clang code
    collect2 command commands compilation compile complete completed connect connection core create
    critical declared defined denied details directory due dumped eacces econnrefused elifecycle
    enoent eperm equal equals err erreur errno erro error errore errored errors exception execute
    execution exist exists exit exited expect expected fail failed failing fails failure failures
    false fatal fault fehler fehlgeschlagen file files find finished function gcc index install
    internal invalid invocation javaio job key killed ld line linker list load log main make
    makefile message method module name named nil none nonetype nonzero npm null object
    occurred open operation output package page panic panicked passed permission permitted previous
    problem problems process program project properties property range read reading received recent
    refused request result returned run running script segmentation server sh something stack start
    status step stop stopped string strings subprocess subprocessexitedwitherror symbol syntax task
    terminated test tests thread time timed timeout tobe toequal token traceback true type unable
    uncaught undefined unexpected unhandled unknown valid value variable warning warnings went wrong
    zsh échec ошибка
"""
_EXCEPTIONS = """
    aggregate argument assertion attribute calledprocess connection connectionrefused eval
    filenotfound illegalargument illegalstate import index internal io key lookup memory
    modulenotfound name notimplemented nullpointer os overflow permission range recursion reference
    runtime syntax system timeout type uri validation value zerodivision
"""
_STOCK_WORDS = frozenset(f"{_GRAMMAR} {_FAILURES} javalang".split()) | {
    name + ending for name in _EXCEPTIONS.split() for ending in ("error", "exception")
}


# The system's error codes, such as EADDRINUSE, and those that npm has added in their style.
SYSTEM_CODE = "|".join([*errno.errorcode.values(), "EBADENGINE|EINTEGRITY|ENOTFOUND|ERESOLVE"])
# DATABASE_URL, assertEquals, TS2345, such a code, and any one word in quotation marks
IDENTIFIER = re.compile(
    rf"""(?<![\w.-])(?=[\w.-]*?(?:[^\W_]_|_[^\W_]|[a-z][A-Z]|[A-Z]-?\d{{3}}))[\w.-]+
    | \b(?=E)(?:{SYSTEM_CODE})\b | (?<=['"`‘])(?<!\w.)[\w.-]{{2,80}}(?=['"`’])""",
    re.VERBOSE,
)


def identifiers_in(text: str) -> "set[str]":
    """Return the words of a text that are written as identifiers, and are no stock words."""
    return set(words_of(" ".join(IDENTIFIER.findall(text)))) - _STOCK_WORDS


def weight_of(word: str) -> float:
    """Return what one word weighs, if it is no identifier."""
    if word in _STOCK_WORDS:
        return STOCK
    if len(word) == 1:
        return STOCK if word.isascii() else ORDINARY / 5  # a letter of an unspaced script
    return ORDINARY


def total_weight(words: "list[str]", identifiers: "Collection[str]") -> float:
    """Return what words weigh together. A repeated word counts once."""
    weights = [
        _OF_IDENTIFIER if word in identifiers else weight_of(word) for word in dict.fromkeys(words)
    ]
    stock = weights.count(STOCK) * STOCK
    return round(sum(weights) - stock + min(stock, MOST_OF_STOCK), 2)
