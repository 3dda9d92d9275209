"""Passwords, second factors and forms, with Django's test client."""

import html
import re
import time

from allauth.account.models import EmailAddress
from allauth.mfa.totp.internal.auth import format_hotp_value, hotp_value
from django.test import Client

PASSWORD = "plum-orchard-41"
_HIDDEN = re.compile(r'<input type="hidden" name="([^"]+)" value="([^"]*)"')


def signed_in(browser):
    return browser.get("/me/delete").status_code == 200


def give_password(actor, email="", *, confirmed=True):
    user = actor.pair.user
    user.set_password(PASSWORD)
    user.email = email
    user.save()
    if email:
        EmailAddress.objects.create(user=user, email=email, verified=confirmed, primary=True)


def sign_in(browser, username="owner", password=PASSWORD):
    return browser.post("/accounts/login/", {"login": username, "password": password})


def reset_link(email, mailoutbox):
    Client().post("/accounts/password/reset/", {"email": email})
    return re.search(r"/accounts/password/reset/key/\S+", mailoutbox[-1].body)[0]


def totp_code(secret, steps_ahead=0):
    return format_hotp_value(hotp_value(secret, int(time.time()) // 30 + steps_ahead))


def add_second_factor(browser):
    """Returns its secret."""
    page = browser.get("/accounts/2fa/totp/activate/")
    secret = re.search(r'id="authenticator_secret">(\w+)', page.text)[1]
    assert browser.post("/accounts/2fa/totp/activate/", {"code": totp_code(secret)}).url
    return secret


def hidden_fields(page):
    return {name: html.unescape(value) for name, value in _HIDDEN.findall(page.text)}
