"""How much a term says about a text's subject, known before any Card is.

A young site has too few Cards to tell "the" from "deadlock" by counting.
"""

import re
from functools import lru_cache

from stopwordsiso import stopwords

from cards.search.text.terms import is_unspaced, terms_of

FUNCTION_WORD = 0.1
EVERYDAY_WORD = 0.4
SPECIFIC = 1.6  # a code such as TS2345, or a long name
SPECIFIC_LETTERS = 10
FRAGMENT = 0.25  # one character, or a small number
# With this many Cards, counts say as much about a term as `substance` does.
HALF_MATURE_CARDS = 300

# English has lists of its own: the maintained ones hold index, null, test and web as well.
_FUNCTION_WORDS = """
    a about after again all also am an and any anyone anything are aren't as at be because been
    before being both but by can can't cannot could couldn't did didn't do does doesn't doing don't
    during each either else even ever every for from had has hasn't have haven't having he hello her
    here hi him his how however i i'm i've if in into is isn't it its just let may me might more
    most much must my myself no nor not of off on once only onto or other our out over own per
    please quite rather really same shall she should shouldn't since so some someone something still
    such than thanks that the their them then there these they this those though through thus to too
    under until up upon us very via was wasn't we were what when where whether which while who whom
    whose why will with within without won't would wouldn't yet you your
"""
_EVERYDAY_WORDS = """
    able above across actually add advice against ago almost along already always another answer
    around ask away back bad become begin behind below best better between big bit bring buy care
    case cause change cheap choose clean come common correct couple cut day different difficult done
    down early easy end enough explain far fast feel few find fine first fix follow four free full
    get give go going gone good got great half hand happen hard help high hold home hour idea
    important instead issue keep kind know large last late later learn least leave left less life
    like likely little long look lot low made make many matter mean minute month morning move near
    need never new next nice night normal now often old one open order part people person pick place
    plan point possible prevent problem proper put question quick ready real reason recommend right
    safe said say second see seem several short show side simple small soon start stay step stop
    sure take talk tell ten thing think three time tip today together told took top tried try turn
    twice two understand use usual want way week well went whole work worth wrong year yesterday
"""
_WEIGHTS = dict.fromkeys(terms_of(_EVERYDAY_WORDS), EVERYDAY_WORD) | dict.fromkeys(
    terms_of(_FUNCTION_WORDS), FUNCTION_WORD
)
# A run without spaces is cut into pairs of letters, so only such words are terms. `forms` knows
# the everyday words of the other languages.
_WEIGHTS |= {
    word: FUNCTION_WORD
    for word in (
        *stopwords(["zh", "ja", "ko", "th"]),
        "습니",
        "니다",
        "나요",
        "어떻",
        "떻게",
        "하는",
    )
    if len(word) == 2 and is_unspaced(word)
}
ENGLISH_GRAMMAR = frozenset(_FUNCTION_WORDS.split())
_GRAMMAR_ONLY = re.compile("[\u3041-\u3096]+")  # hiragana
_SMALL_NUMBER = re.compile(r"\d\d")


def maturity(cards: int) -> float:
    """Return, from 0 to 1, how far a site of this size can trust its own counts of terms."""
    return cards / (cards + HALF_MATURE_CARDS)


@lru_cache(maxsize=30_000)
def substance(term: str) -> float:
    """Return how specific a term is: 1 or more if it can name a subject, less if it is common."""
    if known := _WEIGHTS.get(term):
        return known
    if is_unspaced(term) and _GRAMMAR_ONLY.fullmatch(term):
        return FUNCTION_WORD
    if len(term) == 1 or _SMALL_NUMBER.fullmatch(term):
        return FRAGMENT
    is_code = len(term) >= 4 and term.isalnum() and not term.isalpha() and not term.isdigit()
    return SPECIFIC if is_code or len(term) >= SPECIFIC_LETTERS else 1.0
