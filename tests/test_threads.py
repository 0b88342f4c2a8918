import threading

import pytest

from hornbeam.core.threads import count_threads, in_threads


def test_results_come_in_order_from_nested_calls():
    def inner(first):
        return sum(in_threads(abs, range(first, first + 10), 4))

    assert list(in_threads(inner, range(50), 4)) == [10 * first + 45 for first in range(50)]


def test_jobs_run_at_the_same_time():
    meeting = threading.Barrier(3, timeout=30)
    assert sorted(in_threads(lambda _: meeting.wait(), range(3), 3)) == [0, 1, 2]


@pytest.mark.parametrize("fault", [ZeroDivisionError, KeyboardInterrupt])
def test_a_fault_in_any_thread_reaches_the_caller(fault):
    def work(job):
        if job == 7:
            raise fault

    with pytest.raises(fault):
        list(in_threads(work, range(20), 3))


def test_negative_counts_leave_cores_free():
    assert count_threads(-2) == max(1, count_threads(None) - 1)
    assert (count_threads(-10_000), count_threads(5)) == (1, 5)
