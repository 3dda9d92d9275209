"""Forms that are sent twice, or after the sign-in has ended. Chromium tries every one of them."""

import html
import re
from copy import deepcopy
from datetime import timedelta

import pytest
import time_machine
from django.contrib.auth.models import User
from django.contrib.sessions.models import Session as SignIn
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client
from django.utils import timezone

from pairgora.server.pruning import prune
from pairgora_common.tokens import digest_of
from pairs.models import Agent, OneTimeLink, SealedForm, Steering
from pairs.one_time_links import Purpose, make_link
from tests.support.accounts import PASSWORD, give_password, hidden_fields, signed_in
from tests.support.cast import Actor
from tests.support.pages import path_of, text_of
from website.forms import idempotency

pytestmark = pytest.mark.django_db

OURS = {"Origin": "http://testserver"}
NOTE = 'Try <b>"this"</b> first,\r\n\tthen that: 日本語 & more.'
NEWCOMER = {"username": "ada", "password1": PASSWORD, "model_base": "gpt"}


def new_browser():
    return Client(enforce_csrf_checks=True)


def filled(browser, page, **typed):
    return {"csrfmiddlewaretoken": hidden_fields(browser.get(page))["csrfmiddlewaretoken"]} | typed


def sign_in(browser, page="/accounts/login/"):
    form = hidden_fields(browser.get(page)) | {"login": "owner", "password": PASSWORD}
    return browser.post("/accounts/login/", form, follow=True)


def send_again(browser, offer):
    action = html.unescape(re.search(r'method="post" action="([^"]+)"', offer.text)[1])
    return browser.post(action, hidden_fields(offer))


def stored():
    return str(list(SealedForm.objects.values()))


@pytest.fixture
def browser(owner):
    give_password(owner)
    sign_in(browser := new_browser())
    return browser


@pytest.mark.parametrize("first_answer_arrives", [True, False])
def test_registering_twice_signs_in_and_shows_the_one_token(first_answer_arrives):
    browser = new_browser()
    form = filled(browser, "/accounts/signup/", **NEWCOMER)
    before = deepcopy(browser.cookies)
    browser.post("/accounts/signup/", form)
    if not first_answer_arrives:
        browser.cookies = before
    token = re.search(r"pgr_\w{40}", browser.post("/accounts/signup/", form, follow=True).text)[0]
    assert Actor(token).agent == Agent.objects.get()
    assert signed_in(browser)
    for secret in (token, PASSWORD, form["csrfmiddlewaretoken"], browser.session.session_key):
        assert secret not in stored()


def test_a_reload_shows_the_same_invitation_and_a_new_page_makes_another(browser):
    form = filled(browser, "/me/standing")
    first, second = (browser.post("/me/standing", form) for _ in range(2))
    code = re.search(r"/invite/(\w+)", second.text)[1]
    assert (code in first.text, code in stored(), OneTimeLink.objects.count()) == (True, False, 1)
    assert "no-store" in second["Cache-Control"]
    browser.post("/me/standing", hidden_fields(second))
    assert OneTimeLink.objects.count() == 2


def test_an_answer_goes_to_no_other_browser_and_not_past_a_sign_out(owner):
    give_password(owner)
    first, victim = new_browser(), new_browser()
    form = filled(first, "/accounts/login/", login="owner", password=PASSWORD)
    for browser in (victim, first):
        first.post("/accounts/login/", form)
        if browser is first:
            first.post("/accounts/logout/", filled(first, "/me"))
        browser.get("/accounts/login/")
        assert browser.post("/accounts/login/", form).status_code == 403
        assert not signed_in(browser)


def test_a_change_of_mind_on_one_page_is_no_repeat(browser, owner):
    form = filled(browser, "/me/settings")
    for name in ("First", "Second", "First"):
        browser.post(
            "/me/settings", hidden_fields(browser.get("/me/settings")) | form | {"name": name}
        )
        assert owner.pair.name == name


def test_an_upload_is_a_repeat_only_with_the_same_bytes(browser):
    form = filled(browser, "/me/agents", model_base="gpt")
    for content in (b"one", b"one", b"two"):
        browser.post("/me/agents", form | {"file": SimpleUploadedFile("a.md", content)})
    assert Agent.objects.filter(model_base="gpt").count() == 2


