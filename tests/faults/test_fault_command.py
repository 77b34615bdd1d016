import csv
import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress

import pytest

from hdsim import BaselineHD
from hdsim.cli import main
from hdsim.core.jobs import Runner
from hdsim.faults import Campaign, run_campaign

QUICK = ["--method", "baseline", "--dim", "64", "--no-resume"]


def hdsim(capsys, *arguments):
    with pytest.raises(SystemExit) as stop:
        main([*map(str, arguments)])
    return stop.value.code, *capsys.readouterr()


def wait_for_results(store, count):
    """The number of finished jobs, once it has reached `count`."""
    deadline = time.monotonic() + 120
    while time.monotonic() < deadline:
        time.sleep(0.01)
        with suppress(sqlite3.Error), closing(sqlite3.connect(f"file:{store}?mode=ro", uri=True)) as results:
            if (found := results.execute("SELECT count(*) FROM results").fetchone()[0]) >= count:
                return found
    raise TimeoutError(store)


def test_json_csv_and_html_hold_the_same_campaign(small, tmp_path, capsys):
    options = ["--bits", "1,8", "--rates", "0.01,0.15", "--trials", 3, "--memory", "class"]
    status, out, _ = hdsim(capsys, "faults", small, *QUICK, *options, "--json", "-o", tmp_path)
    rows = json.loads(out)["rows"]
    assert status == 0
    assert [(row["bits"], row["rate"]) for row in rows] == [(1, 0.01), (1, 0.15), (8, 0.01), (8, 0.15)]
    assert Campaign.load(tmp_path / "faults.json").to_dict()["rows"] == rows
    written = list(csv.DictReader((tmp_path / "faults.csv").read_text().splitlines()))
    assert [float(row["ci95_high"]) for row in written[:4]] == [row["ci95"][1] for row in rows]
    page = (tmp_path / "faults.html").read_text()
    assert page.count("<img") == 3 and f"{rows[3]['accuracy']:.2%}" in page


def test_a_saved_model_runs_at_its_own_width(small, tmp_path, capsys):
    hdsim(capsys, "train", small, *QUICK[:4], "--bits", 2, "--holdout", 1, "-o", tmp_path / "m.hdsim")
    command = ["faults", small, "--model", tmp_path / "m.hdsim", "--holdout", 1, "--no-resume"]
    status, out, _ = hdsim(capsys, *command)
    assert status == 0 and "2-bit" in out and "8-bit" not in out and "all memories" in out
    status, _, error = hdsim(capsys, *command, "--dim", 32)
    assert status == 2 and "leave out --dim" in error


@pytest.mark.parametrize(
    "option", ["--rates=1%", "--bits=float", "--fault=melt", "--protect=crc", "--seed=-1"]
)
def test_bad_options_get_one_line(small, capsys, option):
    status, out, error = hdsim(capsys, "faults", small, *QUICK, option)
    assert (status, out, error.count("\n")) == (2, "", 1)


def test_a_killed_campaign_resumes_with_nothing_lost_or_counted_twice(small, data, tmp_path, monkeypatch):
    from hdsim.faults.trials import Bench

    store, plan = tmp_path / "jobs", {"bits": 1, "rates": 0.1, "memory": "all", "trials": 1000}
    options = [f"--{name}={value}" for name, value in plan.items()]
    command = [sys.executable, "-c", "from hdsim.cli import main; main()", "faults", small, *QUICK[:4]]
    with subprocess.Popen([*command, *options, "--store", store]) as process:
        try:
            wait_for_results(store, 30)
        finally:
            process.kill()
    kept, ran, trial = wait_for_results(store, 30) - 3, [], Bench.trial
    monkeypatch.setattr(Bench, "trial", lambda *arguments: ran.append(1) or trial(*arguments))
    resumed = run_campaign(BaselineHD(dim=64), data, runner=Runner(store=store), **plan)
    assert 0 < len(ran) == 3 * 1000 - 10 * kept
    assert resumed == run_campaign(BaselineHD(dim=64), data, runner=Runner(resume=False), **plan)


def test_a_cluster_that_loses_a_worker_gives_the_local_result(data, tmp_path):
    distributed = pytest.importorskip("distributed")
    model, plan = BaselineHD(dim=64), {"bits": (1, 8), "rates": (0.01, 0.1), "trials": 100}
    workers = {"n_workers": 2, "threads_per_worker": 1, "worker_dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(host="127.0.0.1", dashboard_address="127.0.0.1:0", **workers) as cluster,
        ThreadPoolExecutor(1) as pool,
    ):
        runner = Runner(store=tmp_path / "jobs", scheduler=cluster.scheduler_address)
        running = pool.submit(run_campaign, model, data, runner=runner, **plan)
        finished = wait_for_results(runner.store, 6)
        os.kill(cluster.workers[0].pid, signal.SIGKILL)
        assert finished < 123
        assert running.result() == run_campaign(model, data, runner=Runner(resume=False), **plan)
