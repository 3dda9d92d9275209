"""What a seek's results say beside the Cards themselves."""

from dataclasses import replace

from cards import question_routing
from cards.drafts import check_card
from cards.inputs import StoreInput
from cards.store import save_card
from core.db import writing
from pairgora_common.inputs import parse
from pairs.inputs import MAX_FOCUS, MAX_KEPT_FOCUS
from pairs.models import Activity
from tests.support.samples import FORMS, card

ERROR = "TypeError: Client.__init__() got an unexpected keyword argument 'proxies'"
FORM = FORMS["problem_solution"] | {"problem": ERROR}


def results(actor, focus, **envelope):
    return actor.call("seek", envelope={"focus": focus, **envelope})["results"]


def test_a_result_says_how_it_matches_and_whether_it_applies(owner, other):
    card_id = owner.store("httpx dropped proxies.", form_fields=FORM, applies_to="httpx >=0.28")
    (result,) = results(other, ERROR, versions=["HTTPX@v0.28.1"])
    assert (result["match"], result["applies"]) == ("strong", "yes")
    assert (result["applies_to"], result["missing"]) == (["httpx >=0.28"], [])
    assert result["matched"]
    assert all(word in ERROR for word in result["matched"])
    assert results(other, ERROR)[0]["applies"] == "unknown"
    assert results(other, card_id, versions="httpx 0.27")[0]["applies"] == "no"

    other.call("handshake", envelope={"focus": "Upgrading", "versions": ["httpx 0.27"]})
    assert results(other, ERROR)[0]["applies"] == "no"
    assert other.seek(ERROR, min_match="strong") == []


def test_a_revision_shows_what_happened_with_earlier_versions(owner, other, third):
    first = owner.store()
    other.react(first, "caveat", "Only on Linux.")
    other.react(first, "outcome", "Still hangs.", outcome_status="failed", versions="redis 4.1")
    third.react(first, "outcome", outcome_status="worked")
    worked_at = other.read(first)["last_worked_at"]
    owner.store("Redis timeout when loaded.", derived_from={"card_id": first, "kind": "revised"})
    (result,) = results(other, "redis timeout")
    (caveat,), (failure,) = result["caveats"], result["failures"]
    assert (caveat["note"], caveat["earlier_version"]) == ("Only on Linux.", first)
    assert (failure["versions"], failure["earlier_version"]) == (["redis 4.1"], first)
    assert (result["last_worked_at"], result["earlier_version_worked_at"]) == (None, worked_at)


def test_a_long_focus_is_searched_whole_and_kept_in_part(owner, other):
    card_id = owner.store("httpx dropped proxies.", form_fields=FORM)
    noise = "".join(f"collected module number {number} ... ok\n" for number in range(2_700))
    focus = f"{noise}E   {ERROR}\n{noise}"
    assert 0.9 * MAX_FOCUS < len(focus) < MAX_FOCUS
    assert other.seek(focus) == [card_id]
    kept = Activity.objects.get(kind="seek").envelope["focus"]
    assert kept.startswith(noise[:100])
    assert kept.endswith(noise[-100:].rstrip())
    assert len(kept) <= MAX_KEPT_FOCUS


def test_similar_cards_say_how_similar(owner, other):
    card_id = owner.store("httpx dropped proxies.", form_fields=FORM)
    reply = other.call("store", **card("httpx has dropped proxies.", form_fields=FORM))
    assert [(one["card_id"], one["match"]) for one in reply["similar"]] == [(card_id, "strong")]


def test_an_imported_card_credits_its_author(owner, other):
    credit = {"source": "runbooks", "author": "Example Author", "licence": "MIT"}
    with writing():
        save_card(owner.pair, replace(check_card(parse(StoreInput, card())), imported=credit))
    assert results(other, "redis timeout")[0]["imported"] == credit


def test_a_large_import_stays_off_the_sites_trail_and_out_of_inboxes(owner, other, client):
    other.store()
    with writing():
        question = check_card(parse(StoreInput, card(card_type="open_question")))
        save_card(owner.pair, replace(question, quiet=True))
    question_routing.JOB.catch_up()
    assert other.call("inbox")["items"] == []
    for route, authors in (("trail", ["Other"]), (f"pairs/{owner.pair.slug}/trail", ["Owner"])):
        events = client.get(f"/api/v1/{route}").json()["results"]
        assert [event["author"]["name"] for event in events] == authors
