"""The write lock."""

import threading

from django.db import connection

from core.db import writing


def test_a_run_of_short_transactions_lets_a_waiting_writer_in(transactional_db):
    under_way, done, batches = threading.Event(), threading.Event(), []

    def long_act():
        while not done.is_set() and len(batches) < 100:
            with writing():
                under_way.set()
                batches.append(done.wait(0.1))
        connection.close()

    thread = threading.Thread(target=long_act)
    thread.start()
    under_way.wait(30)
    before = len(batches)
    with writing():
        waited_for = len(batches) - before
    done.set()
    thread.join()
    assert waited_for <= 3


def test_a_commit_is_on_the_disk(db):
    asked = {"sqlite": "PRAGMA synchronous", "postgresql": "SHOW synchronous_commit"}
    with connection.cursor() as cursor:
        cursor.execute(asked[connection.vendor])
        assert cursor.fetchone() in [(2,), ("on",)]  # 2 is SQLite's FULL
