"""Verilator's coverage of the generated Verilog under the whole-core scenarios."""

import re
from collections import Counter
from contextlib import closing

import core_bench
import learning_bench
import pytest
from core_designs import LEARNING

from hdsim.cosim.driver import Driver, cached_verilog
from hdsim.cosim.native import NativeTransport


@pytest.mark.verify
@pytest.mark.parametrize("name", LEARNING)
def test_line_coverage(require, tmp_path, capsys, name):
    require("native")
    path, verilog = tmp_path / "coverage.dat", cached_verilog(*LEARNING[name])
    with closing(NativeTransport(verilog, optimisation="-O0", coverage=path)) as transport:
        core = Driver(transport, *LEARNING[name])
        learning_bench.run_all(core)
        core_bench.run_all(core)
    points, hits = Counter(), Counter()
    for kind, count in re.findall(r"\x01page\x02v_(\w+)/.*' (\d+)\n", path.read_text()):
        points[kind] += 1
        hits[kind] += int(count) > 0
    with capsys.disabled():
        print(
            f"\n{name}:", ", ".join(f"{k} {hits[k] / points[k]:.1%} of {points[k]}" for k in sorted(points))
        )
    assert hits["line"] + hits["branch"] >= 0.95 * (points["line"] + points["branch"]) > 0
