import asyncio
import threading

from core.thread_pools import Lane


def test_a_slow_job_does_not_keep_the_turn_from_the_next():
    lane, second_ran = Lane("test", 2, patience=10, run_in_batches=True), threading.Event()

    async def both():
        return await asyncio.gather(lane.run(lambda: second_ran.wait(10)), lane.run(second_ran.set))

    assert asyncio.run(both()) == [True, None]


def test_a_long_queue_gives_each_job_its_own_result_or_error():
    lane = Lane("test", 3, patience=10, run_in_batches=True)

    async def many():
        jobs = [lane.run(lambda n=n: 100 // n) for n in range(40)]
        return await asyncio.gather(*jobs, return_exceptions=True)

    failure, *results = asyncio.run(many())
    assert isinstance(failure, ZeroDivisionError)
    assert results == [100 // n for n in range(1, 40)]
