import threading
import time

import pytest

from collodrift._parallel import limit_threads, map_parallel


@pytest.mark.parametrize("thread_count", [1, 3])
def test_nested_maps_share_one_thread_budget(thread_count):
    active_threads = set()
    concurrency_samples = []

    def square(value):
        active_threads.add(threading.get_ident())
        time.sleep(0.002)
        concurrency_samples.append(len(active_threads))
        active_threads.remove(threading.get_ident())
        return value * value

    with limit_threads(thread_count):
        sums = map_parallel(lambda stop: sum(map_parallel(square, range(stop))), [40, 2])
    assert sums == [20540, 1]
    assert max(concurrency_samples) == thread_count


def test_the_first_failure_is_raised_and_cancels_later_items():
    started_items = []

    def fail_from_third(value):
        started_items.append(value)
        if value >= 2:
            raise ValueError(value)

    with limit_threads(2), pytest.raises(ValueError, match=r"^2$"):
        map_parallel(fail_from_third, range(1000))
    assert len(started_items) < 10
