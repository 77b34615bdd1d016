"""Running kernels that release the GIL on Numba's number of threads."""

import math
import os
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache

import numba
import numpy as np

#: A batch holds about this many values, so that its stages stay in cache.
BATCH_VALUES = 1 << 19


@cache
def _pool(process: int) -> ThreadPoolExecutor:
    """Threads do not survive a fork, so each process has its own."""
    return ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS, "hdsim", numba.set_num_threads, (1,))


def in_threads[T, R](work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` on each item, with results in order. Of several errors, the first item's is raised.

    The caller works too, and threads take items as they come free: a pass of training lasts under a
    millisecond, which a future for each item would double.
    """
    if len(items) <= 1 or (threads := min(len(items), numba.get_num_threads())) == 1:
        return [work(item) for item in items]
    waiting = deque(enumerate(items))
    results: dict[int, R] = {}
    errors: dict[int, BaseException] = {}

    def drain() -> None:
        with suppress(IndexError):
            while not errors:
                place, item = waiting.popleft()
                try:
                    results[place] = work(item)
                except BaseException as error:
                    errors[place] = error

    helpers = [_pool(os.getpid()).submit(drain) for _ in range(threads - 1)]
    drain()
    for helper in helpers:
        if not helper.cancel():
            helper.result()
    if errors:
        raise errors[min(errors)]
    return [results[place] for place in range(len(items))]


def batches(count: int, width: int) -> list[slice]:
    """Slices that cover `count` rows of `width` values each, in multiples of 16 rows and of like size."""
    size = 16 * max(1, BATCH_VALUES // (16 * width))
    if count > size:  # An even number of batches keeps two threads busy to the end.
        size = 16 * math.ceil(count / (16 * 2 * math.ceil(count / (2 * size))))
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]


def stacked(work: Callable[[slice], np.ndarray], parts: Sequence[slice]) -> np.ndarray:
    """The rows that `work` gives for each of `parts`, in one array that the threads fill as they go."""
    if len(parts) == 1:
        return work(parts[0])
    whole: dict[str, np.ndarray] = {}

    def fill(part: slice) -> None:
        rows = work(part)
        if not whole:
            whole.setdefault("rows", np.empty((parts[-1].stop, *rows.shape[1:]), rows.dtype))
        whole["rows"][part] = rows

    in_threads(fill, parts)
    return whole["rows"]
