"""Scenarios for the whole core. Each takes a driver, so it runs under any simulator and on any mutant."""

from dataclasses import replace

import numpy as np
import pytest
from datapath_bench import models, windows

from hdsim.cosim.comparison import Tally, compare_inference
from hdsim.cosim.transport import CoreError
from hdsim.engine.predictor import Predictor
from hdsim.rtl.bus import frames
from hdsim.rtl.bus.registers import IDENTITY, MEMORIES, Command, Error, Register, commands
from hdsim.rtl.top import cycles


def assert_matches(core, model, X):
    tally = Tally()
    compare_inference(core, model, X, tally)
    assert tally.compared and not tally.mismatches, tally.first


def assert_holds(core, images):
    for name, image in core.images().items():
        assert np.array_equal(image, images[name]), name


def assert_errors(core, expected):
    """Exactly these errors are set, and they can be cleared."""
    assert Error(core.get(Register.ERRORS)) == expected
    core.put(Register.ERRORS, int(expected))
    assert core.get(Register.ERRORS) == 0


def assert_refused(core, register, value, error):
    assert core.transport.write(register.offset, np.array([value])) == 1, (register, value)
    assert_errors(core, error)


def loaded(core):
    """Load a plausible model. Returns its images, itself, and some windows."""
    rng = np.random.default_rng(0)
    images, model = models(core.config, rng)[0]
    core.load(images)
    return images, model, windows(core.config, rng)


def offer(core, beats, tag=0):
    """Send one frame of any length, and take no result."""
    core.transport.stream(beats[None], np.array([tag]), reply=0, stall=core.stall, patience=10_000)


def inference(core):
    """Plausible, corrupted and extreme models, with ties and saturating inputs, under various stalls."""
    rng = np.random.default_rng(0)
    X = windows(core.config, rng)
    for (images, model), stall in zip(models(core.config, rng), (0.3, 0.7, 0, 0.3), strict=True):
        core.stall = stall
        core.load(images)
        assert_matches(core, model, X)
        assert_holds(core, images)


def quiet_inputs(core):
    """Full-scale noise leaps over an encoder's thresholds. Small samples dwell near them."""
    _, model, X = loaded(core)
    core.stall = 0
    assert_matches(core, model, np.stack([X[0] >> 2, X[1] >> 4, X[2] >> 6]))


def noisy_padding(core):
    """What fills up a channel's last beat is ignored."""
    (_, model, X), config = loaded(core), core.config
    padded = replace(config, samples=core.hardware.beats(config) * core.hardware.samples_per_beat)
    noisy = windows(padded, np.random.default_rng(1))[:3]
    noisy[:, :, : config.samples] = X[:3] >> 2
    core.command(Command.CLASSIFY)
    core.stall, core.config = 0, padded
    words = core.send(noisy, reply=frames.result_words(config))
    core.config = config
    assert np.array_equal(
        frames.parse_results(config, words).scores, Predictor(model).infer(X[:3] >> 2).scores
    )


def long_stalls(core):
    """The reader is so slow that every queue fills."""
    _, model, X = loaded(core)
    core.stall = 0.96
    assert_matches(core, model, X[:1])
    core.stall = 0


def counters(core):
    config, rng = core.config, np.random.default_rng(0)
    X, (images, model) = windows(config, rng), models(config, rng)[1]
    predictor = Predictor(model)
    core.load(images)
    core.command(Command.CLASSIFY)
    core.stall, before = (
        0,
        {
            register: core.get(register)
            for register in Register
            if register.access == "r" and register.offset < Register.ARGUMENT.offset
        },
    )
    words = [core.send(window[None], reply=frames.result_words(config)) for window in X]
    assert np.array_equal(frames.parse_results(config, np.vstack(words)).scores, predictor.infer(X).scores)
    counted = {register: core.get(register) - value for register, value in before.items()}
    assert before[Register.ID] == IDENTITY
    assert (counted[Register.WINDOWS], counted[Register.DROPPED]) == (len(X), 0)
    assert counted[Register.CYCLES] == len(X) * cycles(config, core.hardware)
    assert counted[Register.SATURATED] == sum(
        predictor.saturations[s] for s in ("feature", "element", "score")
    )
    bad = [int(table.erased_rows().sum()) for table in model.tables.values()]
    assert len(X) * max(bad) <= counted[Register.BAD] <= len(X) * sum(bad)
    assert (counted[Register.CORRECTED] > 0) == (config.protect == "secded")


