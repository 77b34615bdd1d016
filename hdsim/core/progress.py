"""Progress bars on standard error, off until a caller asks for them."""

import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_shown = ContextVar("progress_shown", default=False)


@contextmanager
def show_progress() -> Iterator[None]:
    """Draw progress bars for the work inside the block, if standard error is a terminal."""
    token = _shown.set(True)
    try:
        yield
    finally:
        _shown.reset(token)


def track[T](items: Iterable[T], description: str, *, total: int | None = None) -> Iterable[T]:
    """Iterate over `items` behind a progress bar."""
    if not (_shown.get() and sys.stderr.isatty()):
        return items
    from tqdm import tqdm

    return tqdm(items, description, total, leave=False)
