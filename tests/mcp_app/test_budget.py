"""A seek's reply fits its budget, and gives up the least useful text first."""

from cards.models import Card
from mcp_app.tools.budget import fit_results
from mcp_app.tools.replies import card_views
from pairgora_common.text import compact_json
from tests.support.samples import FORMS

FORM = FORMS["problem_solution"]


def results_for(owner, count, front="Redis timeout {}.", limit=10, **changes):
    for number in range(count):
        owner.store(front.format(number), **changes)
    reply = owner.call("seek", envelope="redis timeout", limit=limit)
    assert len(compact_json(reply).encode()) <= max(10_000, 1_000 * limit)
    return reply["results"]


def test_small_cards_come_whole(owner):
    results = results_for(owner, 10)
    assert [result["form_fields"] for result in results] == [FORM] * 10
    assert not any("shortened" in result for result in results)


def test_backs_are_cut_from_the_bottom_up(owner):
    results = results_for(owner, 10, form_fields=FORM | {"problem": "word " * 200})
    cut = [result.get("shortened", False) for result in results]
    assert (len(cut), cut[0], cut[-1], cut) == (10, False, True, sorted(cut))
    assert all(result["front"].endswith(".") for result in results)


def test_a_short_fix_outlasts_long_fields_and_the_id_gives_the_rest(owner):
    form = FORM | {"problem": "p" * 8000, "repro": "r" * 8000}
    (result,) = results_for(owner, 1, form_fields=form)
    assert (result["shortened"], result["form_fields"]["fix"]) == (True, FORM["fix"])
    assert owner.read(result["card_id"])["form_fields"] == form


def test_fronts_are_cut_before_any_result_is_dropped(owner):
    results = results_for(owner, 10, "Redis timeout {}. " + "word " * 700)
    assert len(results) == 10
    assert len(results[-1]["front"]) <= 300


def test_the_first_three_fixes_outlast_everything_else(owner):
    form = FORM | {"problem": "word " * 1000, "fix": "step " * 400 + "Done."}
    results = results_for(owner, 10, "Redis timeout {}. " + "word " * 700, form_fields=form)
    assert [result["form_fields"]["fix"] for result in results[:3]] == [form["fix"]] * 3


def test_of_three_fixes_that_cannot_all_fit_the_first_stays_whole(owner):
    form = FORMS["method"] | {"practice": "step " * 1200 + "Done."}
    first, *others = results_for(owner, 5, card_type="method", form_fields=form)
    assert first["form_fields"]["practice"] == form["practice"]
    assert [other["form_fields"]["practice"][-1] for other in others] == ["…", "…"]


def test_weak_results_past_the_first_three_have_no_back(owner):
    views = card_views([Card.objects.get(id=owner.store())]) * 5
    matches = ["weak", "weak", "weak", "related", "weak"]
    fitted = fit_results([v | {"match": m} for v, m in zip(views, matches, strict=True)], 10_000)
    assert [result["form_fields"] for result in fitted] == [FORM] * 4 + [{}]
    assert (fitted[-1]["refs"], fitted[-1]["shortened"]) == ([], True)
