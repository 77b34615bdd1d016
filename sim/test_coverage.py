"""Verilator's coverage of the generated Verilog under the whole-core scenarios. `-rP` shows the figures."""

import re
from collections import Counter
from contextlib import closing

import core_bench
import pytest
import training_bench
from core_designs import LEARNING

from hdsim.cosim.driver import Driver
from hdsim.cosim.native import NativeTransport
from hdsim.rtl.top import core_verilog


@pytest.mark.verify
@pytest.mark.parametrize("name", LEARNING)
def test_line_coverage(require, tmp_path, name):
    require("native")
    path, verilog = tmp_path / "coverage.dat", core_verilog(*LEARNING[name])
    with closing(NativeTransport(verilog, optimisation="-O0", coverage=path)) as transport:
        core = Driver(transport, *LEARNING[name])
        training_bench.run_all(core)
        core_bench.run_all(core)
    points, hits = Counter(), Counter()
    lines = verilog.splitlines()
    for line, kind, count in re.findall(r"\x01l\x02(\d+).*\x01page\x02v_(\w+)/.*' (\d+)\n", path.read_text()):
        # Yosys opens each `always @*` with an empty test of this constant, which is no part of the design.
        if "time_zero" not in lines[int(line) - 1]:
            points[kind] += 1
            hits[kind] += int(count) > 0
    print(", ".join(f"{kind} {hits[kind] / points[kind]:.1%} of {points[kind]}" for kind in sorted(points)))
    assert hits["line"] + hits["branch"] >= 0.95 * (points["line"] + points["branch"]) > 0
