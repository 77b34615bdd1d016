"""A learning core beside the golden engine, for the benches of the blocks that train."""

from importlib import import_module

import numpy as np
from datapath_bench import windows

from hdsim.cosim.comparison import Tally
from hdsim.cosim.lockstep import Lockstep
from hdsim.model.config import VIEW_BITS
from hdsim.model.trained import InputScaling
from hdsim.rtl.bus.registers import Command, Register

#: Each is a file of hdsim/rtl, whose bench in test_NAME.py takes only the `bench` fixture.
BLOCKS = ("drawing", "calibration", "learner", "regression", "ranking", "ensemble", "descriptor", "ordering")


class Bench:
    """Both engines with the same drawn and calibrated encoder and all else zero, and eight windows.

    `engine` gives each operation to both. Nothing that the core did before is left in it.
    """

    def __init__(self, core):
        self.core, self.config, self.rng, self.tally = core, core.config, np.random.default_rng(1), Tally()
        config = core.config
        scaling = InputScaling(np.zeros(config.inputs, np.float32), np.ones(config.inputs, np.float32))
        self.engine = Lockstep(core, scaling, self.tally)
        self.golden = golden = self.engine.golden
        self.X = np.concatenate([windows(config, self.rng), windows(config, self.rng)[:2] // 3])
        self.rows, self.dims = np.arange(len(self.X)), np.arange(config.dim)
        self.windows = self.engine.windows(
            self.X, self.rows % config.classes, self.rows // 2 % config.domains
        )
        golden.prepare(self.windows.golden, self.rows[:4])
        golden.regenerate(self.dims, 0xFEDCBA98, 0)
        golden.calibrate(self.windows.golden, self.rows[[0, 1, 2, 6]], self.dims)
        core.stall = 0.2
        core.transport.wait(1, reset=True)
        core.load(golden.model().images())
        core.command(Command.UNLOCK)
        core.write_memory("accumulators", np.zeros(core.regions["accumulators"][1:]))

    def check(self):
        """Every result so far, and every memory, is the same in both engines."""
        self.engine.compare_memories("now")
        assert not self.tally.mismatches, self.tally.first

    def clamps(self):
        """How many accumulators were clamped, on which both engines must agree."""
        count = self.core.get(Register.OVERFLOWS)
        assert count == self.golden.saturations.counts["accumulator"]
        return count

    def fill(self, models):
        self.golden.models[:] = models
        self.core.write_memory("accumulators", self.golden.models)

    def noise(self, headroom):
        top = 1 << (self.config.accumulator_bits - 1 - headroom)
        return self.rng.integers(-top, top, self.golden.models.shape)

    def awkward(self):
        """Rows that are absent though not zero, zero, a lone spike, and the most negative."""
        models, bits = self.noise(0), self.config.accumulator_bits
        models[0, 0] = self.rng.integers(0, 1 << (bits - VIEW_BITS), self.config.dim)
        models[:, 1] = 0
        models[-1, -1], models[0, -1] = 0, -(1 << (bits - 1))
        models[-1, -1, 0] = -5000
        return models


def run_all(core, blocks=BLOCKS):
    """Run the benches of `blocks` on any learning core. Only SMORE's has descriptors."""
    for block in blocks:
        if block != "descriptor" or core.config.head.keeps_domains:
            for name, test in vars(import_module(f"test_{block}")).items():
                if name.startswith("test_"):
                    test(Bench(core))
