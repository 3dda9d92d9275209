"""Looking up a failure without sending any of its text.

1. The table on this machine says which symptoms the output may hold.
2. The site is sent their ids. It returns their text, and what is new in the table.
3. The output is compared with that text, here.
4. If it holds any, the site is sent their ids, and chooses the Card.

Only step 4 adds anything of this machine's: the printed version of a package that a matching Card
names, and the project's name if a matching Card belongs to that project.
"""

import time
from binascii import a2b_base64
from collections.abc import Iterator, Sequence

from pairgora_client.hook.site import Site
from pairgora_client.hook.table import Table
from pairgora_common.phrase_table import MAX_SUSPECTS, MAX_VERSIONS
from pairgora_common.symptoms import Output, Symptom

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Json = dict[str, Any]

_PART = 50_000  # characters of a long output that are read at a time
_OVERLAP = 5_000  # so that no symptom is cut in two
_NEIGHBOURS = 3  # lines that are kept on each side of one that is no repeat
_RESERVE = 0.6  # seconds that reading a long output leaves for asking the site
_WITHOUT_DIGITS = bytes.maketrans(b"123456789", b"000000000")


class Lookup:
    """Asks the site until `deadline`, a monotonic time. `projects` say where the command ran.

    Its methods raise `OSError` if the table cannot be written.
    """

    def __init__(self, site: Site, deadline: float, projects: "Sequence[str]" = ()) -> None:
        self.site, self._deadline, self._projects = site, deadline, projects
        self.table = Table(site.url, site.token)

    def hint_for(self, text: str, *, hinted: "list[str]") -> "Json | None":
        """Return the site's reply, whose `card` may be None, or None if the site gave none."""
        if self.site.paused_for():
            return None
        parts = self._read(text)
        suspects = self._fetch_suspects(parts)
        if suspects is None:
            return None
        held = _held_by(parts, suspects)
        if not held:
            return {"card": None}
        asked = {
            "symptoms": [symptom["id"] for symptom in held],
            "versions": _versions(parts, held),
            "projects": [
                one for one in self._projects if any(one in each["projects"] for each in held)
            ],
            "hinted": hinted,
        }
        return self.site.ask("hint", asked, self._deadline)

    def symptoms_in(self, text: str) -> "list[str]":
        """Return the text of the symptoms that the output holds, the best first."""
        parts = self._read(text)
        held = _held_by(parts, self._fetch_suspects(parts) or [])
        return list(dict.fromkeys(symptom["text"] for symptom in held))

    def refresh(self) -> bool:
        """Bring the table up to date, and say whether the site answered."""
        return self._fetch_suspects([]) is not None

    def _read(self, text: str) -> "list[Output]":
        """Return the parts of an output, as many as there is time to hash."""
        parts = []
        for part in _parts_of(text):
            parts.append(Output(part))
            if parts[-1].phrases and time.monotonic() > self._deadline - _RESERVE:
                break
        return parts

    def _fetch_suspects(self, parts: "list[Output]") -> "list[Json] | None":
        """Update the table, and return the symptoms that it says these parts may hold.

        A large table comes in pages. What is not fetched in time is left for the next run.
        """
        self.table.check_writable()
        phrases = set().union(*(part.phrases for part in parts))
        wanted = self._suspects(phrases)
        try:
            while True:
                started = time.monotonic()
                asked = {"cursor": self.table.cursor, "symptoms": wanted}
                reply = self.site.ask("hint/table", asked, self._deadline)
                if reply is None:
                    return None
                added, removed = a2b_base64(reply["added"]), a2b_base64(reply["removed"])
                self.table.update(
                    reply["cursor"], restart=reply["restart"], removed=removed, added=added
                )
                now = self._suspects(phrases) if added else wanted
                # A page that the deadline cut off would count as the site's failure.
                has_time = self._deadline - time.monotonic() > 3 * (time.monotonic() - started)
                asks_again = has_time if reply["more"] else not set(now) <= set(wanted)
                if not asks_again:
                    return list(reply["symptoms"])
                wanted = now
        finally:
            self.table.save()

    def _suspects(self, phrases: "set[int]") -> "list[int]":
        return sorted(set(self.table.suspects(phrases, self._projects)))[-MAX_SUSPECTS:]


def _parts_of(text: str) -> "Iterator[str]":
    """Cut a long output into parts that overlap, from both of its ends towards the middle."""
    if len(text) > 4 * _PART:
        text = _without_repeats(text)
    starts = list(range(0, max(len(text) - _OVERLAP, 1), _PART - _OVERLAP))
    while starts:
        start = starts.pop()
        starts.reverse()
        end = text.find("\n", start + _PART, start + _PART + _OVERLAP)
        yield text[start : max(end, start + _PART)]


def _without_repeats(text: str) -> str:
    """Drop the stretches of a log in which each line repeats an earlier one but for its digits."""
    data = text.encode(errors="replace").replace(b"\r", b"\n")
    lines, shapes = data.split(b"\n"), data.translate(_WITHOUT_DIGITS).split(b"\n")
    first_places = dict(zip(reversed(shapes), reversed(range(len(shapes)))))  # noqa: B905
    around = range(-_NEIGHBOURS, _NEIGHBOURS + 1)
    if len(first_places) * len(around) > len(lines):
        return text
    kept = sorted({at + step for at in first_places.values() for step in around})
    return b"\n".join(lines[at] for at in kept if 0 <= at < len(lines)).decode()


def _held_by(parts: "list[Output]", suspects: "list[Json]") -> "list[Json]":
    """Return the suspects that the output really holds, the best first."""
    fits = {}
    for text in {suspect["text"] for suspect in suspects}:
        symptom = Symptom(text)
        likely = (part for part in parts if part.phrases.issuperset(symptom.fingerprint))
        if part := next((part for part in likely if part.holds(symptom)), None):
            fits[text] = part.fit(symptom)
    held = [suspect for suspect in suspects if suspect["text"] in fits]
    return sorted(held, key=lambda suspect: fits[suspect["text"]], reverse=True)


def _versions(parts: "list[Output]", held: "list[Json]") -> "list[str]":
    packages = list(dict.fromkeys(name for symptom in held for name in symptom["packages"]))
    printed = (version for part in parts for version in part.versions_of(packages))
    return list(dict.fromkeys(printed))[:MAX_VERSIONS]
