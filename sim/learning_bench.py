"""Scenarios for the learning logic, each operation checked against the golden engine as it ends."""

import numpy as np
from core_bench import assert_errors, assert_matches, assert_refused, offer
from datapath_bench import windows

from hdsim.core.config import STEP_LIMIT, VIEW_BITS
from hdsim.core.model import InputScaling
from hdsim.cosim.comparison import Tally
from hdsim.cosim.lockstep import Lockstep
from hdsim.golden.regression import regress
from hdsim.rtl import frames
from hdsim.rtl.registers import Command, Error, Register


class Bench:
    """Both engines with the same drawn and calibrated encoder, and eight windows."""

    def __init__(self, core):
        self.core, self.config, self.rng, self.tally = core, core.config, np.random.default_rng(1), Tally()
        config = core.config
        scaling = InputScaling(np.zeros(config.channels, np.float32), np.ones(config.channels, np.float32))
        self.engine = Lockstep(core, scaling, self.tally)
        self.X = np.concatenate([windows(config, self.rng), windows(config, self.rng)[:2] // 3])
        self.rows, self.dims = np.arange(len(self.X)), np.arange(config.dim)
        self.windows = self.engine.windows(
            self.X, self.rows % config.classes, self.rows // 2 % config.domains
        )
        self.engine.prepare(self.windows, self.rows[:4])
        self.engine.regenerate(self.dims, 0xFEDCBA98, 0)
        self.engine.calibrate(self.windows, self.rows[[0, 1, 2, 6]], self.dims)
        self.check()

    def check(self):
        self.engine.compare_memories("now")
        assert not self.tally.mismatches, self.tally.first

    def fill(self, models):
        self.engine.golden.models[:] = models
        self.core.write_memory("accumulators", self.engine.golden.models)

    def noise(self, headroom):
        top = 1 << (self.config.accumulator_bits - 1 - headroom)
        return self.rng.integers(-top, top, self.engine.golden.models.shape)

    def awkward(self):
        """Rows that are absent though not zero, zero, a lone spike, and the most negative."""
        models, bits = self.noise(0), self.config.accumulator_bits
        models[0, 0] = self.rng.integers(0, 1 << (bits - VIEW_BITS), self.config.dim)
        models[:, 1] = 0
        models[-1, -1], models[0, -1] = 0, -(1 << (bits - 1))
        models[-1, -1, 0] = -5000
        return models


def regeneration(b):
    some = b.dims[::2]
    b.fill(b.noise(2))
    before = b.core.get(Register.REGENERATED)
    b.engine.regenerate(some, 7, 0xFFFFFFF0)
    assert b.core.get(Register.REGENERATED) - before == len(some)
    b.engine.calibrate(b.windows, b.rows[4:6], some)
    b.engine.bundle(b.windows, b.rows[:5], some, b.config.bundle_step(3) | 0x81)
    b.engine.normalise(some)
    b.check()
    b.engine.encode(b.windows, b.rows[:2])
    assert not b.tally.mismatches, b.tally.first


def updates(b):
    """From zero, where every cosine ties; from noise; and at the largest rate, into saturation."""
    clamped = b.core.get(Register.OVERFLOWS) - b.engine.golden.saturations.counts["accumulator"]
    for models, rate in (
        (0, b.config.rate(0.3)),
        (b.noise(3), b.config.rate(0.05)),
        (b.awkward(), STEP_LIMIT),
    ):
        b.fill(models)
        assert b.engine.train(b.windows, b.rows[::-1][2:], rate) > 0
        b.check()
    b.engine.bundle(b.windows, b.rows[[0, 3] * 3], b.dims, STEP_LIMIT)
    b.engine.regress(b.windows, b.rows[[0, 1, 0, 3, 7]])
    b.check()
    assert b.core.get(Register.OVERFLOWS) - b.engine.golden.saturations.counts["accumulator"] == clamped


def large_errors(b):
    """REGRESS starts from zero, so its step reaches the clamp only if the host then writes the models."""
    golden, windows = b.engine.golden, b.windows.golden
    H = golden.encode(windows, b.rows)
    rows = np.abs(H.astype(int)).sum(axis=1).argmax(keepdims=True)
    signs = (-1) ** np.arange(b.config.classes)[:, None] * np.sign(H[rows]).astype(int)
    b.core.command(Command.REGRESS)
    b.fill(signs * ((1 << b.config.accumulator_bits - 1) - 1))
    b.core.send(b.X[rows], b.windows.rtl.tags[rows])
    regress(b.config, golden.models[windows.domains[rows[0]]], H, windows.labels, rows)
    b.check()


def ranking(b):
    """Repeated columns make ties on both sides of the cut."""
    models = b.awkward()
    models[:, :, 1:] = b.noise(1)[:, :, b.dims[1:] % 3] * (models[:, :, 1:] != 0)
    models[0, 0] = 1
    b.fill(models)
    for criterion, count in (("variance", 1), ("variance", (b.config.dim + 1) // 2), ("disagreement", 3)):
        assert len(b.engine.rank(criterion, count)) == min(count, b.config.dim)
    b.check()


def deployment(b):
    b.fill(b.awkward())
    b.engine.ensemble(np.array([3, 0xFFFFFF, 70_000] * b.config.domains)[: b.config.domains])
    b.engine.quantize()
    b.check()
    b.engine.normalise(b.dims)
    if b.config.adaptive:
        for _ in range(2):
            b.engine.describe(b.windows, b.rows[:4], b.config.bundle_step(2))
        b.engine.set_threshold(12345)
        b.check()
        b.engine.calibrate_threshold(b.windows, b.rows[[0, 1, 2, 5, 6]], 1)
    assert_matches(b.core, b.engine.model(), b.X[:3])
    assert not b.tally.mismatches, b.tally.first


def misuse(b):
    """Bad labels, bad frames, commands out of order and a reset all leave every memory as it was."""
    core, config = b.core, b.config
    good = frames.sample_frames(config, core.hardware, b.X)[0]
    b.fill(b.noise(2))
    core.command(Command.BUNDLE, 1000)
    for beats, tag, error in (
        (good, config.classes, Error.LABEL),
        (good, config.domains << frames.TAG_SLOT, Error.LABEL),
        (np.vstack([good, good]), 0, Error.LONG_FRAME),
    ):
        offer(core, beats, tag)
        core.settle()
        assert_errors(core, error)
    offer(core, good)
    core.transport.wait(1, reset=True)

    for command in (Command.DEVIATE, Command.CALIBRATE, Command.ENSEMBLE, Command.STORE_DESCRIPTORS):
        assert_refused(core, Register.COMMAND, command, Error.COMMAND)
    core.put(Register.ARGUMENT, STEP_LIMIT + 1)
    assert_refused(core, Register.COMMAND, Command.TRAIN, Error.COMMAND)
    core.command(Command.SUM)
    core.send(b.X[:3])
    assert_refused(core, Register.COMMAND, Command.DEVIATE, Error.COMMAND)
    core.send(b.X[:1])
    core.command(Command.DEVIATE)
    core.send(b.X[:2])
    assert_refused(core, Register.COMMAND, Command.CALIBRATE, Error.COMMAND)
    if config.adaptive:
        core.command(Command.SURVEY, 1)
        core.send(b.X[:1])
        assert_refused(core, Register.COMMAND, Command.SET_THRESHOLD, Error.COMMAND)
    b.check()


def run_all(core):
    core.stall = 0.2
    bench = Bench(core)
    for scenario in (regeneration, updates, large_errors, ranking, deployment, misuse):
        scenario(bench)
