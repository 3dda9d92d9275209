"""Matching on a real server with two workers, a real mail server and a judge on loopback."""

import signal
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from matching import policy
from tests.matching.support import (
    LEARNER,
    SAILOR,
    TEACHER,
    YES,
    MockJudge,
    accept,
    completion,
    proposal_ids,
    variant,
)
from tests.support.matching_client import Person, mails_of
from tests.support.official import OfficialClient
from tests.support.smtp import MailServer, eventually


@pytest.fixture(scope="module")
def smtp():
    with MailServer() as server:
        yield server


@pytest.fixture(scope="module")
def site(make_module_site, smtp, model):
    site = make_module_site(workers=2, EMAIL_URL=smtp.url).start()
    site.loaded_at_start = workers_with_the_model(site)
    return site


@pytest.fixture
def user(site, smtp):
    def make(name):
        person = Person.on(site, f"{name}@example.com")
        person.read_mail = lambda address: eventually(lambda: smtp.read(address))
        return person

    return make


def workers_with_the_model(site):
    family = psutil.Process(site.process.pid).children()
    return sum(any("onnxruntime" in part.path for part in one.memory_maps()) for one in family)


def test_two_strangers_meet_over_http(site, user):
    ann, bob = user("ann"), user("bob")
    needs = ann.publish(*LEARNER), bob.publish(*TEACHER)
    (match_id,) = eventually(lambda: proposal_ids(ann))
    accept(ann, match_id)
    assert "Quillon" not in repr(bob.poll())
    accept(bob, match_id)
    (match,) = bob.poll()["matches"]
    assert match["counterpart"]["i_seek"] == LEARNER[0]
    assert (match["counterpart"]["contact"]["email"], match["safety"]) == (
        ann.address,
        policy.SAFETY,
    )
    eventually(lambda: "has been matched" in bob.read_mail(bob.address)[-1])
    ann.ok("GET", f"/api/needs?anonymous_token={ann.token}")
    for one, need in zip((ann, bob), needs, strict=True):
        one.ok("DELETE", f"/api/needs/{need}")

    log = site.log.read_text()
    assert "POST /api/needs 201" in log
    assert not any(word in log for word in ("Quillon", "@example", f" {ann.code()}", ann.token))
    assert site.loaded_at_start == 0 < workers_with_the_model(site)


def test_two_strangers_meet_over_mcp(site, user):
    url = f"{site.url}/api/match/mcp"
    anonymous = OfficialClient(url)
    assert len(anonymous.list_tools()) == 7

    def publish(person, text):
        need = {"i_seek": text[0], "i_offer": text[1], "contact": {"email": person.address}}
        token = anonymous.call("publish_need", **need)["details"]["anonymous_token"]
        code = {"email": person.address, "code": person.code()}
        assert anonymous.call("confirm_contact_email", anonymous_token=token, **code)["verified"]
        client = OfficialClient(url, token)
        assert client.call("publish_need", **need)["status"] == "active"
        return client

    skipper, crew = publish(user("skipper"), SAILOR), publish(user("crew"), SAILOR[::-1])
    (proposal,) = eventually(lambda: skipper.call("poll_matches")["proposals"])
    skipper.call("accept_match", match_id=proposal["match_id"])
    assert "Marzipan" not in repr(crew.call("poll_matches"))
    crew.call("accept_match", match_id=proposal["match_id"])
    (match,) = crew.call("poll_matches")["matches"]
    assert (match["counterpart"]["i_seek"], match["safety"]) == (SAILOR[0], policy.SAFETY)
    assert match["counterpart"]["contact"] == {"email": "skipper@example.com"}


def in_parallel(call, times):
    with ThreadPoolExecutor(times) as threads:
        return Counter(threads.map(call, range(times)))


def test_tries_and_mails_are_limited_in_parallel(user):
    guesser = user("guessed")
    guesser.try_publish(*LEARNER)

    def verify(code):
        return guesser.call("POST", "/api/contact/verify-code", email=guesser.address, code=code)[0]

    assert in_parallel(lambda number: verify(f"{number:06}"), 30) == {422: 5, 429: 25}
    assert verify(guesser.code()) == 429

    statuses = in_parallel(lambda _: user("flooded").try_publish(*LEARNER)[0], 30)
    assert statuses == {409: 5, 429: 25}
    eventually(lambda: len(guesser.read_mail("flooded@example.com")) == 5)


def test_a_kill_in_the_middle_loses_no_need_and_doubles_no_match(make_site, model):
    judge, asked, restarted = MockJudge(), threading.Event(), threading.Event()
    site = make_site(
        workers=2,
        PAIRGORA_JUDGE_URL=judge.url,
        PAIRGORA_JUDGE_MODEL="mock-judge",
        PAIRGORA_JUDGE_TIMEOUT="3",
    ).start()

    def answer_only_after_the_restart(question):
        asked.set()
        return completion(YES) if restarted.wait(60) else (500, b"")

    judge.answer = answer_only_after_the_restart
    people = [Person.on(site, f"user{number}@example.com") for number in range(10)]
    for number, one in enumerate(people):
        if number == 2:
            assert asked.wait(120)
        one.publish(*variant(TEACHER, number))
    site.stop(signal.SIGKILL)
    restarted.set()
    site.start()

    # All ten are alike, so each arrival meets three earlier ones, or as many as there are.
    expected = 1 + 2 + 3 * 7
    eventually(lambda: len(mails_of(site)) >= len(people) + 2 * expected)
    couples = Counter(
        frozenset([one.address, match["counterpart"]["contact"]["email"]])
        for one in people
        for match in one.poll()["matches"]
    )
    assert list(couples.values()) == [2] * expected
    assert site.stop() == 0
    assert len(mails_of(site)) == len(people) + 2 * expected
    judge.close()
