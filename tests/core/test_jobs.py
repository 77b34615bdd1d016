import os
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from hdsim.core import jobs
from hdsim.core.errors import InputError, ToolError
from hdsim.core.jobs import Runner

calls = []


def total(values, extra):
    calls.append(extra)
    if extra is None:
        raise InputError("no extra")
    return {"total": values.sum() + extra}


@pytest.fixture
def runner(tmp_path):
    calls.clear()
    return Runner(store=tmp_path / "new" / "jobs.sqlite")


@pytest.mark.parametrize("side_by_side", [False, True])
def test_results_come_in_order_and_each_is_computed_once(runner, side_by_side):
    def run(extras):
        return runner.map(total, [(np.arange(4), extra) for extra in extras], "", side_by_side=side_by_side)

    assert run([3, 1, 3]) == [{"total": 9}, {"total": 7}, {"total": 9}]
    assert run([1, 2]) == [{"total": 7}, {"total": 8}]
    assert sorted(calls) == [1, 2, 3]


def test_changed_data_or_code_is_computed_afresh(runner, monkeypatch):
    values = np.zeros(10_000, int)
    runner.map(total, [(values, 0)], "")
    values[5_000] = 1
    assert runner.map(total, [(values, 0)], "") == [{"total": 1}]
    monkeypatch.setattr(jobs, "_code_digest", lambda *_: "another release")
    runner.map(total, [(values, 0)], "")
    assert len(calls) == 3


def test_a_failure_keeps_what_finished_before_it(runner):
    with pytest.raises(InputError, match="no extra"):
        runner.map(total, [(np.ones(1), 1), (np.ones(1), None)], "")
    runner.map(total, [(np.ones(1), 1)], "")
    assert calls == [1, None]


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
    with pytest.raises(InputError, match="another file"):
        Runner(store=path).map(bytes, [(2,)], "")
    assert path.read_bytes() == before


def test_a_malformed_scheduler_address_is_one_error():
    pytest.importorskip("distributed")
    with pytest.raises(InputError, match="no Dask scheduler"):
        Runner(resume=False, scheduler="nonsense://").map(bytes, [(2,)], "")


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    local = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(n_workers=1, **local) as cluster:
        yield cluster


def test_a_job_that_takes_its_worker_down_is_one_error(cluster):
    cluster.scheduler.allowed_failures = 0
    with pytest.raises(ToolError, match="again to resume"):
        Runner(resume=False, scheduler=cluster.scheduler_address).map(os._exit, [(1,)], "")


class NotInstalled:
    """Fails to load on the scheduler, as functions and arguments all do where hdsim is missing."""

    def __init__(self):
        self.__qualname__ = "job"

    def __call__(self, value):
        return 0

    def __reduce__(self):
        return __import__, ("a_module_that_the_scheduler_lacks",)


def test_a_scheduler_that_lacks_the_code_is_one_error(cluster):
    with pytest.raises(ToolError, match="install the same hdsim"):
        Runner(resume=False, scheduler=cluster.scheduler_address).map(NotInstalled(), [(NotInstalled(),)], "")
