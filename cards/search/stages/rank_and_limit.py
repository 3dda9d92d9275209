"""The last stage: the order of the results, and which of them are worth their bytes."""

from cards.search.engines.entries import pair_label
from cards.search.stages.judging import Judged, Result
from cards.search.stages.query import STRENGTH, Query


def cut(query: Query, first: str | None, judged: list[Judged]) -> list[Result]:
    """`first` is the label of the pair whose Cards lead."""
    found: dict[object, Result] = {}
    for one in sorted(judged, key=lambda one: _rank(one, query), reverse=True):
        for result in one.results:
            found.setdefault(result.card.id, result)
    results = _applying_first(list(found.values()))
    has_strong = any(result.match == "strong" for result in results)

    def is_own(result: Result) -> bool:
        return pair_label(result.card.pair_id) == first

    results = [
        result
        for result in results
        if STRENGTH[result.match] >= STRENGTH[query.min_match]
        and not (has_strong and result.match == "weak" and not is_own(result))
    ]
    return sorted(results, key=is_own, reverse=True)[: query.limit]


def _rank(one: Judged, query: Query) -> tuple[int, bool, float, float]:
    """Order by strength. Among strong matches, one from the seeker's own project leads."""
    strength = max(STRENGTH[result.match] for result in one.results)
    is_local = any(
        result.match == "strong" and result.card.project in query.projects for result in one.results
    )
    return strength, is_local, one.score, one.results[0].card.created_at.timestamp()


def _applying_first(results: list[Result]) -> list[Result]:
    """Move a Card that does not apply below all that do, and all others of its strength."""

    def outranks(one: Result, other: Result) -> bool:
        return one.applies == "yes" or (one.applies == "unknown" and one.match == other.match)

    def place(at: int) -> tuple[int, int]:
        if results[at].applies != "no":
            return at, -1
        above = (n for n in range(at, len(results)) if outranks(results[n], results[at]))
        return max(above, default=at), at

    return [results[at] for at in sorted(range(len(results)), key=place)]
