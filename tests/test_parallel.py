import threading
from itertools import count, islice

import pytest

from chaintag.util.parallel import ordered_map

THREADS = pytest.mark.parametrize("threads", [1, 2, 5])


@THREADS
def test_results_come_in_order_from_one_call_each(threads):
    calls = []
    squares = ordered_map(lambda n: calls.append(n) or n * n, range(500), threads)
    assert list(squares) == [n * n for n in range(500)]
    assert sorted(calls) == list(range(500))


@THREADS
def test_as_many_threads_work_at_once_as_were_asked_for(threads):
    everyone = threading.Barrier(threads, timeout=60)

    def meet(_):
        everyone.wait()
        return threading.current_thread()

    workers = set(ordered_map(meet, range(threads), threads))
    assert len(workers) == threads
    assert threading.current_thread() in workers


def test_an_error_comes_after_the_results_before_it():
    begun, failed = threading.Event(), threading.Event()

    def items():
        yield 0
        begun.wait()  # so that the other thread has the first, and the caller the second
        yield 1

    def work(item):
        if item:
            failed.set()
            raise ValueError("second")
        begun.set()
        return failed.wait(60)

    results = ordered_map(work, items(), 2)
    assert next(results) is True
    with pytest.raises(ValueError, match="second"):
        next(results)


@THREADS
def test_it_reads_little_ahead_and_leaves_no_thread_behind(threads):
    before, source = set(threading.enumerate()), count()
    results = ordered_map(str, source, threads)
    assert list(islice(results, 3)) == ["0", "1", "2"]
    results.close()
    assert next(source) <= 3 + 2 * threads
    assert set(threading.enumerate()) <= before