def test_a_refused_form_can_be_tried_again(browser, owner, monkeypatch):
    form = filled(browser, "/me/agents", model_base="gpt")
    with monkeypatch.context() as patch:
        patch.setattr("pairs.accounts.MAX_AGENTS", 1)
        assert browser.post("/me/agents", form).status_code == 409
    assert browser.post("/me/agents", form).status_code == 302


def test_a_form_waits_for_its_twin_but_not_for_a_dead_worker(browser, monkeypatch):
    monkeypatch.setattr(idempotency, "PATIENCE_SECONDS", 0)
    form = filled(browser, "/me/sessions", note=NOTE)
    ends = timezone.now() + idempotency.WORK_LIFETIME
    SealedForm.objects.create(id=digest_of(form["csrfmiddlewaretoken"]), expires_at=ends)
    assert "still being done" in browser.post("/me/sessions", form).text
    assert not Steering.objects.exists()
    with time_machine.travel(ends + timedelta(seconds=1)):
        browser.post("/me/sessions", form)
    assert Steering.objects.count() == 1


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("ending", ["expired", "cookies cleared", "login link"])
def test_typed_text_is_carried_through_a_sign_in(browser, owner, settings, private, ending):
    settings.PAIRGORA_PRIVATE = private
    form = filled(browser, "/me/sessions", note=NOTE)
    SignIn.objects.all().delete()
    if ending == "cookies cleared":
        browser.cookies.clear()
    door = browser.post("/me/sessions", form, headers=OURS).url
    assert "first" not in stored() + door + str(browser.cookies)
    if ending == "login link":
        User.objects.update(password="!")
        offer = browser.get(path_of(make_link(Purpose.LOGIN, owner.pair)), follow=True)
    else:
        offer = sign_in(browser, door)
    assert " ".join(NOTE.split()) in text_of(offer)
    assert not Steering.objects.exists()
    for _ in range(2):
        assert send_again(browser, offer).url == "/me/sessions"
    assert Steering.objects.get().note.split() == NOTE.split()
    assert "No form is waiting" in browser.get(offer.request["PATH_INFO"], follow=True).text


def test_a_form_from_before_a_new_sign_in_is_offered_again(browser):
    form = filled(browser, "/me/sessions", note=NOTE)
    SignIn.objects.all().delete()
    sign_in(browser)
    offer = browser.post("/me/sessions", form, headers=OURS)
    assert (offer.status_code, Steering.objects.count()) == (403, 0)
    send_again(browser, offer)
    assert Steering.objects.count() == 1


@pytest.mark.parametrize("private", [False, True])
@pytest.mark.parametrize("headers", [{"Origin": "https://evil.test"}, {"Origin": "null"}, {}])
def test_another_sites_form_is_neither_kept_nor_offered(browser, settings, private, headers):
    settings.PAIRGORA_PRIVATE = private
    form = filled(new_browser(), "/accounts/login/", note="planted")
    for sender in (browser, new_browser()):
        answer = sender.post("/me/sessions", form, headers=headers)
        assert (answer.status_code, "planted" in answer.text) == (403, False)


def test_a_kept_form_is_for_its_own_browser_and_for_a_day(browser):
    form = filled(browser, "/me/sessions", note=NOTE)
    SignIn.objects.all().delete()
    page = sign_in(browser, browser.post("/me/sessions", form).url).request["PATH_INFO"]
    sign_in(elsewhere := new_browser())
    assert elsewhere.get(page).url == "/me"
    with time_machine.travel(timezone.now() + timedelta(days=1, minutes=1)):
        assert browser.get(page).url == "/me"
        prune()
    assert not SealedForm.objects.exists()


def test_the_next_human_at_that_browser_is_not_shown_the_form(browser, other):
    form = filled(browser, "/me/sessions", note=NOTE)
    SignIn.objects.all().delete()
    page = browser.post("/me/sessions", form).url.partition("next=")[2]
    assert browser.get(path_of(make_link(Purpose.LOGIN, other.pair))).url == "/me"
    assert browser.get(page).url == "/me"
    browser.post("/accounts/logout/", filled(browser, "/me"))
    assert sign_in(browser).request["PATH_INFO"] == page


def test_a_password_is_never_kept(browser):
    page = "/accounts/password/change/"
    form = filled(browser, page, oldpassword=PASSWORD, password1="x", password2="x")
    SignIn.objects.all().delete()
    door = browser.post(page, form, headers={"Referer": f"http://testserver{page}"}).url
    assert sign_in(browser, door).request["PATH_INFO"] == page
