"""The last stage: order the results, and drop those that are not worth their bytes."""

from cards.search.engines.entries import pair_label
from cards.search.stages.judging import Judged, Result
from cards.search.stages.parse_query import ParsedQuery
from cards.search.stages.query import STRENGTH, Query


def rank_and_limit(
    query: Query, parsed: ParsedQuery, first: str | None, judged: list[Judged]
) -> list[Result]:
    """Order and cut the results. The Cards with the label `first` go before all others."""
    found: dict[object, Result] = {}
    for one in sorted(judged, key=lambda one: _rank(one, query), reverse=True):
        for result in one.results:
            found.setdefault(result.card.id, result)
    results = _applying_first(list(found.values()))
    # In a long report the quoted error may be beside the point, so there the others stay.
    is_settled = not (parsed.is_written and parsed.has_details) and any(
        result.by_symptom and result.match == "strong" for result in results
    )

    def is_own(result: Result) -> bool:
        return first is not None and pair_label(result.card.pair_id) == first

    results = [
        result
        for result in results
        if STRENGTH[result.match] >= STRENGTH[query.min_match]
        and not (is_settled and result.match == "weak" and not is_own(result))
    ]
    return sorted(results, key=is_own, reverse=True)[: query.limit]


def _rank(one: Judged, query: Query) -> tuple[int, bool, int, float, float]:
    """Order by strength, and among strong matches put one of the seeker's own project first.

    Recognised Cards then come in the same order as for a hint, and the others by their score.
    """
    hit, strength = one.hit, max(STRENGTH[result.match] for result in one.results)
    is_local = any(
        result.match == "strong" and result.card.project in query.projects for result in one.results
    )
    return strength, is_local, hit.symptom, hit.score, one.results[0].card.created_at.timestamp()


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
