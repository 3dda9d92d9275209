"""The filters of the trail, as the query string of a page or a feed gives them."""

from dataclasses import dataclass, replace
from itertools import pairwise
from urllib.parse import quote_plus

from django.db.models import QuerySet
from django.http import HttpRequest
from django.urls import reverse

from cards.models import Card, CardType
from cards.questions import unanswered
from community.lists import news, public_cards, with_tag
from pairgora_common.projects import UNKNOWN_PROJECT, project_name
from pairgora_common.secrets.masking import mask_secrets
from pairgora_common.text import clean_text, one_line, start_and_end

MAX_WORDS_IN_ADDRESS = 2_500  # bytes; a proxy has 4 KB for all the headers of a redirect
CUT_MARK = "[…]"
SORTS = ("newest", "helpful")
_YES = ("1", "on", "true", "yes")


@dataclass(frozen=True)
class Filters:
    """What the query string asks of the trail or its feed."""

    words: str = ""
    card_type: CardType | None = None
    tag: str = ""
    verified: bool = False
    unanswered: bool = False
    project: str = ""
    sort: str = ""

    @classmethod
    def of(cls, request: HttpRequest) -> "Filters":
        asked = request.POST if request.method == "POST" else request.GET
        return cls(
            words=clean_text(asked.get("q", "")).strip(),
            card_type=next((one for one in CardType if one == asked.get("type")), None),
            tag=one_line(clean_text(asked.get("tag", ""))).casefold(),
            verified=asked.get("verified", "").lower() in _YES,
            unanswered=asked.get("unanswered", "").lower() in _YES,
            project=read_project(asked.get("project", "")),
            sort=next((one for one in SORTS if one == asked.get("sort")), ""),
        )

    def __bool__(self) -> bool:
        return bool(self.parameters)

    @property
    def parameters(self) -> dict[str, str]:
        given = {
            "q": self.words,
            "type": self.card_type or "",
            "tag": self.tag,
            "project": self.project,
            "verified": "1" if self.verified else "",
            "unanswered": "1" if self.unanswered else "",
            "sort": self.sort,
        }
        return {name: value for name, value in given.items() if value}

    @property
    def url(self) -> str:
        return reverse("trail", query=self.parameters)

    def for_links(self) -> "Filters":
        """The same filters, with secrets masked and a long paste cut to fit in an address."""
        words, room = self.words, MAX_WORDS_IN_ADDRESS
        while len(quote_plus(words)) > MAX_WORDS_IN_ADDRESS:
            kept = start_and_end(mask_secrets(start_and_end(self.words, 4 * room)), room)
            words = _with_cuts_marked(kept, self.words)
            room = room * 3 // 4
        return replace(self, words=mask_secrets(words))

    def newest_cards(self) -> QuerySet[Card]:
        wanted = {"card_type": self.card_type, "verified": self.verified, "project": self.project}
        cards = public_cards() if self else news()
        cards = cards.filter(**{name: value for name, value in wanted.items() if value})
        cards = unanswered(None, cards) if self.unanswered else cards
        return with_tag(cards, self.tag) if self.tag else cards


def read_project(remote: str) -> str:
    """Return the project that an address names. Text that is no remote matches no Card."""
    try:
        return project_name(remote) if remote.strip() else ""
    except ValueError:
        return UNKNOWN_PROJECT


def _with_cuts_marked(excerpt: str, whole: str) -> str:
    """Mark where lines were left out, so that nobody takes the excerpt for the original."""
    lines = excerpt.split("\n")
    joined = lines[:1]
    for above, line in pairwise(lines):
        joined += [line] if f"{above}\n{line}" in whole else [CUT_MARK, line]
    return "\n".join(joined)
