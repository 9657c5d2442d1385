import tracemalloc

import numpy as np

from accgui.rf.history import RecentPulses


def numbered(first, count):
    return np.arange(first, first + count, dtype=np.float32)[:, None, None] * np.ones((2, 8), "f")


def test_they_span_the_time_asked_for_in_order_and_in_memory_that_is_taken_once():
    recent = RecentPulses()
    assert recent.since(0) is None
    recent.add(numbered(0, 200), 0.0, span_s=10, rate_hz=1000)
    tracemalloc.start()
    for number in range(1, 150):
        recent.add(numbered(200 * number, 200), number / 5, span_s=10, rate_hz=1000)
    taken, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    kept = recent.since(20)
    assert kept[:, 0, 0].tolist() == list(range(20_001, 30_000, 3))
    assert taken < kept.nbytes / 10
    assert recent.since(31) is None
