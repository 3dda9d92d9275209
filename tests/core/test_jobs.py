"""The one runner of background jobs."""

import threading
from queue import SimpleQueue

import pytest
from django.db import OperationalError, transaction

from core.jobs import Job, Runner

NEVER = 3600


def test_a_job_steps_while_there_is_more_and_then_when_woken(transactional_db):
    steps, answers = SimpleQueue(), iter([True, True, False, False])

    def step():
        steps.put(more := next(answers))
        return more

    job = Job("counting", step, every=NEVER, on_stop=lambda: steps.put("stopped"))
    with Runner([job]):
        assert [steps.get(timeout=30) for _ in range(3)] == [True, True, False]
        with transaction.atomic():
            job.wake()
            assert not job.alarm.is_set()
        assert steps.get(timeout=30) is False
    assert steps.get_nowait() == "stopped"


@pytest.mark.parametrize(
    ("fault", "logged"), [(ValueError, "The job shaky failed"), (OperationalError, "unavailable")]
)
def test_a_job_outlives_a_failure(fault, logged, caplog):
    faults, recovered = [fault], threading.Event()

    def step():
        if faults:
            raise faults.pop()
        recovered.set()

    with Runner([Job("shaky", step, every=NEVER, fault_pause=0)]):
        assert recovered.wait(30)
    assert logged in caplog.text


def test_a_stuck_job_holds_up_neither_another_nor_the_stop():
    stuck, free, ran = threading.Event(), threading.Event(), threading.Event()
    jobs = [Job("stuck", lambda: stuck.set() or free.wait(), NEVER), Job("other", ran.set, NEVER)]
    runner = Runner(jobs).start()
    assert (stuck.wait(30), ran.wait(30), runner.stop(patience=0.01)) == (True, True, False)
    free.set()
    assert runner.stop()
