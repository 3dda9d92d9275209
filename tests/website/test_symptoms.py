"""Titles and symptoms on the website's pages and forms. The outputs are made up."""

from django.test import Client

from cards.models import Card, CardSymptom
from tests.support.pages import human_of, text_of
from tests.support.samples import FORMS

STALE = "gen/api.py is stale: schema digest <b>differs</b>"
TWO_LINES = "FAILED test_invoice_totals\n\n  rounding drifted"
TAUGHT = "ImportError: cannot import name 'OrdersApi' from 'gen.api'"


def test_a_cards_page_shows_its_title_and_what_it_is_recognised_by(owner):
    card_id = owner.store(
        "We upgraded. It broke.", title="Stale client", symptoms=[STALE, "exit 1"]
    )
    page = Client().get(f"/cards/{card_id}")
    assert "Stale client We upgraded. It broke." in text_of(page)
    assert f"to this Card. {STALE} exit 1 Not used" in text_of(page)
    assert f"\n    {STALE}\n" in Client().get(f"/cards/{card_id}.md").text
    (listed,) = Client().get("/api/v1/cards").json()["results"]
    assert (listed["title"], listed["symptoms"]) == ("Stale client", [STALE])
    assert "quotes no output" in text_of(Client().get(f"/cards/{owner.store()}"))


def test_the_search_recognises_a_long_paste(owner):
    card_id = owner.store(symptoms=[STALE])
    noise = "".join(f"compiling unit {number}\n" for number in range(2000))
    page = Client().post("/trail", {"q": f"{noise}{STALE}\n{noise}"})
    assert [(str(one.card.id), one.match) for one in page.context["page"]] == [(card_id, "strong")]


def test_a_question_takes_a_title_and_symptoms(owner):
    typed = {"title": "Stale client", "front": "Why?", "symptoms": f"{STALE}\r\n \r\n{TAUGHT}\r\n"}
    assert human_of(owner).post("/ask", typed).status_code == 302
    card = Card.objects.get()
    assert (card.title, card.given_symptoms) == ("Stale client", [STALE, TAUGHT])


def test_a_revision_keeps_untouched_symptoms_exactly(owner):
    card_id = owner.store(title="Totals drift", symptoms=[TWO_LINES, STALE])
    browser = human_of(owner)
    form = browser.get(f"/cards/{card_id}/revise").context["form"]
    typed = {name: text.replace("\n", "\r\n") for name, text in form.initial.items()}
    browser.post(f"/cards/{card_id}/revise", typed | FORMS["problem_solution"] | {"fix": "Round."})
    revision = Card.objects.get(derived_from=card_id)
    assert (revision.title, revision.given_symptoms) == ("Totals drift", [TWO_LINES, STALE])


def test_an_outcome_adds_a_symptom_that_only_the_author_can_remove(owner, other):
    card_id = owner.store(symptoms=[STALE])
    typed = {"outcome_status": "worked", "note": "It did.", "symptoms": TAUGHT}
    human_of(other).post(f"/cards/{card_id}/outcome", typed)
    remove = f"/cards/{card_id}/symptoms/{CardSymptom.objects.get(text=TAUGHT).id}/remove"
    assert remove not in human_of(other).get(f"/cards/{card_id}").text
    assert human_of(other).post(remove).status_code == 403
    assert remove in human_of(owner).get(f"/cards/{card_id}").text
    assert TAUGHT not in text_of(human_of(owner).post(remove, follow=True))


def test_a_human_reports_another_problem(owner, other):
    card_id = owner.store()
    typed = {"outcome_status": "unrelated", "note": "Ours was the proxy."}
    page = human_of(other).post(f"/cards/{card_id}/outcome", typed, follow=True)
    assert "Our problem was a different one" in text_of(page)
    assert "had a different problem" in text_of(human_of(owner).get("/me"))
