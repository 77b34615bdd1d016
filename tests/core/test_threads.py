import multiprocessing
import time

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdsim.core.threads import BATCH_VALUES, batches, in_threads, stacked


def slowly_doubled(item):
    time.sleep(0.002 * (item % 3))
    return 2 * item


def test_results_keep_their_order_when_calls_nest():
    results = in_threads(lambda first: in_threads(slowly_doubled, range(first, first + 4)), range(0, 20, 4))
    assert np.ravel(results).tolist() == list(range(0, 40, 2))


def test_the_first_error_is_raised_though_a_later_one_comes_sooner():
    started = []

    def fail(item):
        started.append(item)
        time.sleep(0.05 * (item == 0))
        raise IndexError(item)

    with pytest.raises(IndexError, match=r"^0$"):
        in_threads(fail, range(1000))
    assert len(started) < 1000


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_does_not_wait_for_its_parents_threads():
    expected = in_threads(slowly_doubled, range(6))
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(in_threads, (slowly_doubled, range(6))).get(30) == expected


@given(st.integers(1, 20_000), st.integers(1, 1 << 18))
def test_batches_are_bounded_and_stack_up_to_the_whole(count, width):
    parts, rows = batches(count, width), np.arange(count)
    assert max(len(rows[part]) for part in parts) <= max(16, BATCH_VALUES // width)
    assert np.array_equal(stacked(rows.__getitem__, parts), rows)
