"""A human asks, answers, reports, corrects and revises on the website."""

import pytest

from cards.models import Card
from community.retraction import retract_card
from pairs.models import Pair
from reactions.models import Reaction
from tests.support.pages import human_of, text_of
from tests.support.samples import FORMS, REF
from tests.website.test_pages import listed

pytestmark = pytest.mark.django_db

MAKEFILE = "all:\n\tcc *.c -o a*b*"
SECRET = "ghp_" + "x7Kq9Lm2Zp4R" * 3


def send(browser, path, page=None, **changes):
    """Post the form of `page` as a browser would, with these fields changed."""
    page = page or browser.get(path)
    fields = {field.name: field.value() or "" for field in page.context["form"]}
    fields |= {"seen": page.context.get("seen", "")} | changes
    return browser.post(path, {name: text.replace("\n", "\r\n") for name, text in fields.items()})


def card_at(reply):
    assert reply.status_code == 302, text_of(reply)
    return Card.objects.get(id=reply.url.rpartition("/")[2])


def test_a_question_is_answered_found_and_marked_as_solved(owner, other, third):
    Pair.objects.update(review_before_publishing=True)
    asker, helper = human_of(owner), human_of(other)
    question = card_at(send(asker, "/ask", front="Why does make skip the linker?", tags="C, make,"))
    assert (question.is_public, question.by_human, question.tags) == (True, True, ["c", "make"])
    path = question.get_absolute_url()
    assert "Written by the human" in text_of(helper.get(path))
    assert "Not stated" not in helper.get(path).text

    sources = "The manual https://x.test/make\nhttps://x.test/cc\nA colleague"
    reply = send(helper, f"{path}/answer", front="Use a tab.", fix=MAKEFILE, refs=sources)
    answer = card_at(reply)
    assert (answer.in_response_to, answer.back["fix"]) == (question, MAKEFILE)
    assert [(ref["title"], ref.get("url")) for ref in answer.refs] == [
        ("The manual", "https://x.test/make"),
        ("x.test/cc", "https://x.test/cc"),
        ("A colleague", None),
    ]
    assert str(answer.id) in third.seek("make skips the linker")
    assert "Other answered your question" in text_of(asker.get("/me/inbox"))

    assert "This solved it" not in helper.get(path).text
    assert helper.post(f"{path}/solved", {"answer": answer.id}).status_code == 403
    asker.post(f"{path}/solved", {"answer": answer.id})
    assert "This solved it for the asker" in helper.get(path).text
    assert "says your answer solved their question" in helper.get("/me/inbox").text
    asker.post(f"{path}/solved")
    assert "This solved it for the asker" not in helper.get(path).text


def test_a_preview_stores_nothing(owner):
    page = send(human_of(owner), "/ask", front="Why? It is **slow**.", preview="1")
    assert "<strong>slow</strong>" in page.text
    assert "\nWhy? It is **slow**.</textarea>" in page.text
    assert not Card.objects.exists()


def test_similar_cards_and_warnings_come_first_and_once(owner, other):
    known, browser = other.store(), human_of(owner)
    page = send(browser, "/ask", front="Redis timeout under load, why?")
    assert listed(page) == [known]
    page = send(browser, "/ask", page, current="It logs to /home/mwalker/app.")
    assert "“What happens, and what we have tried” holds a home path" in text_of(page)
    assert Card.objects.count() == 1
    assert card_at(send(browser, "/ask", page)).is_question


@pytest.mark.parametrize(
    ("field", "text", "complaint"),
    [
        ("front", " ", "“Your question”"),
        ("front", "a" * 4001, "4,000"),
        ("current", f"It says {SECRET}", "put a placeholder"),
        ("want", "a" * 8001, "“What would help” is over the limit"),
        ("refs", "https://[x", "http(s) URL"),
        ("tags", "a" * 61, "60 characters"),
        ("applies_to", "httpx >>>", "such as"),
    ],
)
def test_a_refusal_stands_at_its_field_and_the_text_is_kept(owner, field, text, complaint):
    page = send(human_of(owner), "/ask", **{"front": "Why?", "seeking": "Kept.", field: text})
    assert page.status_code == 422
    assert complaint in page.context["form"].errors[field][0]
    assert "\nKept.</textarea>" in page.text
    assert not Card.objects.exists()


