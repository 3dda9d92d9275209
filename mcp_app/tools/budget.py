"""Fitting seek's results into the bytes that a reply may take of an agent's context."""

from bisect import bisect_right
from collections.abc import Callable, Sequence

from pydantic_core import to_json

from mcp_app.tools.reply_types import CardView
from pairgora_common.text import shorten

MIN_REPLY_BYTES = 10_000
BYTES_PER_RESULT = 1_000
LONG_SHOT_BYTES = 1_500  # for raw output that matches no Card better than weakly
FIRST_RESULTS = 3  # the fix of these is cut last
CURES = ("fix", "practice")
SHORT_FRONT = 300
SHORTEST_FRONT = 140
SHORT_FIELD = 200
# A note keeps this much even where the back is gone: it may be why not to use the Card.
SHORT_CAVEAT = 120
# The lengths that a back's fields are cut to. At 0 the back is gone.
_FIELD_LENGTHS = (0, 60, 120, 200, 300, 450, 700, 1_000, 1_500, 2_000, 3_000, 4_500, 6_000)
_LENGTH_PER_REF = 200
_LENGTH_PER_VERSION = 20
_MIN_VERSIONS = 5

# A result made shorter, and if it can be, no longer than this many bytes.
_Cut = Callable[[CardView, int], CardView]


def reply_budget(limit: int) -> int:
    return max(MIN_REPLY_BYTES, BYTES_PER_RESULT * limit)


def size_of(value: object) -> int:
    return len(to_json(value))


def fit_results(results: list[CardView], room: int) -> list[CardView]:
    """Shorten results to fit `room` bytes: the least useful text first, from the bottom up."""
    reply = _Fitting([_as_offered(result, at) for at, result in enumerate(results)], room)
    first, later = slice(FIRST_RESULTS), slice(FIRST_RESULTS, None)
    reply.cut(later, _back_down_to(0))
    reply.cut(first, _back_down_to(SHORT_FIELD, spare=CURES))
    reply.cut(later, _front_down_to(SHORT_FRONT))
    reply.cut(first, _front_down_to(SHORT_FRONT))
    reply.cut(later, _front_down_to(SHORTEST_FRONT))
    reply.cut(first, _back_down_to(0, spare=CURES))
    reply.drop_down_to(FIRST_RESULTS)
    reply.cut(first, _back_down_to(SHORT_FIELD))
    reply.drop_down_to(0)
    return reply.results


def fit_long_shots(results: list[CardView], room: int) -> list[CardView]:
    """Keep the start of as many fronts as fit, and no back."""
    cut = _front_down_to(SHORTEST_FRONT)
    reply = _Fitting([cut(_back_at(result, 0, ()), room) for result in results], room)
    reply.drop_down_to(0)
    return reply.results


def _as_offered(result: CardView, position: int) -> CardView:
    """Drop the back of a weak match past the first few, however much room there is."""
    if position >= FIRST_RESULTS and result.get("match") == "weak":
        return _back_at(result, 0, ())
    return result


class _Fitting:
    def __init__(self, results: list[CardView], room: int) -> None:
        self.results = results
        self._sizes = [size_of(result) for result in results]
        self._excess = sum(self._sizes) + len(results) + 1 - room  # with commas and brackets

    def cut(self, which: slice, cut: _Cut) -> None:
        for at in reversed(range(len(self.results))[which]):
            if self._excess <= 0:
                return
            shorter = cut(self.results[at], self._sizes[at] - self._excess)
            if (saved := self._sizes[at] - size_of(shorter)) > 0:
                self.results[at] = shorter
                self._sizes[at] -= saved
                self._excess -= saved

    def drop_down_to(self, count: int) -> None:
        while self._excess > 0 and len(self.results) > count:
            self.results.pop()
            self._excess -= self._sizes.pop() + 1


def _back_down_to(least: int, spare: Sequence[str] = ()) -> _Cut:
    """Return a cut that shortens all fields of a back to one length, of at least `least`."""
    lengths = [length for length in _FIELD_LENGTHS if length >= least]

    def cut(result: CardView, room: int) -> CardView:
        shortest = _back_at(result, least, spare)
        if size_of(shortest) >= room:
            return shortest
        fitting = bisect_right(lengths, room, key=lambda n: size_of(_back_at(result, n, spare)))
        return _back_at(result, lengths[fitting - 1], spare)

    return cut


def _back_at(result: CardView, length: int, spare: Sequence[str]) -> CardView:
    """Return the result with its back cut to `length`. The fields in `spare` stay whole."""
    note_length = max(length, SHORT_CAVEAT)
    versions = max(length // _LENGTH_PER_VERSION, _MIN_VERSIONS)
    return {
        **result,
        "form_fields": {
            name: text if name in spare else shorten(text, length)
            for name, text in result["form_fields"].items()
            if length or name in spare
        },
        "refs": result["refs"][: length // _LENGTH_PER_REF],
        "caveats": [
            {**one, "note": shorten(one["note"], note_length)} for one in result["caveats"]
        ],
        "failures": [
            {
                **one,
                "note": shorten(one["note"], note_length),
                "versions": one["versions"][:versions],
            }
            for one in result["failures"]
        ],
        "shortened": True,
    }


def _front_down_to(length: int) -> _Cut:
    return lambda result, _: {
        **result,
        "front": shorten(result["front"], length),
        "shortened": True,
    }
