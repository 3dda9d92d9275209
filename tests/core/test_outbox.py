from datetime import timedelta
from importlib import import_module

import pytest
from django.db import transaction
from django.utils import timezone

from core.outbox import TIDY, Outgoing, Route, routes, writer
from core.outbox.routes import GIVEN_UP_MEMORY, LEASE

pytestmark = pytest.mark.django_db


@writer("test")
def write(text):
    return text


@pytest.fixture
def sent(time_machine):
    time_machine.move_to(timezone.now())
    return []


@pytest.fixture
def route(sent):
    def send(text, _):
        if text == "poison":
            raise ValueError("It may quote name@example.org.")
        sent.append(text)

    return Route("test", send)


def test_a_message_of_a_write_that_is_rolled_back_never_leaves(route, sent):
    with transaction.atomic():
        route.queue(write, {"text": "never"})
        transaction.set_rollback(True)
    route.job.catch_up()
    assert sent == []


def test_a_code_goes_first_and_a_failing_message_holds_up_no_other(route, sent, time_machine):
    route.queue(write, {"text": "poison"})
    route.job.catch_up()
    time_machine.shift(timedelta(minutes=1))
    route.queue(write, {"text": "news"})
    route.queue(write, {"text": "code"}, life=timedelta(minutes=10))
    route.job.catch_up()
    assert sent == ["code", "news"]
    assert list(Outgoing.objects.values_list("attempts", "problem")) == [(2, "ValueError")]


def test_an_attempt_keeps_others_off_until_its_process_is_taken_for_dead(route, sent, time_machine):
    def die(text, _):
        raise SystemExit

    route.queue(write, {"text": "once"})
    with pytest.raises(SystemExit):
        Route("test", die).job.catch_up()
    route.job.catch_up()
    assert sent == []
    time_machine.shift(LEASE)
    route.job.catch_up()
    assert sent == ["once"]


def test_an_expired_message_is_erased_and_then_forgotten(route, sent, time_machine):
    route.queue(write, {"text": "code"}, life=timedelta(minutes=10))
    time_machine.shift(timedelta(minutes=10))
    for job in (route.job, TIDY):
        job.catch_up()
    assert (sent, route.length(), Outgoing.objects.get().sealed) == ([], 0, "")
    time_machine.shift(GIVEN_UP_MEMORY)
    TIDY.catch_up()
    assert not Outgoing.objects.exists()


def test_a_message_queued_by_a_clock_that_was_ahead_leaves(route, sent, time_machine):
    time_machine.shift(timedelta(days=1))
    route.queue(write, {"text": "early"})
    time_machine.shift(timedelta(days=-1))
    route.job.catch_up()
    assert sent == ["early"]


def test_a_server_knows_every_writer_that_0_2_could_queue():
    import_module("pairgora.server.jobs")
    for path, name in routes._NAMES_IN_0_2.items():
        assert routes._WRITERS[name].__name__ == path.rpartition(".")[2]
