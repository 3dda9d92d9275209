"""Who gets in through each identity provider, and what becomes of their address.

The claims have the shapes that each provider's docs describe; the people are made up.
"""

import socket

import pytest
from allauth.account.models import EmailAddress
from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import User
from django.core.checks import run_checks
from django.test import Client

from community import moderation
from community.deletion import delete_account
from community.leaving import deactivate
from community.notifications.subscriptions import confirmed_address
from pairs.models import Pair
from reactions.circles import place_of
from tests.support.accounts import give_password, signed_in
from tests.support.oidc import oidc_provider, single_sign_on  # noqa: F401
from tests.support.pages import human_of, text_of
from website.sign_in.openid_connect import Exchange

pytestmark = pytest.mark.django_db

LEE = {"email": "lee@example.org"}
VERIFIED, UNVERIFIED = LEE | {"email_verified": True}, LEE | {"email_verified": False}
GOOGLE = {"iss": "https://accounts.google.com"}
ENTRA = LEE | {"tid": "a-tenant", "preferred_username": "lee@example.org"}


@pytest.fixture
def provider(single_sign_on, settings):  # noqa: F811
    settings.PAIRGORA_OIDC_DOMAINS = ["example.org"]
    single_sign_on.add_user("lee")
    return single_sign_on


@pytest.fixture
def sign_in_with(provider, monkeypatch, client):
    """Sign in at the real provider, but with exactly these claims in its two answers."""

    def sign_in(id_token, userinfo):
        monkeypatch.setattr(Exchange, "_decode_id_token", lambda *_: {"sub": "lee"} | id_token)
        monkeypatch.setattr(Exchange, "_fetch_user_info", lambda *_: {"sub": "lee"} | userinfo)
        return provider.sign_in_client(client, "lee")

    return sign_in


@pytest.mark.parametrize(
    ("id_token", "userinfo"),
    [
        pytest.param(GOOGLE | VERIFIED | {"hd": "example.org"}, VERIFIED, id="google"),
        pytest.param(ENTRA | {"xms_edov": True}, LEE, id="entra"),
        pytest.param(ENTRA | {"xms_edov": "1"}, LEE, id="entra-as-text"),
        pytest.param(LEE, VERIFIED, id="okta"),
        pytest.param(VERIFIED | {"typ": "ID"}, VERIFIED, id="keycloak"),
        pytest.param(VERIFIED | {"groups": []}, VERIFIED, id="authentik-with-the-mapping"),
        pytest.param(VERIFIED | {"sub_legacy": "9f"}, {"nickname": "lee"}, id="gitlab"),
    ],
)
def test_a_colleague_gets_in_with_a_confirmed_address(sign_in_with, id_token, userinfo):
    assert sign_in_with(id_token, userinfo).url == "/me"
    assert confirmed_address(User.objects.get()) == "lee@example.org"


@pytest.mark.parametrize(
    ("id_token", "userinfo", "reason"),
    [
        pytest.param(GOOGLE | VERIFIED, VERIFIED, "personal Google account", id="google"),
        pytest.param(GOOGLE | VERIFIED | {"hd": "b.example"}, VERIFIED, "b.example", id="other-hd"),
        pytest.param(ENTRA, LEE, "xms_edov", id="entra-without-the-claim"),
        pytest.param(ENTRA | {"xms_edov": False}, LEE, "not verified", id="entra"),
        pytest.param({"xms_edov": True}, LEE, "neither", id="claims-of-two-answers"),
        pytest.param(UNVERIFIED, UNVERIFIED, "Authentik", id="authentik-or-keycloak"),
        pytest.param({}, VERIFIED | {"email": "lee@b.example"}, "b.example", id="gitlab"),
        pytest.param({}, {}, "no e-mail address", id="no-address"),
    ],
)
def test_the_log_says_why_someone_is_refused(sign_in_with, caplog, id_token, userinfo, reason):
    assert sign_in_with(id_token, userinfo).status_code == 403
    assert not User.objects.exists()
    assert reason in caplog.text
    assert "lee@" not in caplog.text


def test_a_star_admits_whomever_the_provider_signs_in(sign_in_with, settings):
    settings.PAIRGORA_OIDC_DOMAINS = ["*"]
    assert sign_in_with(UNVERIFIED, UNVERIFIED).url == "/me"
    assert list(EmailAddress.objects.values_list("email", "verified")) == [(LEE["email"], False)]


def test_a_personal_google_account_opens_no_account_by_its_address(sign_in_with, settings, owner):
    settings.PAIRGORA_PRIVATE, settings.PAIRGORA_OIDC_DOMAINS = False, []
    give_password(owner, "lee@example.org")
    sign_in_with(GOOGLE | VERIFIED, VERIFIED)
    assert SocialAccount.objects.get().user != owner.pair.user


