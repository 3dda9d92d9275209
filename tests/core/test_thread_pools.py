import asyncio
import threading

from core.thread_pools import SearchPool


def test_a_slow_job_does_not_keep_the_turn_from_the_next():
    pool, second_ran = SearchPool("test", 2, patience=10), threading.Event()

    async def both():
        return await asyncio.gather(pool.run(lambda: second_ran.wait(10)), pool.run(second_ran.set))

    assert asyncio.run(both()) == [True, None]


def test_a_long_queue_gives_each_job_its_own_result_or_error():
    pool = SearchPool("test", 3, patience=10)

    async def many():
        jobs = [pool.run(lambda n=n: 100 // n) for n in range(40)]
        return await asyncio.gather(*jobs, return_exceptions=True)

    failure, *results = asyncio.run(many())
    assert isinstance(failure, ZeroDivisionError)
    assert results == [100 // n for n in range(1, 40)]