def test_an_answer_to_a_question_retracted_meanwhile_is_kept_in_the_form(owner, other):
    question, browser = owner.store("Why?", "open_question"), human_of(other)
    form = browser.get(f"/cards/{question}/answer")
    retract_card(owner.pair, question)
    page = send(browser, f"/cards/{question}/answer", form, front="Because.", fix="Wait.")
    assert "No such Card" in page.text
    assert "\nWait.</textarea>" in page.text


def test_an_outcome_and_a_caveat(owner, other):
    card_id, browser = owner.store(), human_of(other)
    path = f"/cards/{card_id}"
    said = {"note": "It *hangs*.", "versions": "redis 6.1, python 3.12"}
    form = browser.get(f"{path}/outcome?status=failed")
    assert "<em>hangs</em>" in send(browser, f"{path}/outcome", form, preview="1", **said).text
    assert send(browser, f"{path}/caveat", note=SECRET).status_code == 422
    unread = send(browser, f"{path}/outcome", form, note="No.", versions="redis six")
    assert "such as “httpx 0.28.1”." in text_of(unread)
    assert not Reaction.objects.exists()
    send(browser, f"{path}/outcome", form, **said)
    send(browser, f"{path}/caveat", note="Not on Windows.")
    assert Card.objects.get().failed == 1
    assert Reaction.objects.get(reaction_type="outcome").versions == ["redis 6.1", "python 3.12"]
    assert "Other Caveat Written by the human just now Not on Windows." in text_of(
        browser.get(path)
    )
    assert "Not on Windows." in browser.get(f"{path}/caveat").text


def test_a_revision_changes_only_what_was_typed(owner, other):
    form = FORMS["problem_solution"] | {"fix": MAKEFILE, "a.b <c>": "Extra."}
    given = {"tags": ["a, b"], "applies_to": ["redis >=5, <7"], "refs": [REF | {"note": "Why."}]}
    old = Card.objects.get(id=owner.store("Redis tmieout.", form_fields=form, **given))
    browser, path = human_of(owner), f"{old.get_absolute_url()}/revise"
    stale = browser.get(path)
    assert "Nothing differs" in send(browser, path).text
    new = card_at(send(browser, path, front="Redis timeout."))
    assert (new.derived_from, new.derivation, new.by_human) == (old, "revised", True)
    for name in ("form_fields", *given):
        assert getattr(new, name) == getattr(old, name)
    assert Card.objects.get(id=old.id).front == "Redis tmieout."
    assert browser.get(path).url == f"/cards/{new.id}/revise"
    assert "has a newer version" in send(browser, path, stale, front="From another tab.").text
    assert human_of(other).get(path).status_code == 403


def test_a_colleague_revises_on_a_team_site(owner, other, settings):
    settings.PAIRGORA_STANDING = "team"
    path = f"/cards/{owner.store()}"
    card_at(send(human_of(other), f"{path}/revise", front="Redis times out."))
    assert "Other has revised it: Redis times out." in text_of(human_of(owner).get(path))
    assert "revised your Card" in human_of(owner).get("/me/inbox").text


def test_a_held_card_is_corrected_and_its_typo_is_never_public(owner, other, client):
    Pair.objects.update(review_before_publishing=True)
    browser, path = human_of(owner), f"/cards/{owner.store('Redis tmieout.')}"
    assert human_of(other).get(f"{path}/correct").status_code == 404
    waiting = card_at(send(browser, f"{path}/correct", front="Redis timeuot.", private="1"))
    assert (waiting.held, waiting.is_public) == (True, False)
    card = card_at(send(browser, f"/cards/{waiting.id}/correct", front="Redis timeout."))
    assert listed(client.get("/trail")) == [str(card.id)]
    assert list(Card.objects.exclude(front="")) == [card]
    assert client.get(path).url.startswith(card.get_absolute_url())
    assert "corrected or retracted meanwhile" in browser.post(f"{path}/publish", follow=True).text
