"""Lost passwords, and the second factor before every way in."""

import re
from datetime import timedelta

import pytest
import time_machine
from allauth.mfa.models import Authenticator
from django.contrib.auth.models import User
from django.test import Client
from django.utils import timezone

from community.second_factor import remove_second_factor
from pairs.one_time_links import Purpose, make_link
from tests.support.accounts import (
    PASSWORD,
    add_second_factor,
    give_password,
    reset_link,
    sign_in,
    signed_in,
    totp_code,
)
from tests.support.oidc import oidc_provider, single_sign_on  # noqa: F401
from tests.support.pages import path_of, text_of

pytestmark = pytest.mark.django_db

NEW = {"password1": "new-quince-52", "password2": "new-quince-52"}
CODE_PAGE = "/accounts/2fa/authenticate/"


def later(**span):
    return time_machine.travel(timezone.now() + timedelta(**span))


def open_login_link(browser, actor):
    return browser.get(path_of(make_link(Purpose.LOGIN, actor.pair)))


@pytest.fixture(autouse=True)
def _password(owner):
    give_password(owner, "owner@example.org")


@pytest.fixture
def secret():
    sign_in(browser := Client())
    return add_second_factor(browser)


@pytest.mark.parametrize("way", ["mail", "login link"])
def test_a_new_password_needs_no_old_one_and_lifts_the_lock(client, owner, mailoutbox, way):
    for _ in range(5):
        sign_in(Client(), password="wrong")
    assert "Too many failed login attempts" in text_of(sign_in(Client()))
    if way == "mail":
        form = client.get(reset_link("owner@example.org", mailoutbox)).url
    else:
        form = open_login_link(client, owner).url
    assert 'class="panel"' in client.get(form).text
    assert client.post(form, NEW).status_code == 302
    sign_in(browser := Client(), password=NEW["password1"])
    assert signed_in(browser)


def test_otherwise_the_old_password_is_needed(client, owner):
    sign_in(by_password := Client())
    by_password.post("/accounts/password/change/", NEW)
    open_login_link(client, owner)
    with later(minutes=16):
        client.post("/accounts/password/change/", NEW)
    assert owner.pair.user.check_password(PASSWORD)


@pytest.mark.parametrize("way", ["password", "login link", "reset", "single sign-on"])
def test_every_way_in_asks_for_the_code(client, owner, secret, way, mailoutbox, request):
    User.objects.update(is_staff=True)
    if way == "password":
        answer = sign_in(client)
    elif way == "login link":
        answer = open_login_link(client, owner)
    elif way == "reset":
        client.post(client.get(reset_link("owner@example.org", mailoutbox)).url, NEW)
        assert not signed_in(client)
        answer = sign_in(client, password=NEW["password1"])
    else:
        provider = request.getfixturevalue("single_sign_on")
        provider.add_user("owner")
        answer = provider.sign_in_client(client, "owner")
    assert answer.url == CODE_PAGE
    assert "Incorrect code" in client.post(CODE_PAGE, {"code": totp_code(secret, 9)}).text
    client.post(CODE_PAGE, {"code": totp_code(secret, 1)})
    assert client.get("/admin/").status_code == 200


def test_nothing_opens_while_the_code_is_awaited(owner, secret):
    User.objects.update(is_staff=True)
    for path in ("/me", "/admin/", "/accounts/password/change/", "/accounts/2fa/recovery-codes/"):
        open_login_link(browser := Client(), owner)
        assert "/login/?next=" in browser.get(path).url
    browser.post("/admin/login/", {"username": "owner", "password": PASSWORD})
    assert not signed_in(browser)


def test_a_code_and_a_recovery_code_each_work_once(client):
    sign_in(client)
    secret = add_second_factor(client)
    recovery = re.search(
        r'id="recovery_codes">(\d+)', client.get("/accounts/2fa/recovery-codes/").text
    )
    assert secret not in str(list(Authenticator.objects.values()))
    for code in (totp_code(secret, 1), recovery[1]):
        for works in (True, False):
            sign_in(browser := Client())
            browser.post(CODE_PAGE, {"code": code})
            assert signed_in(browser) == works


def test_an_old_sign_in_must_prove_itself_to_turn_the_factor_off(client):
    sign_in(client)
    add_second_factor(client)
    with later(minutes=16):
        assert "reauthenticate" in client.post("/accounts/2fa/totp/deactivate/").url
        assert client.post("/accounts/reauthenticate/code/").status_code != 200
        assert Authenticator.objects.exists()
        client.post("/accounts/reauthenticate/", {"password": PASSWORD})
        client.post("/accounts/2fa/totp/deactivate/")
    assert not Authenticator.objects.exists()


def test_an_account_with_no_password_can_add_it_at_any_time(client, other):
    open_login_link(client, other)
    with later(days=1):
        add_second_factor(client)
    assert open_login_link(Client(), other).url == CODE_PAGE


def test_after_a_change_of_the_secret_key_the_operator_can_help(client, owner, secret, settings):
    settings.SECRET_KEY = "another"
    sign_in(client)
    assert "ask the operator" in client.post(CODE_PAGE, {"code": totp_code(secret, 1)}).text
    remove_second_factor(owner.pair, "The key changed.")
    sign_in(browser := Client())
    assert signed_in(browser)
