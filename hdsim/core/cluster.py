"""Running jobs on a Dask cluster, with the user's own code that they need."""

import operator
import queue
import sys
import warnings
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack
from functools import partial
from typing import Any

from hdsim.core.errors import InputError, ToolError
from hdsim.core.fingerprint import Fingerprint, package_digest

#: Seconds to wait for a scheduler to answer, and for one with no workers to get one.
PATIENCE = 15


def on_cluster(
    address: str, work: Callable[..., Any], pending: dict[str, tuple[Any, ...]], code: Sequence[Fingerprint]
) -> Generator[tuple[str, Any]]:
    """Each key of `pending` with `work(*job)`, as they finish. `code` has the prints of all that is sent."""
    try:
        import distributed
    except ImportError:
        raise ToolError("a scheduler needs Dask; run: pip install 'hdsim[cluster]'") from None
    try:
        distributed.comm.get_address_host_port(address)
        client = distributed.Client(address, timeout=PATIENCE, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"no Dask scheduler answers at {address!r} ({error}); give one such as tcp://HOST:8786"
        ) from None
    packages = {name: package_digest(name) for each in code for name in each.installed}
    checked = partial(_checked, packages, work)
    with client:
        arguments = (argument for job in pending.values() for argument in job)
        sent = _send(client, [checked, *arguments], {name for each in code for name in each.local})
        futures = {
            client.submit(operator.call, *(sent[id(item)] for item in (checked, *job)), pure=False): key
            for key, job in pending.items()
        }
        finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        for future in futures:
            future.add_done_callback(finished.put)
        try:
            while futures:
                try:
                    future = finished.get(timeout=1)
                except queue.Empty:
                    _wait_for_a_worker(client, address)
                else:
                    yield futures.pop(future), future.result()
        except (distributed.KilledWorker, CancelledError, distributed.comm.CommClosedError) as error:
            raise ToolError(
                f"the cluster lost a job ({type(error).__name__}); see its logs, and run this again to resume"
            ) from None
        except ImportError as error:
            raise ToolError(
                f"a worker cannot load the jobs ({error}); install the same hdsim and plug-ins there too"
            ) from None


def _send(client: Any, items: Iterable[Any], local: set[str]) -> dict[int, Any]:
    """A future for each distinct item, by its id. The code of the modules `local` travels along.

    Items go as tasks, not scattered, so that the scheduler can replace what a dead worker held. They go
    pickled, which keeps Dask from searching them for tasks, and spares the scheduler from needing hdsim.
    """
    import cloudpickle

    with ExitStack() as stack, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        for name in (local & sys.modules.keys()) - cloudpickle.list_registry_pickle_by_value():
            cloudpickle.register_pickle_by_value(sys.modules[name])
            stack.callback(cloudpickle.unregister_pickle_by_value, sys.modules[name])
        return {
            number: client.submit(cloudpickle.loads, cloudpickle.dumps(item), pure=False)
            for number, item in {id(item): item for item in items}.items()
        }


def _checked(packages: dict[str, str], work: Callable[..., Any], *job: Any) -> Any:
    for name, digest in packages.items():
        if package_digest(name) != digest:
            raise ToolError(f"a worker has another version of {name}; install the same everywhere")
    return work(*job)


def _wait_for_a_worker(client: Any, address: str) -> None:
    try:
        client.wait_for_workers(1, timeout=PATIENCE)
    except TimeoutError:
        raise ToolError(
            f"the Dask scheduler has had no workers for {PATIENCE} s; start one with "
            f"`dask worker {address}`, and run this again to resume"
        ) from None
    except OSError, CancelledError:
        raise ToolError(
            f"the Dask scheduler at {address} stopped answering; start it, and run this again to resume"
        ) from None
