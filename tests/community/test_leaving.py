"""Deactivating a pair: no credential works afterwards, and what it gave stays."""

import pytest
from django.contrib.auth.models import User
from django.test import Client

from cards.models import Card
from community import joining
from community.leaving import deactivate, reactivate
from community.models import ModerationAct
from pairgora_common.errors import Refusal
from pairgora_common.tokens import SEEK_PREFIX, digest_of, new_token
from pairs.models import Pair
from pairs.one_time_links import Purpose, make_link
from reactions.verdicts import refresh_cards
from tests.mcp_app.oauth.test_oauth import Flow
from tests.support.accounts import (
    add_second_factor,
    give_password,
    reset_link,
    sign_in,
    signed_in,
    totp_code,
)
from tests.support.oidc import oidc_provider, single_sign_on  # noqa: F401
from tests.support.pages import human_of, path_of

pytestmark = pytest.mark.django_db

EMAIL = "owner@example.org"


def seeks(token):
    sent = {"envelope": {"focus": "anything"}}
    headers = {"Authorization": f"Bearer {token}"}
    answer = Client().post("/api/v1/seek", sent, "application/json", headers=headers)
    return answer.status_code == 200


def lets_in(way_in):
    way_in(browser := Client())
    return signed_in(browser)


def credentials_of(owner, provider, mailoutbox):
    """One of every kind, each as a check of whether it works."""
    pair, user = owner.pair, owner.pair.user
    browser, idle_browser = human_of(owner), human_of(owner)
    flows = [Flow(user) for _ in range(3)]
    access, refresh, code = flows[0].exchange(), flows[1].exchange(), flows[2].answer()["code"]
    seek_token = new_token(SEEK_PREFIX)
    pair.seek_tokens.create(name="CI", digest=digest_of(seek_token))
    login, own, of_staff = map(
        path_of, (make_link(Purpose.LOGIN, pair), joining.invite(pair), joining.invite(None, user))
    )
    reset = reset_link(EMAIL, mailoutbox)
    return {
        "reset link": lambda: Client().get(reset).status_code == 302,
        "sign-in": lambda: signed_in(browser),
        "admin": lambda: idle_browser.get("/admin/").status_code == 200,
        "token": lambda: seeks(owner.token),
        "seek-only token": lambda: seeks(seek_token),
        "OAuth access": lambda: seeks(access["access_token"]),
        "OAuth refresh": lambda: "access_token" in flows[1].refresh(refresh),
        "OAuth code": lambda: "access_token" in flows[2].exchange(code),
        "invitation": lambda: Client().get(own).status_code == 200,
        "staff invitation": lambda: Client().get(of_staff).status_code == 200,
        "login link": lambda: lets_in(lambda browser: browser.get(login)),
        "new login link": lambda: lets_in(
            lambda browser: browser.get(path_of(make_link(Purpose.LOGIN, pair)))
        ),
        "password": lambda: lets_in(sign_in),
        "single sign-on": lambda: lets_in(lambda one: provider.sign_in_client(one, "owner")),
    }


@pytest.mark.parametrize("acts", [[], [deactivate], [deactivate, reactivate]], ids=len)
def test_which_credentials_work(owner, single_sign_on, mailoutbox, acts):  # noqa: F811
    give_password(owner, EMAIL)
    User.objects.update(is_staff=True)
    single_sign_on.add_user("owner")
    single_sign_on.sign_in_client(Client(), "owner")
    credentials, pair = credentials_of(owner, single_sign_on, mailoutbox), owner.pair
    for act in acts:
        act(None, pair, "Left the team.")
    expected = [list(credentials), [], ["new login link", "password", "single sign-on"]]
    assert [kind for kind, works in credentials.items() if works()] == expected[len(acts)]
    assert Pair.objects.count() == 1


def test_a_leaver_gets_no_reset_mail_and_no_new_account(client, owner, single_sign_on, mailoutbox):  # noqa: F811
    give_password(owner, EMAIL, confirmed=False)
    deactivate(None, owner.pair, "Left the team.")
    client.post("/accounts/password/reset/", {"email": EMAIL})
    single_sign_on.add_user("owner")
    assert single_sign_on.sign_in_client(client, "owner").status_code == 403
    assert (mailoutbox, User.objects.count()) == ([], 1)
    assert "This account is deactivated" in client.get(sign_in(client).url).text


def test_a_sign_in_that_awaits_its_second_factor_ends_too(client, owner):
    give_password(owner)
    sign_in(first := Client())
    secret, pair = add_second_factor(first), owner.pair
    code_page = sign_in(client).url
    deactivate(None, pair, "Left the team.")
    client.post(code_page, {"code": totp_code(secret, 1)})
    reactivate(None, pair, "Came back.")
    assert not signed_in(client)


@pytest.mark.parametrize("standing", ["earned", "team"])
def test_cards_and_endorsements_stay(client, owner, other, third, settings, standing):
    settings.PAIRGORA_STANDING = standing
    own, endorsed = owner.store("Vacuum the ledger table nightly."), other.store()
    owner.confirm(endorsed)
    third.confirm(endorsed)
    deactivate(None, owner.pair, "Left the team.")
    refresh_cards([endorsed])
    assert Card.objects.get(id=endorsed).verified
    assert own in other.seek("vacuum ledger table")
    assert [client.get(path).status_code for path in (f"/cards/{own}", "/pairs/owner")] == [200] * 2


def test_who_may_deactivate_whom(owner, other, guest):
    User.objects.update(is_staff=True)
    staff, pair = other.pair.user, owner.pair
    for refused in (other.pair, pair, guest.pair):
        with pytest.raises(Refusal):
            deactivate(staff, refused, "No.")
    staff.is_superuser = True
    deactivate(staff, pair, "Left the team.")
    assert list(ModerationAct.objects.values_list("act", "staff")) == [("deactivate", staff.id)]


def test_the_commands_act_on_a_running_site(server):
    made = server.create_pair("Leaver")
    agent = server.client(made["agent_token"])
    assert server.run("pair", "deactivate", made["slug"]).stdout.endswith(f"{made['slug']}\n")
    assert agent.call("pairgora_quota")["error"]["status"] == 401
    assert "can sign in again" in server.run("pair", "reactivate", made["slug"]).stdout
