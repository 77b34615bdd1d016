"""Running kernels that release the GIL on Numba's number of threads."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from numba import get_num_threads

T = TypeVar("T")
R = TypeVar("R")

#: A batch holds about this many values, so that its stages stay in cache.
BATCH_VALUES = 1 << 19


def in_threads(work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """`work` on each item, with results in order."""
    if len(items) <= 1 or get_num_threads() == 1:
        return [work(item) for item in items]
    with ThreadPoolExecutor(get_num_threads()) as pool:
        return list(pool.map(work, items))


def batches(count: int, width: int) -> list[slice]:
    """Slices that cover `count` rows of `width` values each, in multiples of 16 rows."""
    size = 16 * max(1, BATCH_VALUES // (16 * width))
    return [slice(start, min(start + size, count)) for start in range(0, count, size)]