@pytest.mark.parametrize(
    "closed_by", [("PRIVATE", True), ("REGISTRATION", "invite"), ("STANDING", "team")]
)
def test_a_closed_site_must_say_whom_it_admits(client, provider, settings, closed_by):
    def refusals():
        return [one for one in run_checks() if "PAIRGORA_OIDC_DOMAINS" in one.msg]

    settings.PAIRGORA_PRIVATE, settings.PAIRGORA_OIDC_DOMAINS = False, []
    assert not refusals()
    setattr(settings, f"PAIRGORA_{closed_by[0]}", closed_by[1])
    assert [one.is_serious() for one in refusals()] == [True]
    assert provider.sign_in_client(client, "lee").status_code == 403
    for domains, count in ((["*"], 0), (["example.org"], 0), (["*", "a.org"], 1), (["*.org"], 1)):
        settings.PAIRGORA_OIDC_DOMAINS = domains
        assert len(refusals()) == count


@pytest.mark.parametrize("verified", [True, False])
@pytest.mark.parametrize("tied_by_0_2_0", [True, False])
def test_mail_stops_going_to_an_address_that_the_provider_changed(
    provider, settings, verified, tied_by_0_2_0
):
    settings.PAIRGORA_OIDC_DOMAINS = ["*"]
    provider.sign_in_client(Client(), "lee")
    if tied_by_0_2_0:
        SocialAccount.objects.update(extra_data={})
    provider.add_user("lee", email="lee.new@example.org", email_verified=verified)
    provider.sign_in_client(Client(), "lee")
    user = User.objects.get()
    assert list(user.emailaddress_set.values_list("email", "verified")) == [(user.email, verified)]
    assert user.email == "lee.new@example.org"


def test_an_address_that_a_member_chose_stays(provider, owner):
    give_password(owner, "home@elsewhere.example")
    browser = human_of(owner)
    browser.get(provider.authorize(browser.post("/accounts/oidc/sso/connect/").url, "lee"))
    provider.add_user("lee", email="lee.new@example.org")
    provider.sign_in_client(Client(), "lee")
    assert confirmed_address(owner.pair.user) == "home@elsewhere.example"


def test_a_changed_address_that_another_account_has_is_not_taken(client, provider, owner):
    give_password(owner, "owner@example.org")
    provider.sign_in_client(Client(), "lee")
    provider.add_user("lee", email="owner@example.org")
    provider.sign_in_client(client, "lee")
    assert client.get("/me").context["user"].username == "lee"
    assert confirmed_address(User.objects.get(username="lee")) is None


@pytest.mark.parametrize("subject", ["lee", "lee-made-anew"])
def test_a_suspension_outlasts_deleting_the_account(client, provider, subject):
    provider.sign_in_client(Client(), "lee")
    pair = Pair.objects.get()
    moderation.suspend(None, pair, "Spam.")
    delete_account(pair)
    provider.add_user(subject, **LEE)
    assert "suspended" in text_of(provider.sign_in_client(client, subject))
    assert not User.objects.exists()
    moderation.reinstate(None, pair, "We talked.")
    assert provider.sign_in_client(client, subject).url == "/me"


@pytest.mark.parametrize("revoked", [True, False])
def test_revoked_standing_outlasts_deleting_the_account(provider, settings, revoked):
    settings.PAIRGORA_STANDING = "team"
    provider.sign_in_client(Client(), "lee")
    if revoked:
        moderation.revoke_standing(None, Pair.objects.get(), "Careless.")
    delete_account(Pair.objects.get())
    provider.sign_in_client(Client(), "lee")
    assert (place_of(User.objects.get().pair) is None) == revoked


def test_a_newcomer_with_a_leavers_address_is_told_the_right_way(client, provider, caplog):
    provider.sign_in_client(Client(), "lee")
    deactivate(None, Pair.objects.get(), "Left.")
    provider.add_user("newcomer", **LEE)
    said = text_of(provider.sign_in_client(client, "newcomer"))
    assert "pairgora pair untie" in said
    assert "undo" not in said
    assert "pairgora pair untie lee" in caplog.text


def test_a_provider_that_hangs_at_the_callback_is_named(client, provider, settings):
    back = provider.authorize(client.get("/accounts/oidc/sso/login/").url, "lee")
    settings.SOCIALACCOUNT_REQUESTS_TIMEOUT = 0.05
    with socket.create_server(("127.0.0.1", 0)) as silent:
        settings.PAIRGORA_OIDC_ISSUER = f"http://127.0.0.1:{silent.getsockname()[1]}"
        answer = client.get(back)
    assert (answer.status_code, "provider does not answer" in answer.text) == (503, True)
    assert not signed_in(client)
