import logging
from uuid import uuid4

import pytest
from django.apps import apps
from django.contrib import admin
from django.urls import reverse
from django.utils import timezone

from matching import policy
from matching.models import Entry, Mailbox, Need
from pairgora.api.matching import MATCHING_API, OPERATIONS
from tests.matching.support import (
    LEARNER,
    SAILOR,
    TEACHER,
    accept,
    decline,
    everything_stored,
    proposal_ids,
)

ANNS_SECRETS = ("Quillon", "30 pounds", "ann@example.com")


def leaks(text):
    return [secret for secret in ANNS_SECRETS if secret in text]


def admin_pages(client):
    """Each list and review, and the address where a page for the first row would be."""
    for model in apps.get_app_config("matching").get_models():
        assert admin.site.is_registered(model)
        name = f"admin:matching_{model._meta.model_name}"
        yield client.get(reverse(f"{name}_changelist"))
        for row in model.objects.all()[:1]:
            yield client.get(reverse(f"{name}_change", args=[row.pk]), follow=True)
    for mailbox in Mailbox.objects.all():
        yield client.get(reverse("admin:matching_mailbox_review", args=[mailbox.pk]))


def test_nothing_gives_away_a_need_that_is_only_proposed(
    caplog, request, ann, bob, admin_client, mailoutbox, catch_up
):
    caplog.set_level(logging.DEBUG)
    proposal = request.getfixturevalue("proposal")
    seen = [bob.poll(), accept(bob, proposal), bob.poll(), bob.ok("GET", "/api/needs")]
    seen += [
        bob.ok("GET", f"/api/needs/{bob.need}"),
        bob.ok("POST", f"/api/matches/{proposal}/view"),
    ]
    seen += [decline(bob, proposal, reason="report_spam", note="Looks odd")]
    catch_up()
    pages = list(admin_pages(admin_client))
    assert {page.status_code for page in pages} == {200}
    staff_see = "".join(page.text for page in pages)
    mails = "".join(mail.subject + mail.body for mail in mailoutbox)

    assert leaks(everything_stored()) == list(ANNS_SECRETS)
    assert leaks(repr(seen) + staff_see + mails + caplog.text) == []
    assert "Zephyrine" not in staff_see + mails
    assert "For a beginner" in staff_see
    assert ann.code() not in caplog.text


@pytest.mark.parametrize(
    "query",
    [
        "need/?i_seek__contains=Quillon",
        "need/?email=ann@example.com",
        "entry/?need__i_seek__startswith=A",
        "side/?own_email__startswith=a",
        "mailbox/?digest__startswith=a",
    ],
)
def test_staff_cannot_search_by_filtering(admin_client, query):
    assert admin_client.get(f"/admin/matching/{query}").status_code == 400


def test_staff_can_use_the_listed_filters(admin_client):
    for query in ("report/?show=open", "mailbox/?show=frozen&o=3"):
        assert admin_client.get(f"/admin/matching/{query}").status_code == 200


def test_someone_elses_id_looks_like_a_missing_one(ann, person, revealed):
    eve = person("eve")
    eve.publish(*SAILOR)
    calls = [
        (route.methods[0], MATCHING_API.path_of(route))
        for route in OPERATIONS
        if route.path_arguments
    ]
    for method, path in [*calls, ("GET", "/api/matches?need_id={need_id}")]:
        body = {"teaser": "Mine now"} if method == "PATCH" else {}
        real = eve.call(method, path.format(need_id=ann.need, match_id=revealed), **body)
        assert real == eve.call(method, path.format(need_id=uuid4(), match_id=uuid4()), **body)
        assert real[0] == 404


def test_mail_carries_only_the_tags(ann, bob, proposal, catch_up):
    accept(ann, proposal)
    accept(bob, proposal)
    catch_up()
    _code, *mails = bob.read_mail(bob.address)
    assert [mail.split("\n")[0] for mail in mails] == [
        "Someone may fit one of your needs.",
        "One of your needs has been matched.",
    ]
    for mail in mails:
        assert "Their tags: piano, seeks teacher" in mail
        assert not leaks(mail)
        assert "beginner" not in mail


@pytest.mark.parametrize("end", ["close", "expiry"])
def test_an_ended_need_is_in_no_table(ann, bob, proposal, catch_up, time_machine, end):
    vectors = repr(Entry.objects.values_list("vectors", flat=True).get(need=ann.need))
    assert vectors in everything_stored()
    accept(ann, proposal)
    if end == "close":
        ann.ok("DELETE", f"/api/needs/{ann.need}")
    else:
        time_machine.move_to(timezone.now() + policy.NEED_LIFE)
        catch_up()
    stored = everything_stored()
    assert leaks(stored) == []
    assert not any(trace in stored for trace in (vectors, "For a beginner", "seeks teacher"))

    time_machine.move_to(timezone.now() + policy.CLOSED_NEED_LIFE)
    catch_up()
    assert not Need.objects.filter(pk=ann.need).exists()


def test_what_a_match_delivered_stays_with_both(ann, bob, revealed, catch_up, time_machine):
    before = [one.poll()["matches"] for one in (ann, bob)]
    for _ in range(2):
        time_machine.move_to(timezone.now() + policy.NEED_LIFE)
        catch_up()
    assert [one.poll()["matches"] for one in (ann, bob)] == before
    assert set(Need.objects.values_list("i_seek", "email", "entry")) == {("", "", None)}


def test_staff_see_the_reported_side_of_a_match_as_text(ann, bob, catch_up, admin_client):
    ann.publish(*LEARNER)
    bob.publish(TEACHER[0], f"{TEACHER[1]} <b>Cheap</b>")
    catch_up()
    (match_id,) = proposal_ids(ann)
    accept(ann, match_id)
    accept(bob, match_id)
    decline(ann, match_id, reason="report_inappropriate")
    staff_see = "".join(page.text for page in admin_pages(admin_client))
    assert "Zephyrine" in staff_see
    assert "<b>Cheap" not in staff_see
    assert (leaks(staff_see), bob.address in staff_see) == ([], False)
    assert (ann.poll()["total"], bob.poll()["total"]) == (0, 1)
