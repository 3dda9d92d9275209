import re
from datetime import timedelta

import pytest
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from matching.models import Need, Report, Review
from tests.matching.support import LEARNER, SAILOR, TEACHER, decline, proposal_ids


@pytest.fixture
def report(person, bob, catch_up):
    """Someone new meets Bob and reports him. Says whether he is frozen then."""
    bob.need = bob.publish(*TEACHER)

    def report_as(name):
        reporter = person(name)
        need = reporter.publish(*LEARNER)
        catch_up()
        (match_id,) = set(proposal_ids(reporter)) & set(proposal_ids(bob))
        replies = [decline(reporter, match_id, reason="report_spam") for _ in range(2)]
        reporter.ok("DELETE", f"/api/needs/{need}")
        return replies[-1]["counterpart_frozen"]

    return report_as


def review_url(person):
    mailbox = Need.objects.get(pk=person.need).mailbox_id
    return reverse("admin:matching_mailbox_review", args=[mailbox])


def test_three_addresses_freeze_until_staff_look(
    report, ann, bob, person, catch_up, admin_client, time_machine
):
    ann.publish(*LEARNER)
    catch_up()
    (waiting,) = proposal_ids(ann)
    assert [report(name) for name in "abc"] == [False, False, True]

    assert proposal_ids(ann) == []
    assert bob.call("POST", f"/api/matches/{waiting}/accept")[0] == 403
    assert bob.call("PATCH", f"/api/needs/{bob.need}", teaser="Trust me")[0] == 403
    for disguise in (bob, person("bob+new")):
        with pytest.raises(AssertionError, match="ACCOUNT_FROZEN"):
            disguise.publish(*SAILOR)
    newcomer = person("newcomer")
    newcomer.publish(*LEARNER)
    catch_up()
    assert proposal_ids(bob) == [waiting]

    admin_client.post(review_url(bob), {"decision": "unfreeze", "reason": " "})
    assert not Review.objects.exists()
    admin_client.post(review_url(bob), {"decision": "unfreeze", "reason": "A real teacher"})
    assert list(Review.objects.values_list("staff__username", "reason")) == [
        ("admin", "A real teacher")
    ]
    time_machine.move_to(timezone.now() + timedelta(minutes=15))
    catch_up()
    assert waiting in proposal_ids(ann)
    assert set(proposal_ids(newcomer)) & set(proposal_ids(bob))
    assert report("d") is False


def test_one_address_counts_once(ann, bob, person, catch_up):
    bob.publish(*TEACHER)
    reporters = [person(f"ann+{number}") for number in range(3)]
    for reporter in reporters:
        reporter.publish(*LEARNER)
    catch_up()
    for reporter, (match_id,) in [(one, proposal_ids(one)) for one in reporters]:
        assert decline(reporter, match_id, reason="report_spam")["counterpart_frozen"] is False


def test_a_reporter_never_meets_the_reported_again(report, person, bob, catch_up):
    report("ann")
    again = person("ann")
    again.publish(*LEARNER)
    catch_up()
    assert proposal_ids(again) == proposal_ids(bob) == []


def test_only_staff_review(report, bob, client):
    user = User.objects.create_user("someone")
    client.force_login(user)
    for user.is_staff in (False, True):
        user.save()
        client.post(review_url(bob), {"decision": "freeze", "reason": "A fraud"})
        assert bob.try_publish(*SAILOR)[0] == (403 if user.is_staff else 201)


def open_review(client, person):
    """Open the page now, and give back the act of sending its form."""
    page = client.get(review_url(person)).text
    seen = re.search(r'name="last_seen" value="(\d+)"', page)[1]
    return lambda decision: client.post(
        review_url(person), {"decision": decision, "reason": "Read them.", "last_seen": seen}
    )


def test_a_review_settles_only_the_reports_on_its_page(report, bob, admin_client):
    report("a")
    decide = open_review(admin_client, bob)
    for name in "bc":
        report(name)
    assert decide("unfreeze").url == review_url(bob)
    assert Report.objects.filter(review=None).count() == 2
    assert report("d") is True


def test_a_mailbox_that_staff_keep_frozen_leaves_the_queue_and_is_told_the_truth(
    report, bob, admin_client, admin_user
):
    def waiting():
        page = admin_client.get("/admin/matching/mailbox/?show=frozen")
        return page.context["cl"].result_count

    def told():
        refused = bob.try_publish(*SAILOR)[1]["message"]
        assert bob.poll()["assistant_message"] == refused
        assert refused in bob.ok("GET", f"/api/needs/{bob.need}")["assistant_message"]
        return refused

    for name in "abc":
        report(name)
    assert (waiting(), "until staff have looked" in told()) == (1, True)
    open_review(admin_client, bob)("freeze")
    assert (waiting(), "staff have frozen" in told()) == (0, True)
    admin_user.delete()
    assert Review.objects.get().staff_name == "admin"
