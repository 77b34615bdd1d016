import numpy as np
from core_bench import assert_errors, assert_holds, assert_refused, offer

from hdsim.model.config import STEP_LIMIT
from hdsim.rtl.bus import frames
from hdsim.rtl.bus.registers import SELECTED, Command, Error, Register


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
    if config.head.keeps_domains:
        core.command(Command.SURVEY, 1)
        core.send(bench.X[:1])
        assert_refused(core, Register.COMMAND, Command.SET_THRESHOLD, Error.COMMAND)
    bench.check()


def _loaded(bench):
    """A core that has just been given a model. Returns its images."""
    images = bench.golden.model().images()
    bench.core.load(images)
    bench.core.write_memory("sizes", np.ones(bench.config.domains))
    return images


def _refuses(core, *commands):
    for command in commands:
        assert_refused(core, Register.COMMAND, command, Error.COMMAND)


def _teach(bench, command, labels, *, step=1000, selected=False):
    """Send a window of each of `labels` in the first domain, and normalise."""
    labels = np.array(labels)
    bench.core.command(command, step, selected=selected)
    bench.core.send(bench.X[labels % len(bench.X)], labels)
    bench.core.command(Command.NORMALISE)


def _measure(bench):
    for command in (Command.SUM, Command.DEVIATE):
        bench.core.command(command)
        bench.core.send(bench.X[:2])


def _deploy(core):
    core.command(Command.ENSEMBLE)
    core.command(Command.QUANTIZE)


def _is_bad(bench):
    return bench.core.classify(bench.X[:1]).bad.item()


def test_no_partial_training_reaches_a_loaded_model(bench):
    core, classes = bench.core, range(bench.config.classes)
    images = _loaded(bench)
    _refuses(core, Command.QUANTIZE, Command.ENSEMBLE, Command.REGENERATE, Command.REGENERATE + SELECTED)
    _measure(bench)
    _refuses(core, Command.PREPARE, Command.CALIBRATE, Command.CALIBRATE + SELECTED)
    # The accumulators are not this model's, whatever they then learn; REGRESS zeroes them.
    for command, labels in ((Command.TRAIN, [1]), (Command.BUNDLE, classes), (Command.REGRESS, classes[1:])):
        _teach(bench, command, labels)
        _refuses(core, Command.ENSEMBLE, Command.QUANTIZE)
    for options in ({"step": 0}, {"selected": True}):
        _teach(bench, Command.BUNDLE, [0], **options)
        _refuses(core, Command.ENSEMBLE)
    if bench.config.head.keeps_domains:
        core.command(Command.DESCRIBE, 1000)
        for domain in range(1, bench.config.domains):
            core.send(bench.X[:1], np.array([domain << frames.TAG_SLOT]))
        _refuses(core, Command.STORE_DESCRIPTORS)
    core.transport.wait(1, reset=True)
    _refuses(core, Command.REGENERATE, Command.QUANTIZE)
    assert_holds(core, images)
    assert not _is_bad(bench)


def test_only_the_models_own_ensemble_is_deployed(bench):
    core, config, classes = bench.core, bench.config, range(bench.config.classes)
    _loaded(bench)
    _teach(bench, Command.REGRESS, classes)
    _refuses(core, Command.QUANTIZE)
    core.write_memory("sizes", np.arange(config.domains))  # The domain that has learned has no weight.
    _refuses(core, Command.ENSEMBLE)
    core.write_memory("sizes", np.ones(config.domains))
    _deploy(core)
    _refuses(core, Command.REGENERATE)

    # A model that was trained here may go on learning, from any windows.
    core.command(Command.TRAIN, 1000)
    core.send(bench.X[:1], np.array([1]))
    _refuses(core, Command.QUANTIZE)
    core.command(Command.ENSEMBLE)
    if config.head.keeps_domains:
        _refuses(core, Command.QUANTIZE)
        core.command(Command.NORMALISE)
    core.command(Command.QUANTIZE)

    _loaded(bench)
    _refuses(core, Command.QUANTIZE, Command.ENSEMBLE)
    models = bench.noise(2) | 1
    bench.fill(models)
    _deploy(core)
    models[:, -1] = 0
    bench.fill(models)
    _refuses(core, Command.QUANTIZE, Command.ENSEMBLE)


def test_results_are_bad_until_training_has_finished(bench):
    core, config, classes = bench.core, bench.config, range(bench.config.classes)
    core.command(Command.REGENERATE, 1)
    core.transport.wait(1, reset=True)
    assert _is_bad(bench)
    _refuses(core, Command.BUNDLE, Command.TRAIN, Command.REGRESS, Command.DESCRIBE)
    _measure(bench)
    _refuses(core, Command.CALIBRATE + SELECTED)
    core.command(Command.CALIBRATE)
    _teach(bench, Command.REGRESS, classes)

    core.write_memory("selection", bench.dims == 0)
    core.command(Command.REGENERATE, 2, selected=True)
    _refuses(core, Command.BUNDLE + SELECTED)
    _measure(bench)
    core.command(Command.CALIBRATE, selected=True)
    core.write_memory("sizes", np.ones(config.domains))
    _refuses(core, Command.ENSEMBLE)
    _teach(bench, Command.BUNDLE, classes, selected=True)
    assert _is_bad(bench)
    _deploy(core)
    if config.head.keeps_domains:
        core.command(Command.SURVEY, 0)
        core.send(bench.X[:1])
        _refuses(core, Command.SET_THRESHOLD)
        bench.engine.rtl.describe(bench.windows.rtl, bench.rows, 1000)
        assert _is_bad(bench)
        bench.engine.rtl.calibrate_threshold(bench.windows.rtl, bench.rows[:2], 0)
    assert not _is_bad(bench)

    # A reset cuts this command short, and leaves a mixture of two models.
    core.put(Register.COMMAND, Command.QUANTIZE)
    core.transport.wait(1, reset=True)
    assert _is_bad(bench)
    _loaded(bench)
    assert not _is_bad(bench)
