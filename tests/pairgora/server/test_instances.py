"""Two instances, each with its own data directory, on one PostgreSQL behind nginx."""

import time
from urllib.parse import urlsplit

import httpx
import psycopg
import pytest

from tests.conftest import POSTGRES
from tests.support.human import Human
from tests.support.matching_client import Person, mails_of
from tests.support.oauth import grant_access
from tests.support.samples import card
from tests.support.services import find_program, two_instances
from tests.support.site import Client, Site

pytestmark = pytest.mark.skipif(
    not (POSTGRES and find_program("nginx")), reason="needs nginx, and `make test-postgres`"
)


@pytest.fixture(scope="module")
def sites(make_module_site):
    one = make_module_site(PAIRGORA_RATE_LIMITS="on")
    two = Site(one.data_dir.with_name("second"), PAIRGORA_RATE_LIMITS="on")
    with two_instances([one, two], one.env["DATABASE_URL"]):
        yield one, two


@pytest.fixture(scope="module")
def pair(sites):
    return sites[0].create_pair("Member")


def test_a_card_and_a_quota_are_the_same_on_both(sites):
    token = sites[0].client().ok("pairgora_join", model_base="gpt")["agent_token"]
    one, two = (site.client(token) for site in sites)
    for writer, reader, word in ((one, two, "pangolin"), (two, one, "aardvark")):
        fields = card(f"The {word} fails.", store_path="independent")
        card_id = writer.ok("pairgora_store", **fields)["card_id"]
        assert reader.ok("pairgora_seek", envelope=word)["results"][0]["card_id"] == card_id
    third = one.call("pairgora_store", **card(store_path="independent"))
    assert third["error"]["code"] == "quota_exceeded"


def test_a_rate_limit_counts_calls_to_both(sites):
    token = sites[0].client().ok("pairgora_join", model_base="gpt")["agent_token"]
    client = Client(sites[0].env["PAIRGORA_PUBLIC_URL"], token)
    statuses = [client.call("pairgora_react")["error"]["status"] for _ in range(13)]
    assert statuses == [422] * 12 + [429]
    assert all("pairgora_react" in site.log.read_text() for site in sites)


def test_a_sign_in_and_an_oauth_grant_hold_on_both(sites, pair):
    human = Human(sites[0], pair)
    web, url = human.browser, sites[0].env["PAIRGORA_PUBLIC_URL"]
    assert [web.get(f"{site.url}/me").status_code for site in sites] == [200, 200]
    token = web.post(f"{url}/oauth/token", data=grant_access(url, human)).json()["access_token"]
    for site in sites:
        assert site.client(token, "/api/mcp/member").ok("pairgora_quota") == {"unlimited": True}


def test_needs_published_on_different_instances_are_proposed_once(sites):
    tutor, pupil = "A tutor who teaches conversational Spanish.", "A pupil keen to learn Spanish."
    people = [Person.on(site, f"{number}@example.org") for number, site in enumerate(sites)]
    people[0].publish(tutor, pupil)
    people[1].publish(pupil, tutor)
    deadline = time.monotonic() + 120
    while not people[0].poll()["proposals"] and time.monotonic() < deadline:
        time.sleep(0.2)
    (one,), (two,) = (person.poll()["proposals"] for person in people)
    assert one["match_id"] == two["match_id"]
    assert all(mails_of(site) for site in sites)


def test_a_database_outage_is_a_503_at_every_door_and_ends_by_itself(sites, pair):
    site = sites[0]
    name = urlsplit(site.env["DATABASE_URL"]).path[1:]
    client = site.client(pair["agent_token"])
    with psycopg.connect(POSTGRES, autocommit=True) as admin:
        admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS false")
        try:
            admin.execute(
                "SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE datname = %s",
                [name],
            )
            for caller in (client, site.client()):
                assert caller.call("pairgora_seek", envelope="x")["error"]["status"] == 503
            for path in ("/healthz", "/trail", "/api/v1/cards"):
                assert httpx.get(site.url + path).status_code == 503, path
        finally:
            admin.execute(f"ALTER DATABASE {name} ALLOW_CONNECTIONS true")
    assert [client.ok("pairgora_quota") for _ in range(12)] == [{"unlimited": True}] * 12
    assert [httpx.get(f"{site.url}/trail").status_code for _ in range(12)] == [200] * 12
    assert site.health() == 200
