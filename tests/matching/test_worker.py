import random
import threading
import time
from datetime import timedelta

import numpy as np
import pytest
from django.core.mail import EmailMessage
from django.db import OperationalError, connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from core import embeddings
from core.jobs import Runner
from core.outbox import Outgoing
from matching.models import Entry, Match, Notification
from matching.progress import JobName
from matching.worker import Worker, matcher, pool
from tests.matching.support import LEARNER, SAILOR, TEACHER, proposal_ids, variant


def test_workers_in_any_interleaving_match_in_the_order_of_publication(
    person, catch_up, time_machine
):
    time_machine.move_to(timezone.now().replace(hour=1))
    texts = [variant(need, number) for number in range(4) for need in (TEACHER, LEARNER, SAILOR)]

    def couples_of(name, between):
        people = [person(f"{name}{number}") for number in range(len(texts))]
        needs = []
        for one, text in zip(people, texts, strict=True):
            needs.append(one.publish(*text))
            between()
        time_machine.shift(matcher.LEASE * 2)
        catch_up()
        couples = (
            Match.objects.filter(state="proposed").order_by("pk").values_list("first", "second")
        )
        found = [{needs.index(str(need)) for need in couple} for couple in couples]
        for one, need in zip(people, needs, strict=True):
            one.ok("DELETE", f"/api/needs/{need}")
        return found

    dice, workers = random.Random(7), [Worker() for _ in range(3)]

    def some_steps():
        for _ in range(dice.randrange(3)):
            time_machine.shift(matcher.LEASE * 2)
            dice.choice(workers).steps[
                dice.choice([JobName.MATCH, JobName.MATCH, JobName.INTRODUCE])
            ]()

    one_by_one = couples_of("a", catch_up)
    assert len(one_by_one) > 20
    assert couples_of("b", some_steps) == one_by_one


def test_a_worker_that_was_overtaken_changes_nothing(ann, bob, catch_up, monkeypatch, time_machine):
    ann.publish(*LEARNER)
    bob.publish(*TEACHER)
    vectors_of = pool.vectors_of

    def stall(*text):
        monkeypatch.undo()
        time_machine.move_to(timezone.now() + matcher.LEASE * 2)
        catch_up()
        return vectors_of(*SAILOR)

    monkeypatch.setattr(pool, "vectors_of", stall)
    assert Worker().steps[JobName.MATCH]()
    assert bytes(Entry.objects.earliest("pk").vectors) == vectors_of(*LEARNER)
    assert len(proposal_ids(ann)) == 1


def test_a_step_that_fails_halfway_is_done_again_whole(ann, bob, catch_up, monkeypatch):
    ann.publish(*LEARNER)
    catch_up()
    bob.publish(*TEACHER)

    def fail(*arguments):
        raise OperationalError("database or disk is full")

    with monkeypatch.context() as patch:
        patch.setattr(matcher, "_add_candidate", fail)
        with pytest.raises(OperationalError):
            catch_up()
    catch_up()
    assert len(proposal_ids(ann)) == 1


def test_a_job_outlives_an_outage_and_a_fault(db, monkeypatch):
    monkeypatch.setattr("matching.worker.FAULT_PAUSE_SECONDS", 0)
    troubles, recovered = [OperationalError(), ValueError()], threading.Event()

    def step():
        if troubles:
            raise troubles.pop()
        recovered.set()
        return False

    worker = Worker()
    worker.steps = {JobName.MATCH: step}
    with Runner(worker.jobs()):
        assert recovered.wait(30)


def test_the_holder_keeps_the_job_until_it_is_late(ann, catch_up, time_machine):
    time_machine.move_to(timezone.now(), tick=False)
    ann.publish(*LEARNER)
    catch_up()
    time_machine.shift(timedelta(hours=1))
    ann.publish(*SAILOR)
    rival = Worker().steps[JobName.MATCH]
    assert not rival()
    time_machine.shift(matcher.HEAD_START * 2)
    assert rival()


def test_without_the_model_needs_wait_and_replies_say_so(
    ann, bob, catch_up, settings, tmp_path, monkeypatch
):
    source = settings.PAIRGORA_EMBEDDING_MODEL
    with monkeypatch.context() as patch:
        patch.setattr(pool, "vectors_of", pool.vectors_of.__wrapped__)
        patch.setattr(embeddings, "_loader", embeddings._Loader())
        settings.PAIRGORA_EMBEDDING_MODEL = str(tmp_path)
        ann.publish(*LEARNER)
        assert ann.try_publish(*LEARNER)[1]["matching"] == "starting"
        Worker().catch_up()
    bob.publish(*TEACHER)
    for reply in (bob.try_publish(*TEACHER)[1], ann.poll()):
        assert reply["matching"] == "waiting_for_model"
        assert "cannot load just now, so needs wait" in reply["assistant_message"]

    settings.PAIRGORA_EMBEDDING_MODEL = source
    catch_up()
    assert (ann.poll()["matching"], len(proposal_ids(ann))) == ("running", 1)


def test_an_idle_worker_only_reads(proposal, catch_up):
    with CaptureQueriesContext(connection) as queries:
        catch_up()
    assert [query["sql"].split()[0] for query in queries] == ["SELECT"] * 8


def test_mail_that_fails_is_sent_later_and_once(
    ann, bob, catch_up, monkeypatch, time_machine, caplog
):
    ann.publish(*LEARNER)
    bob.publish(*TEACHER)
    attempts = []

    def refuse(message):
        attempts.append(message.extra_headers["Message-ID"])
        raise OSError(f"No route to {message.to}")

    with monkeypatch.context() as patch:
        patch.setattr(EmailMessage, "send", refuse)
        for _ in range(4):  # a round ends with its first failure
            catch_up()
            time_machine.move_to(timezone.now() + timedelta(minutes=1))
    assert (len(attempts), len(set(attempts))) == (4, 2)
    assert "example.com" not in caplog.text
    for _ in range(2):
        time_machine.shift(timedelta(hours=1))
        catch_up()
    assert [len(one.read_mail(one.address)) for one in (ann, bob)] == [2, 2]
    assert not Notification.objects.exists()
    assert not Outgoing.objects.exists()


def test_the_pool_ranks_by_the_stated_similarity_across_blocks_and_sweeps(ann, monkeypatch):
    monkeypatch.setattr(pool, "BLOCK_ROWS", 2)
    rows = np.random.default_rng(1).normal(0.03, 0.05, (6, 3, embeddings.DIMENSIONS))
    rows /= np.linalg.norm(rows, axis=2, keepdims=True)
    for number, vectors in enumerate(rows[1:]):
        Entry.objects.filter(need=ann.publish(*variant(LEARNER, number))).update(
            vectors=pool.pack(vectors)
        )
    whole, seek, offer = rows[0]
    entries = Entry.objects.order_by("pk").values_list("pk", flat=True)
    expected = {
        pk: (whole @ other[0] + (seek @ other[2] + offer @ other[1]) / 2) / 2
        for pk, other in zip(entries, rows[1:], strict=True)
    }
    cache, end = pool.Pool(), max(expected) + 1

    ranked = dict(cache.ranked(pool.pack(rows[0]), end, 0))
    assert ranked == pytest.approx(expected, abs=0.003)
    assert list(ranked.values()) == sorted(ranked.values(), reverse=True)

    best, *rest = ranked
    Entry.objects.filter(pk=best).delete()
    cache._swept_at = time.monotonic() - pool.SWEEP_SECONDS - 1
    assert list(dict(cache.ranked(pool.pack(rows[0]), end, 0))) == rest
