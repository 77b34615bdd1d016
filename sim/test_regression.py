import numpy as np

from hdsim.golden.regression import regress
from hdsim.rtl.bus.registers import Command, Register


def test_a_pass_starts_from_zero(bench):
    bench.fill(bench.noise(1))
    bench.engine.regress(bench.windows, bench.rows[[0, 1, 0, 3, 7]])
    bench.check()
    bench.clamps()


def test_large_errors_are_clamped(bench):
    """REGRESS starts from zero, so its step reaches the clamp only if the host then writes the models."""
    config, golden, windows = bench.config, bench.golden, bench.windows.golden
    H = golden.encode(windows, bench.rows)
    rows = np.abs(H.astype(int)).sum(axis=1).argmax(keepdims=True)
    signs = (-1) ** np.arange(config.classes)[:, None] * np.sign(H[rows]).astype(int)
    bench.core.command(Command.REGRESS)
    bench.fill(signs * ((1 << config.accumulator_bits - 1) - 1))
    bench.core.send(bench.X[rows], bench.windows.rtl.tags[rows])
    clamped = regress(config, golden.models[windows.domains[rows[0]]], H, windows.labels, rows)
    assert bench.core.get(Register.OVERFLOWS) == clamped
    bench.check()
