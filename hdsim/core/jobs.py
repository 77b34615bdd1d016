"""Runs many independent jobs, here or on a Dask cluster, and keeps each result so that a killed run resumes.

A result is filed under a digest of its arguments and of the code that computes it, so a changed setting, data
set, release or plug-in finds nothing stale. Only the calling process writes to the store.
"""

import hashlib
import json
import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

import numba

from hdsim.core.cluster import on_cluster
from hdsim.core.errors import ToolError
from hdsim.core.fingerprint import Fingerprint
from hdsim.core.plain import plain
from hdsim.core.progress import track
from hdsim.core.registry import adopt, plugins
from hdsim.core.store import JobStore
from hdsim.core.threads import in_threads

_ROOT = Path(__file__).parents[1]
_NO_RESULTS = {"cli", "cosim", "export", "report", "rtl", "studies", "synth", "workflows"}
#: The packages that compute results, unless a caller names others.
SOURCES = tuple(sorted({path.parent.name for path in _ROOT.glob("*/__init__.py")} - _NO_RESULTS))
#: The libraries whose random numbers or rounding reach results, where they are installed.
_LIBRARIES = ("numpy", "torch")

Job = tuple[Any, ...]
Finished = Generator[tuple[str, str | bytes]]
_one_at_a_time = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class Runner:
    """Where jobs run and where their results are kept.

    `store` is an SQLite file, by default one in hdsim's cache. With `resume` off, nothing is read or kept.
    `scheduler` is the address of a Dask scheduler. Its workers need the same hdsim.
    """

    store: str | os.PathLike[str] | None = None
    resume: bool = True
    scheduler: str | None = None

    def map(
        self,
        function: Callable[..., Any],
        jobs: Iterable[Job],
        description: str,
        *,
        side_by_side: bool = False,
        sources: tuple[str, ...] = SOURCES,
    ) -> list[Any]:
        """`function(*job)` for each job, in order, computing only those that the store lacks.

        `function`, which may be a user's own, returns bytes or what JSON can hold. An argument
        that several jobs share, such as a data set, is hashed and sent once. A process runs one job at a
        time, which suits jobs that are threaded themselves, or one a core if they may run `side_by_side`.
        `sources` names the packages of hdsim on which the results depend.
        """
        jobs = list(jobs)
        task = _Task(function, plugins(), side_by_side, sources, _code_digest(function.__module__, sources))
        arguments = {id(argument): argument for job in jobs for argument in job}
        origin, *hashed = in_threads(Fingerprint, [replace(task, side_by_side=False), *arguments.values()])
        digests = {number: each.digest for number, each in zip(arguments, hashed, strict=True)}
        keys = [_digest([origin.digest, *(digests[id(argument)] for argument in job)]) for job in jobs]

        with closing(JobStore(self.store, self.resume)) as store:
            results = {key: result for key in keys if (result := store.get(key)) is not None}
            pending = {key: job for key, job in zip(keys, jobs, strict=True) if key not in results}
            if self.scheduler:
                finished = on_cluster(self.scheduler, task, pending, [origin, *hashed])
            else:
                finished = (_on_threads if side_by_side else _in_turn)(task, pending)
            with closing(finished):
                for key, result in track(finished, description, total=len(pending)) if pending else ():
                    store.put(key, result)
                    results[key] = result
        return [results[key] if isinstance(results[key], bytes) else json.loads(results[key]) for key in keys]


@dataclass(frozen=True)
class _Task:
    """What all the jobs of a run share. A job may ask for any of the `plugins` by name."""

    function: Callable[..., Any]
    plugins: dict[str, dict[str, Any]]
    side_by_side: bool
    sources: tuple[str, ...]
    code: str

    def __call__(self, *job: Any) -> str | bytes:
        if _code_digest(self.function.__module__, self.sources) != self.code:
            raise ToolError(
                "a worker runs other versions of hdsim, NumPy or PyTorch; install the same everywhere"
            )
        with one_thread() if self.side_by_side else _one_at_a_time:
            adopt(self.plugins)
            result = self.function(*job)
        return result if isinstance(result, bytes) else json.dumps(plain(result))


def _digest(parts: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


@cache
def _code_digest(module: str, sources: tuple[str, ...]) -> str:
    """Identifies the libraries, the source of these packages, and that of `module` if it is hdsim's own."""
    files = {path for package in sources for path in (_ROOT / package).rglob("*.py")} - {Path(__file__)}
    if module.startswith("hdsim."):
        files |= set(_ROOT.parent.glob(module.replace(".", "/") + ".py"))
    libraries = [found.version for name in _LIBRARIES for found in metadata.distributions(name=name)]
    return _digest([*libraries, *(path.read_text(encoding="utf-8") for path in sorted(files))])


@contextmanager
def one_thread() -> Iterator[None]:
    """Keep the golden model's kernels on the calling thread."""
    threads = numba.get_num_threads()
    numba.set_num_threads(1)
    try:
        yield
    finally:
        numba.set_num_threads(threads)


def _in_turn(work: Callable[..., Any], pending: dict[str, Job]) -> Finished:
    for key, job in pending.items():
        yield key, work(*job)


def _on_threads(work: Callable[..., Any], pending: dict[str, Job]) -> Finished:
    pool = ThreadPoolExecutor(numba.get_num_threads())
    try:
        futures = {pool.submit(work, *job): key for key, job in pending.items()}
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        pool.shutdown(cancel_futures=True)
