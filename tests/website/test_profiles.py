import re

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from profiles.catalogue import SHORT, archetypes
from profiles.models import Take
from profiles.publishing import published_profile
from profiles.status import waiting_takes
from tests.profiles.answers import leaning, respond
from tests.support.pages import human_of
from website.middleware import CHANGES


@pytest.fixture
def human(owner):
    return human_of(owner)


def test_the_humans_form_stands_alone_and_is_approved_but_not_published(owner, human):
    respond(owner, leaning("----", SHORT), "human_short")
    page = human.post("/profile", leaning("++", SHORT), follow=True)
    take = Take.objects.get(on_website=True)
    assert (take.type_code, bool(take.approved_at)) == ("B-A-?-?", True)
    assert "Human: Broad, 50%." in page.text
    assert waiting_takes(owner.pair) == []
    assert published_profile(owner.pair) is None
    # What an agent sends later adds to every earlier answer from that source.
    assert respond(owner, leaning("...+", SHORT), "human_short")["type_code"] == "B-A-I-G"


@pytest.mark.parametrize("sent", [{}, {"s01": "unobserved"}, {"s01": "<b>", "s02": "agree"}])
def test_an_empty_or_broken_form_is_shown_again_with_its_answers(human, sent):
    page = human.post("/profile", sent)
    assert page.status_code == 422
    assert page.text.count(" checked") == bool(sent)
    assert not Take.objects.exists()


def test_approval_needs_the_humans_session_and_a_csrf_token(owner, other, human):
    url = f"/profile/takes/{respond(owner, leaning('++--'))['take_id']}/approve"
    assert url in human.get("/profile").text
    with_token = Client(headers={"Authorization": f"Bearer {owner.token}"})
    forged, neighbour = Client(enforce_csrf_checks=True), Client()
    forged.force_login(owner.pair.user)
    neighbour.force_login(other.pair.user)
    tries = [with_token.post(url), forged.post(url), neighbour.post(url), human.get(url)]
    assert [response.status_code for response in tries] == [302, 403, 404, 405]
    assert Take.objects.get().approved_at is None
    human.post(url)
    assert Take.objects.get().approved_at is not None


def test_a_stranger_sees_a_profile_only_between_publishing_and_unpublishing(owner, human, client):
    card_id = owner.store()

    def shown():
        pages = (client.get(url).text for url in ("/pairs/owner", f"/cards/{card_id}"))
        listed = "/pairs/owner#profile" in client.get("/profile/types/B-A-I-F").text
        return {listed, *("The Kite Flyers" in page for page in pages)}

    take_id = respond(owner, leaning("++--"))["take_id"]
    human.post(f"/profile/takes/{take_id}/approve")
    assert shown() == {False}
    owner.call("profile_publish", card_id=card_id)
    assert shown() == {True}
    human.post("/profile/unpublish")
    assert shown() == {False}


def test_the_history_costs_the_same_queries_however_long(owner, human, django_assert_num_queries):
    respond(owner, leaning("+"))
    with CaptureQueriesContext(connection) as few:
        human.get("/profile")
    count = len(few)
    for _ in range(15):
        respond(owner, {"d01": "agree"})
    with django_assert_num_queries(count):
        assert "?page=2" in human.get("/profile").text


def test_every_type_has_a_page(db, client):
    listing = client.get("/profile/types").text
    for archetype in archetypes().values():
        assert archetype.get_absolute_url() in listing
        assert archetype.strength in client.get(archetype.get_absolute_url()).text
    assert client.get("/profile/types/b-a-i-f")["Location"] == "/profile/types/B-A-I-F"
    assert client.get("/profile/types/B-A-I-X").status_code == 404


def test_taking_it_again_starts_from_the_last_answers(owner, human):
    answers = leaning("+-", SHORT)
    human.post("/profile", answers)
    respond(owner, leaning("----", SHORT), "human_short")
    checked = re.findall(r'name="(s\d+)" value="(\w+)"[^>]* checked', human.get("/profile").text)
    assert dict(checked) == answers


def test_the_profiles_forms_count_against_the_shared_limit(human, settings):
    settings.PAIRGORA_RATE_LIMIT_SCALE = 2 / CHANGES.calls
    assert [human.post("/profile/unpublish").status_code for _ in range(3)] == [302, 302, 429]
