import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest

from hdsim.core import jobs
from hdsim.core.errors import InputError, ToolError
from hdsim.core.jobs import Runner


def total(values, extra):
    print(f"{extra} ", end="")
    if extra is None:
        raise InputError("no extra")
    return {"total": values.sum() + extra}


@pytest.fixture
def calls(capsys):
    """The jobs that ran since it was last asked."""
    return lambda: sorted(capsys.readouterr().out.split())


@pytest.fixture
def runner(tmp_path):
    return Runner(store=tmp_path / "new" / "jobs.sqlite")


@pytest.mark.parametrize("side_by_side", [False, True])
def test_results_come_in_order_and_each_is_computed_once(runner, calls, side_by_side):
    def run(extras):
        return runner.map(total, [(np.arange(4), extra) for extra in extras], "", side_by_side=side_by_side)

    assert run([3, 1, 3]) == [{"total": 9}, {"total": 7}, {"total": 9}]
    assert run([1, 2]) == [{"total": 7}, {"total": 8}]
    assert calls() == ["1", "2", "3"]


def test_changed_data_or_code_is_computed_afresh(runner, calls, monkeypatch):
    values = np.zeros(10_000, int)
    runner.map(total, [(values, 0)], "")
    values[5_000] = 1
    assert runner.map(total, [(values, 0)], "") == [{"total": 1}]
    monkeypatch.setattr(jobs, "_code_digest", lambda *_: "another release")
    runner.map(total, [(values, 0)], "")
    assert len(calls()) == 3


def test_a_failure_keeps_what_finished_before_it(runner, calls):
    with pytest.raises(InputError, match="no extra"):
        runner.map(total, [(np.ones(1), 1), (np.ones(1), None)], "")
    runner.map(total, [(np.ones(1), 1)], "")
    assert calls() == ["1", "None"]


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("kept", [0, 0.3, 0.99, "a bit flipped"])
def test_a_damaged_store_gives_right_results_and_is_mended(tmp_path, monkeypatch, calls, named, kept):
    monkeypatch.setenv("HDSIM_CACHE", str(tmp_path))
    runner = Runner(store=tmp_path / "mine" if named else None)

    def run():
        return runner.map(total, [(np.zeros(1, int), np.full(3000, extra)) for extra in range(4)], "")

    right = run()
    path = runner.store or tmp_path / "jobs/results.sqlite"
    whole = path.read_bytes()
    path.write_bytes(
        whole.replace(b"2, 2", b"2, 3", 1) if isinstance(kept, str) else whole[: int(kept * len(whole))]
    )
    assert run() == right
    calls()
    assert run() == right and not calls()


def test_bytes_stay_bytes(runner):
    assert runner.map(bytes, [(2,)], "") == runner.map(bytes, [(2,)], "") == [b"\0\0"]


def test_without_resume_nothing_is_written(tmp_path):
    Runner(store=tmp_path / "jobs", resume=False).map(bytes, [(2,)], "")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    "script", [None, "CREATE TABLE mine (x)", "CREATE TABLE results (x); PRAGMA user_version = 2"]
)
def test_another_file_is_refused_and_left_as_it_was(tmp_path, script):
    path = tmp_path / "other"
    if script:
        with closing(sqlite3.connect(path)) as database:
            database.executescript(script)
    else:
        path.write_text("notes that matter\n" * 100)
    before = path.read_bytes()
    with pytest.raises(InputError, match=r"another (file|name)"):
        Runner(store=path).map(bytes, [(2,)], "")
    assert path.read_bytes() == before


def test_a_malformed_scheduler_address_is_one_error():
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="no Dask scheduler"):
        Runner(resume=False, scheduler="nonsense://").map(bytes, [(2,)], "")


@pytest.fixture
def cluster(request):
    distributed = pytest.importorskip("distributed")
    local = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(n_workers=getattr(request, "param", 1), **local) as cluster:
        yield cluster


def test_a_job_that_takes_its_worker_down_is_one_error(cluster):
    cluster.scheduler.allowed_failures = 0
    with pytest.raises(ToolError, match="again to resume"):
        Runner(resume=False, scheduler=cluster.scheduler_address).map(os._exit, [(1,)], "")


class NotInstalled:
    """Fails to load on a worker, as functions and arguments all do where hdsim is missing."""

    def __reduce__(self):
        return __import__, ("a_module_that_the_worker_lacks",)


def test_a_worker_that_lacks_the_code_is_one_error(cluster):
    with pytest.raises(ToolError, match="install the same hdsim"):
        Runner(resume=False, scheduler=cluster.scheduler_address).map(repr, [(NotInstalled(),)], "")


@pytest.mark.parametrize("cluster", [0], indirect=True)
def test_a_scheduler_with_no_workers_is_one_error(cluster, monkeypatch):
    monkeypatch.setattr("hdsim.core.cluster.PATIENCE", 2)
    with pytest.raises(ToolError, match="no workers"):
        Runner(resume=False, scheduler=cluster.scheduler_address).map(bytes, [(2,)], "")


@pytest.mark.parametrize("cluster", [0], indirect=True)
def test_a_scheduler_that_stops_is_one_error(cluster, monkeypatch):
    from distributed import Client

    wait = Client.wait_for_workers

    def stop_and_wait(*arguments, **keywords):
        cluster.close()
        wait(*arguments, **keywords)

    monkeypatch.setattr("hdsim.core.cluster.PATIENCE", 2)
    monkeypatch.setattr(Client, "wait_for_workers", stop_and_wait)
    with pytest.raises(ToolError, match="stopped answering"):
        Runner(resume=False, scheduler=cluster.scheduler_address).map(bytes, [(2,)], "")


SCRIPT = """
import sys
from dataclasses import dataclass

import helper
from hdsim.core.jobs import Runner
from hdsim.core.kernel import kernel
from hdsim.core.registry import Registry

@kernel()
def doubled(value):
    return 2 * value

@dataclass(frozen=True)
class Mine:
    def value(self):
        return doubled({own}) + helper.value()

def job(mine, name):
    return mine.value() + Registry("term", {{}})[name]()

Registry("term", {{}}).register("mine", lambda: {registered})
print(*Runner(store="store", scheduler=sys.argv[1]).map(job, [(Mine(), "mine")], ""))
"""


def test_a_users_code_reaches_workers_and_is_followed_by_the_store(cluster, tmp_path):
    def run(own=1, beside=10, registered=100, scheduler=cluster.scheduler_address):
        (tmp_path / "helper.py").write_text(f"def value():\n    return {beside}")
        (tmp_path / "mine.py").write_text(SCRIPT.format(own=own, registered=registered))
        return int(subprocess.check_output([sys.executable, "-B", "mine.py", scheduler], cwd=tmp_path))

    assert [run(), run(own=2, beside=20), run(registered=200)] == [112, 124, 212]
    assert run(scheduler="nonsense://") == 112  # from the store, so no scheduler is asked
