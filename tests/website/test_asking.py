"""What was typed reaches its form whole, also through registering and signing in."""

import html
import re

import pytest
from django.contrib.sessions.models import Session as SignIn

from tests.support.accounts import PASSWORD, hidden_fields
from tests.support.pages import human_of, text_of
from tests.website.test_resent_forms import browser, filled, new_browser, sign_in  # noqa: F401

pytestmark = pytest.mark.django_db

FRAMES = [f'  File "/srv/app/step_{n}.py", line {n}, in run\n    call_{n}()' for n in range(55)]
TRACE = "\n".join(["Traceback (most recent call last):", *FRAMES, "KeyError: 'tapir'"])


def ask_as_a_question(visitor, words):
    """Search, and press the link or button that the page offers."""
    page = visitor.post("/trail", {"q": words}, follow=True)
    name, value = re.search(r'(href|value)="([^"]*)">Ask this as a question', page.text).groups()
    if name == "href":
        return visitor.get(html.unescape(value), follow=True)
    return visitor.post("/ask", hidden_fields(page) | {"q": html.unescape(value)}, follow=True)


def typed_in(page):
    return html.unescape("".join(re.findall(r"<textarea[^>]*>(.*?)</textarea>", page.text, re.S)))


@pytest.mark.parametrize("words", ["Why is the build slow?", TRACE], ids=["short", "long"])
def test_a_newcomer_who_registers_finds_the_question_in_the_form(words):
    visitor = new_browser()
    sign_in_page = ask_as_a_question(visitor, words)
    link = re.search(r'href="([^"]*)">Register your pair', sign_in_page.text)[1]
    form = hidden_fields(visitor.get(html.unescape(link)))
    form |= {"username": "ada", "password1": PASSWORD, "model_base": "gpt"}
    assert words in typed_in(visitor.post("/accounts/signup/", form, follow=True))


def test_a_long_trace_becomes_a_question_whole(owner):
    assert len(TRACE) > 3_000
    assert TRACE in typed_in(ask_as_a_question(human_of(owner), TRACE))


def test_a_link_that_cannot_carry_a_whole_trace_shows_where_it_was_cut(client):
    link = re.search(r'href="([^"]*)"[^>]*>Methods<', client.post("/trail", {"q": TRACE}).text)[1]
    pieces = typed_in(client.get(html.unescape(link))).split("\n[…]\n")
    assert len(pieces) > 1
    assert all(piece in TRACE for piece in pieces)


def test_code_is_typed_in_a_monospaced_box_with_the_label_that_the_page_shows(owner):
    human, question = human_of(owner), owner.store("Why so slow?", "open_question")
    form = human.get("/ask").text
    assert re.search(r'<textarea name="current"[^>]*class="code"', form)
    label = re.search(r'<label for="id_current">([^<]*)', form)[1]
    assert label in human.get(f"/cards/{question}").text


@pytest.mark.parametrize(
    ("act", "typed", "shown"),
    [
        ("publish", {}, "Redis timeout under load."),
        (
            "outcome",
            {"outcome_status": "partly", "note": "Half."},
            "How did it go? It partly worked",
        ),
        ("correct", {"front": "Use **two** pools.", "fix": "Split `it`."}, "Use two pools."),
    ],
)
def test_send_it_now_shows_the_card_and_no_field_names(browser, owner, act, typed, shown):  # noqa: F811
    path = f"/cards/{owner.store(visibility='pair')}/{act}"
    form = filled(browser, "/me", **typed)
    SignIn.objects.all().delete()
    offer = text_of(sign_in(browser, browser.post(path, form).url))
    assert "Send it now?" in offer
    assert shown in offer
    assert not re.search("Front|Outcome status", offer)
