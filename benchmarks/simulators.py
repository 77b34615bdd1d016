"""Cycles a second for each simulator, on the default model for `watch`.

Each runs at its best: compiled with optimisation, its clock driven from C, and with no stalls or traces.
"""

from contextlib import ExitStack
from functools import partial

from benchmarks.common import race
from hdsim import Accord, load_data
from hdsim.cosim.driver import simulated_core
from hdsim.engine.predictor import Predictor
from hdsim.report.tables import TextTable, print_table
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.top import cycles

WINDOWS = {"icarus": 2, "verilator": 40, "native": 400}


def main() -> None:
    data = load_data("watch")
    model = Accord().fit(data.X, data.y, data.domains).model_
    hardware, samples = Hardware.suited(model.config), Predictor(model).samples(data.X)
    with ExitStack() as stack:
        jobs = {}
        for simulator, count in WINDOWS.items():
            core = stack.enter_context(simulated_core(model.config, hardware, simulator, optimisation="-O2"))
            core.load(model.images())
            jobs[simulator] = partial(core.classify, samples[:count])
        seconds = race(jobs, turns=3)
    each = cycles(model.config, hardware)
    rates = {simulator: count * each / seconds[simulator] for simulator, count in WINDOWS.items()}
    rows = [[name, f"{rate:,.0f}", f"{rate / rates['verilator']:.2f}x"] for name, rate in rates.items()]
    title = f"accord on watch, {hardware.lanes} lanes, {each:,} cycles a window"
    print_table(TextTable(["simulator", "cycles a second", "ratio"], rows, title))


if __name__ == "__main__":
    main()
