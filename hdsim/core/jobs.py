"""Runs many independent jobs, here or on a Dask cluster, and keeps each result so that a killed run resumes.

A result is filed under a digest of its arguments and of the code that computes it, so a changed setting, data
set or release finds nothing stale. Only the calling process writes to the store, one transaction a result.
"""

import hashlib
import json
import os
import sqlite3
import threading
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError, ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cache, partial
from importlib import metadata
from pathlib import Path
from typing import Any

import joblib
import numba

from hdsim.core.errors import InputError, ToolError
from hdsim.core.files import cache_dir
from hdsim.core.plain import plain
from hdsim.core.progress import track
from hdsim.core.threads import in_threads

STORE_FORMAT = 1
#: The packages that compute results, unless a caller names others.
SOURCES = ("core", "model", "engine", "training", "faults", "golden", "methods", "reference", "rivals")
#: The libraries whose random numbers or rounding reach results, where they are installed.
_LIBRARIES = ("numpy", "torch")

Job = tuple[Any, ...]
Finished = Generator[tuple[str, str | bytes], None, None]
_one_at_a_time = threading.Lock()


@dataclass(frozen=True, kw_only=True)
class Runner:
    """Where jobs run and where their results are kept.

    `store` is an SQLite file, by default one in hdsim's cache. With `resume` off, nothing is read or kept.
    `scheduler` is the address of a Dask scheduler. It and its workers need the same hdsim.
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

        `function` is defined at the top of a module, and returns bytes or what JSON can hold. An argument
        that several jobs share, such as a data set, is hashed and sent once. A process runs one job at a
        time, which suits jobs that are threaded themselves, or one a core if they may run `side_by_side`.
        `sources` names the packages of hdsim on which the results depend.
        """
        jobs = list(jobs)
        arguments = {id(argument): argument for job in jobs for argument in job}
        hashes = in_threads(partial(joblib.hash, hash_name="sha1"), list(arguments.values()))
        digests = dict(zip(arguments, hashes, strict=True))
        origin = [function.__module__, function.__qualname__, _code_digest(function.__module__, sources)]
        keys = [_digest(origin + [digests[id(argument)] for argument in job]) for job in jobs]

        with self._open() as store:
            results = {
                key: value
                for key in keys
                for (value,) in store.execute("SELECT value FROM results WHERE key = ?", (key,))
            }
            pending = {key: job for key, job in zip(keys, jobs, strict=True) if key not in results}
            work = partial(_work, function, sources, origin[-1], side_by_side)
            if self.scheduler:
                finished = _on_cluster(self.scheduler, work, pending)
            else:
                finished = (_on_threads if side_by_side else _in_turn)(work, pending)
            with closing(finished):
                for key, value in track(finished, description, total=len(pending)) if pending else ():
                    store.execute("INSERT OR REPLACE INTO results VALUES (?, ?)", (key, value))
                    results[key] = value
        return [results[key] if isinstance(results[key], bytes) else json.loads(results[key]) for key in keys]

    @contextmanager
    def _open(self) -> Iterator[sqlite3.Connection]:
        path = Path(self.store or cache_dir("jobs") / "results.sqlite") if self.resume else None
        try:
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            with closing(sqlite3.connect(path or ":memory:", timeout=60, isolation_level=None)) as store:
                store.execute("BEGIN IMMEDIATE")
                if not store.execute("SELECT 1 FROM sqlite_master").fetchone():
                    store.execute("CREATE TABLE results (key TEXT PRIMARY KEY, value NOT NULL)")
                    store.execute(f"PRAGMA user_version = {STORE_FORMAT}")
                (found,) = store.execute("PRAGMA user_version").fetchone()
                store.execute("COMMIT")
                if found != STORE_FORMAT:
                    raise InputError(
                        f"{path} must be a result store of format {STORE_FORMAT}, got format {found}; "
                        "upgrade hdsim or name another file"
                    )
                store.execute("PRAGMA synchronous = NORMAL")
                yield store
        except sqlite3.DatabaseError as error:
            raise InputError(f"cannot keep results in {path} ({error}); name another file") from None


def _digest(parts: Sequence[str]) -> str:
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()


@cache
def _code_digest(module: str, sources: tuple[str, ...]) -> str:
    """Identifies the libraries, the source of these packages, and that of `module` if it is hdsim's own."""
    root = Path(__file__).parents[1]
    files = {path for package in sources for path in (root / package).rglob("*.py")} - {Path(__file__)}
    files |= set(root.parent.glob(module.replace(".", "/") + ".py"))
    libraries = [found.version for name in _LIBRARIES for found in metadata.distributions(name=name)]
    return _digest([*libraries, *(path.read_text(encoding="utf-8") for path in sorted(files))])


def _work(
    function: Callable[..., Any], sources: tuple[str, ...], code: str, side_by_side: bool, *job: Any
) -> str | bytes:
    if _code_digest(function.__module__, sources) != code:
        raise ToolError(
            "a worker runs other versions of hdsim, NumPy or PyTorch; install the same everywhere"
        )
    with one_thread() if side_by_side else _one_at_a_time:
        result = function(*job)
    return result if isinstance(result, bytes) else json.dumps(plain(result))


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


class _Parcel:
    """Hides an argument from Dask, which would otherwise search it for tasks and rebuild it."""

    def __init__(self, content: Any) -> None:
        self.content = content

    def __call__(self) -> Any:
        return self.content


def _on_cluster(address: str, work: Callable[..., Any], pending: dict[str, Job]) -> Finished:
    try:
        import distributed
    except ImportError:
        raise ToolError("a scheduler needs Dask; run: pip install 'hdsim[cluster]'") from None
    try:
        distributed.comm.get_address_host_port(address)
        client = distributed.Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {address!r} ({error}); give one such as tcp://HOST:8786"
        ) from None
    with client:
        # Arguments travel as tasks, not scattered, so that the scheduler can replace what a dead worker held.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            arguments = {id(argument): argument for job in pending.values() for argument in job}
            sent = {number: client.submit(_Parcel(value), pure=False) for number, value in arguments.items()}
        futures = {
            client.submit(work, *(sent[id(argument)] for argument in job), pure=False): key
            for key, job in pending.items()
        }
        try:
            for future in distributed.as_completed(futures, loop=client.loop):
                yield futures[future], future.result()
        except (distributed.KilledWorker, CancelledError, distributed.comm.CommClosedError) as error:
            raise ToolError(
                f"the cluster lost a job ({type(error).__name__}); see its logs, and run this again to resume"
            ) from None
        except RuntimeError as error:
            if "deserialization" not in str(error):  # Dask has no class for this error
                raise
            raise ToolError("the scheduler cannot load the jobs; install the same hdsim there too") from None
