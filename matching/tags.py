"""Safe tags: the few words of a need that a stranger sees."""

import re
import unicodedata
from functools import cache

from matching.models import Need
from matching.policy import MAX_TAG_LENGTH, MAX_TAGS, MIN_TAGS
from matching.vocabulary import GENERAL_TAGS, VOCABULARY
from pairgora_common.errors import invalid
from pairgora_common.text import one_line

_LINK = re.compile(
    r"@\w|://|\bwww\.|\w\.[a-z]{2,6}/\w|\w\.(?:com|net|org|io|co|me|ai|app|dev|info|xyz|uk|de)\b"
)
_PRODUCT_NAMES = re.compile(r"\b(?:(?:asp|vb|ado)\.net|socket\.io)\b")
_PHONE = re.compile(r"\d(?:[ ().-]{0,2}\d){6,}")
_NO_PHONE = re.compile(
    r"\b(?:19|20)\d\d(?:-\d\d-\d\d| ?- ?(?:19|20)\d\d)\b"  # a date, or a span of years
    r"|\b\d\d?\.\d\d?\.20\d\d\b"
    r"|\b[1-9]\d*00 ?- ?[1-9]\d*00\b|\b[1-9]\d{0,2}[ .]?\d{3}[ .]?000\b"  # round sums
)
_INTRODUCED = re.compile(r"(?i:\bmy name is|\bmy name's|\bcall me) ([A-Z]\w+(?: [A-Z]\w+)?)")


def holds_contact_detail(text: str) -> bool:
    """Whether the text plainly shows an e-mail address, a handle, a link or a phone number."""
    plain = unicodedata.normalize("NFKC", text).casefold()
    return bool(
        _LINK.search(_PRODUCT_NAMES.sub("", plain)) or _PHONE.search(_NO_PHONE.sub("x", plain))
    )


def read_tags(given: list[str]) -> list[str]:
    """Parse distinct lower-case tags, also from a string with commas, or raise `ValueError`."""
    parts = given[0].split(",") if len(given) == 1 else given
    tags = [tag for tag in dict.fromkeys(one_line(part).lower() for part in parts) if tag]
    if not MIN_TAGS <= len(tags) <= MAX_TAGS:
        raise ValueError(f"must be {MIN_TAGS} to {MAX_TAGS} different tags")
    if any(len(tag) > MAX_TAG_LENGTH for tag in tags):
        raise ValueError(f"has a tag over the limit of {MAX_TAG_LENGTH} characters; shorten it")
    if any(holds_contact_detail(tag) for tag in tags):
        raise ValueError("are shown to strangers; take out any address, link or number")
    return tags


def set_tags(need: Need, given: list[str] | None) -> None:
    """Give the need the agent's tags, else keep its earlier choice, else draw from the text."""
    if given is not None:
        _refuse_own_name(need, given)
        need.safe_tags, need.safe_tags_source = given, Need.TagSource.AGENT
    elif need.safe_tags_source != Need.TagSource.AGENT:
        found = _suggested_by(f"{need.i_seek}\n{need.i_offer}")[:MAX_TAGS]
        missing = max(0, MIN_TAGS - len(found))
        need.safe_tags = [*found, *GENERAL_TAGS[:missing]]
        need.safe_tags_source = Need.TagSource.GENERAL if missing else Need.TagSource.VOCABULARY


def _refuse_own_name(need: Need, tags: list[str]) -> None:
    """Refuse a tag that is the owner's name, as the need's address or text gives it."""
    local = need.email.partition("@")[0].partition("+")[0]
    introduced = _INTRODUCED.findall(f"{need.i_seek}\n{need.i_offer}")
    spellings = [_words(name) for name in (local, *introduced)]
    names = {word for words in spellings for word in (*words, "".join(words)) if len(word) > 2}
    for tag in tags:
        words = _words(tag)
        if words and (set(words) <= names or "".join(words) in names) and not _suggested_by(tag):
            message = "`safe_tags` are shown to strangers; take out the name of the contact."
            raise invalid("safe_tags", message)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.lower())


def _suggested_by(text: str) -> list[str]:
    plain = one_line(text).lower()
    return [tag for tag, pattern in _patterns().items() if pattern.search(plain)]


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    def pattern_of(word: str) -> str:
        return re.escape(word[:-1]) if word.endswith("*") else re.escape(word) + r"s?\b"

    return {
        tag: re.compile(rf"\b(?:{'|'.join(map(pattern_of, words.split(', ')))})")
        for tag, words in VOCABULARY.items()
    }
