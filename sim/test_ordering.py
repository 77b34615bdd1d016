import numpy as np
from core_bench import assert_errors, assert_refused, offer

from hdsim.model.config import STEP_LIMIT
from hdsim.rtl.bus import frames
from hdsim.rtl.bus.registers import Command, Error, Register


def test_misuse_changes_nothing(bench):
    """Bad labels, bad frames, commands out of order and a reset all leave every memory as it was."""
    core, config = bench.core, bench.config
    good = frames.sample_frames(config, core.hardware, bench.X)[0]
    bench.fill(bench.noise(2))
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
    core.send(bench.X[:3])
    assert_refused(core, Register.COMMAND, Command.DEVIATE, Error.COMMAND)
    core.send(bench.X[:1])
    core.command(Command.DEVIATE)
    core.send(bench.X[:2])
    assert_refused(core, Register.COMMAND, Command.CALIBRATE, Error.COMMAND)
    if config.adaptive:
        core.command(Command.SURVEY, 1)
        core.send(bench.X[:1])
        assert_refused(core, Register.COMMAND, Command.SET_THRESHOLD, Error.COMMAND)
    bench.check()