def bad_words(core):
    """A word beyond correction, at either end of any memory, marks the results until it is mended."""
    images, _, X = loaded(core)
    flips = {"none": 0, "parity": 1, "secded": 2}[core.config.protect]
    for name, image in images.items() if flips else ():
        for row, bits in ((0, slice(flips)), (-1, slice(-flips, None))):
            damaged = image.copy()
            damaged[row, bits] ^= 1
            core.load({name: damaged})
            assert core.classify(X[:2]).bad.all(), (name, row)
        damaged[row, -1] ^= 1  # What is left, if anything, can be corrected.
        core.load({name: damaged})
        assert not core.classify(X[:1]).bad.any(), name


def bad_frames(core):
    images, model, X = loaded(core)
    good = frames.sample_frames(core.config, core.hardware, X)[0]
    size, dropped = len(good), core.get(Register.DROPPED)
    lengths = sorted({1, size // 2, size - 1, size + 1, size + 2, 2 * size, 3 * size - 1} - {0, size})
    for length in lengths:
        offer(core, np.resize(good[::-1], (length, good.shape[1])))
        core.settle()
        assert_errors(core, Error.SHORT_FRAME if length < size else Error.LONG_FRAME)
        assert_matches(core, model, X[:1])
    assert core.get(Register.DROPPED) - dropped == len(lengths)
    assert_holds(core, images)


def bad_accesses(core):
    images, model, X = loaded(core)
    core.command(Command.CLASSIFY)
    unknown = sorted(set(range(32)) - set(commands(core.config, core.hardware)))
    for value in (unknown[0], unknown[-1], 1 << 5, 1 << 9, 1 << 31):
        assert_refused(core, Register.COMMAND, value, Error.COMMAND)
    assert core.get(Register.COMMAND) == Command.CLASSIFY
    assert_refused(core, Register.STATUS, 0, Error.ACCESS)
    for register in (Register.MEMORY, Register.ROW, Register.COLUMN):
        assert_refused(core, register, 1 << 20, Error.ACCESS)
    for address in (0x3C, 0xFC):
        words, refused = core.transport.read(address, 1)
        assert (words[0], refused, core.transport.write(address, words)) == (0, 1, 1)
        assert_errors(core, Error.ACCESS)

    region = core.regions["class"]
    for register, value in zip(
        (Register.MEMORY, Register.ROW, Register.COLUMN),
        (region.number, region.rows - 1, region.columns - 1),
        strict=True,
    ):
        core.put(register, value)
    assert core.get(Register.DATA) == frames.image_words(images["class"])[-1, -1]
    core.write_memory("class", frames.image_words(images["class"])[-1], region.rows - 1)
    assert [core.get(r) for r in (Register.MEMORY, Register.ROW, Register.COLUMN)] == [
        region.number,
        region.rows,
        0,
    ]
    assert_refused(core, Register.DATA, 0xFFFFFFFF, Error.ACCESS)
    core.put(Register.MEMORY, len(MEMORIES))
    assert_refused(core, Register.DATA, 0xFFFFFFFF, Error.ACCESS)

    # A result that nobody takes keeps the core busy.
    core.put(Register.MEMORY, region.number)
    good = frames.sample_frames(core.config, core.hardware, X)
    offer(core, good[0])
    core.transport.wait(cycles(core.config, core.hardware))
    assert core.get(Register.STATUS) == 1
    assert_refused(core, Register.DATA, 0xFFFFFFFF, Error.BUSY)
    assert_refused(core, Register.COMMAND, Command.TRACE, Error.BUSY)
    with pytest.raises(CoreError, match="BUSY"):
        core.get(Register.DATA)
    core.transport.wait(1, reset=True)
    assert_matches(core, model, X[:2])
    assert_holds(core, images)


def resets(core):
    """A reset at any moment after a window's last beat loses that window, and nothing else."""
    images, model, X = loaded(core)
    good = frames.sample_frames(core.config, core.hardware, X)[0]
    for delay in np.linspace(0, cycles(core.config, core.hardware) - len(good), 7, dtype=int).tolist():
        offer(core, good)
        core.transport.wait(delay)
        core.transport.wait(1, reset=True)
        assert [core.get(r) for r in (Register.STATUS, Register.ERRORS, Register.COMMAND)] == [0, 0, 0]
        assert_matches(core, model, X[1:2])
    assert_holds(core, images)


def run_all(core):
    for scenario in (
        counters,
        quiet_inputs,
        noisy_padding,
        long_stalls,
        inference,
        bad_words,
        bad_frames,
        bad_accesses,
        resets,
    ):
        scenario(core)
