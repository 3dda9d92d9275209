import threading

from core import batches
from core.jobs import Job, Runner


def test_a_long_act_is_left_to_its_job_only_where_that_runs(transactional_db, monkeypatch):
    monkeypatch.setattr(batches, "PATIENCE_SECONDS", -1)
    threads, idle, over = [], threading.Event(), threading.Event()

    def step():
        threads.append(threading.current_thread().name)
        return len(threads) % 3

    def jobs_step():
        more = len(threads) > 3 and step()
        (over if len(threads) == 6 else idle).set()
        return more

    job, me = Job("helper", jobs_step, every=600), threading.current_thread().name
    batches.run_or_hand_off(step, job)
    with Runner([job]):
        assert idle.wait(30)
        batches.run_or_hand_off(step, job)
        assert over.wait(30)
    assert threads == [me] * 4 + ["helper"] * 2
