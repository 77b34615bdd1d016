"""Scenarios for a core with a decision stage. Like those of `core_bench`, each takes a driver."""

from dataclasses import replace
from itertools import permutations

import numpy as np
from core_bench import assert_errors, offer
from datapath_bench import models

from hdsim.cosim.comparison import Tally, compare_inference
from hdsim.engine.decider import Decider
from hdsim.engine.predictor import Predictor
from hdsim.golden.decision import evidence
from hdsim.model.decision import BINS, MEMORIES, Reason
from hdsim.rtl.bus import frames
from hdsim.rtl.bus.registers import Command, Error, Register
from hdsim.rtl.top import cycles

FLAT, STIRRED, REST = 5, 900, 3000


def windows(config, rng, count):
    """Noise that may pass full scale, then swings and levels on either side of each limit of the sensors."""
    shape = config.inputs, config.samples
    X = [rng.integers(-size, size, shape) for size in rng.choice([1 << 16, 1 << 18, 1 << 23], count)]
    cases = [
        (FLAT, 0, STIRRED), (FLAT, 0, STIRRED + 1), (FLAT + 1, 0, STIRRED + 1),
        (FLAT, 0, FLAT), (0, 0, FLAT + 1),
        (FLAT, -REST, STIRRED), (FLAT, -REST - 1, STIRRED), (FLAT, REST, STIRRED), (FLAT, REST + 1, STIRRED),
    ]  # fmt: skip
    for number, (swing, low, others) in enumerate(cases):
        window, channel = np.zeros(shape, int), number % config.inputs
        window[:, number % config.samples] = others
        window[channel] = low
        window[channel, -1 - number % config.samples] += swing
        X.append(window + 10 * (np.arange(config.inputs) == channel)[:, None] * channel)
    return (np.array(X) / (1 << config.port_shift)).astype(np.float32)


def plausible(config, rng, X):
    """A model whose limits lie among the values that `X` gives, and on some of them."""
    model = models(config, rng)[0][1]
    scores, outputs = Predictor(model).infer(X, levels=True)
    levels, moved = outputs["level"], 10 * np.arange(config.inputs)[:, None]
    lead = int(np.median(np.diff(np.sort(levels))[:, -1])) + 1
    usual, bias = rng.integers(-lead, lead + 1, (2, config.classes, 1))
    strengths = np.sort(evidence(levels, scores.argmax(axis=1), usual[:, 0], lead))
    shift = (int(np.ptp(strengths[1:-1])) // (2 * BINS)).bit_length()
    fields = {
        "sensors": {"flat": FLAT, "stirred": STIRRED, "rest_low": moved - REST, "rest_high": moved + REST},
        "levels": {"usual": usual, "bias": bias // 2},
        "confidence": {"chance": rng.integers(0, 1 << 16, (BINS, 1))},
        "policy": {
            "cap": lead,
            "price": 2 * lead,
            "floor": strengths[3],
            "origin": strengths[1],
            "shift": shift,
        },
    }
    return replace(
        model, tables=model.tables | {name: config.memories[name].filled(fields[name]) for name in MEMORIES}
    )


def assert_matches(core, model, X, restarts=None):
    tally = Tally()
    core.load(model.images())
    compare_inference(core, model, X, tally, restarts)
    assert tally.compared and not tally.mismatches, tally.first


def prepared(core, count=14):
    rng = np.random.default_rng(0)
    X = windows(core.config, rng, count)
    return plausible(core.config, rng, X), X, rng


def decoding(core):
    """At a middling price, and at none, with restarts and stalls."""
    model, X, _ = prepared(core)
    reasons = Predictor(model).report(X, np.ones(len(X), bool)).outputs["reason"]
    assert {Reason.ACCEPTED, Reason.DEAD} <= set(reasons.ravel())
    core.stall = 0.3
    assert_matches(core, model, X, np.arange(len(X)) == 9)
    model.tables["policy"]["price"][:], core.stall = 0, 0
    assert_matches(core, model, X[:6])


def ties(core):
    """Equal scores, with biases that make totals tie, and lie exactly a price behind."""
    model, X, _ = prepared(core, 6)
    model.tables["class"]["code"][:] = model.tables["class"]["code"][:, :1]
    model.tables["policy"]["floor"][:] = -(1 << 15)
    for price, bias in ((0, 1), (1, 0), (2, 1)):
        model.tables["policy"]["price"][:], model.tables["levels"]["bias"][:] = price, 0
        model.tables["levels"]["bias"][-1] = bias
        assert_matches(core, model, X[:5])

    # The class that wins a window was exactly a price behind after the window before.
    model, X, _ = prepared(core)
    model.tables["policy"]["floor"][:], model.tables["levels"]["bias"][:] = -(1 << 15), 0
    scores, outputs = Predictor(model).infer(X, levels=True)
    gains = outputs["level"] + (np.arange(core.config.classes) == scores.argmax(axis=1)[:, None])
    for first, second in permutations(range(len(X)), 2):
        behind = gains[first].max() - gains[first]
        price = behind[behind > 0].min()
        if behind[(gains[second] - np.minimum(behind, price)).argmax()] == price:
            model.tables["policy"]["price"][:] = price
            return assert_matches(core, model, X[[first, second]])


def any_bits(core):
    """Its memories with some bits inverted, then all at random, then at the ends of their fields."""
    model, X, rng = prepared(core, 4)
    sound = model.images()
    for rate in (0.03, 0.5):
        images = {name: sound[name] ^ (rng.random(sound[name].shape) < rate) for name in MEMORIES}
        tally, struck = Tally(), model.with_images(images)
        core.load(sound | images)
        compare_inference(core, struck, X[:7], tally)
        assert tally.compared and not tally.mismatches, tally.first
    layouts, extreme = core.config.memories, models(core.config, rng)[-1][1]
    for _ in range(2):
        ends = {
            name: layouts[name].filled(
                {f.name: rng.choice(f.limits, (layouts[name].rows, 1)) for f in layouts[name].fields}
            )
            for name in MEMORIES
        }
        assert_matches(core, replace(extreme, tables=extreme.tables | ends), X[:5])


def interruptions(core):
    """A reset at any moment, or a dropped frame, restarts the decoder and forgets a dead channel."""
    model, X, _ = prepared(core, 4)
    predictor, config = Predictor(model), core.config
    core.load(model.images())
    core.stall, readings, carrying_on = 0, predictor.port(X), np.zeros(2, bool)
    expected = predictor.decide(X[:2], np.array([True, False]), Decider(model))[1].outputs
    dead = frames.sample_frames(config, core.hardware, np.zeros_like(readings))[0]
    for delay in [*np.linspace(0, cycles(config, core.hardware) - len(dead), 4, dtype=int).tolist(), None]:
        if delay is None:
            offer(core, np.vstack([dead, dead]))
            core.settle()
            assert_errors(core, Error.LONG_FRAME)
        else:
            offer(core, dead)
            core.transport.wait(delay)
            core.transport.wait(1, reset=True)
        outputs = core.classify(readings[:2], carrying_on).outputs
        assert all(np.array_equal(outputs[name], values) for name, values in expected.items()), delay


def timing(core):
    model, X, _ = prepared(core, 4)
    core.load(model.images())
    core.command(Command.CLASSIFY)
    core.stall, before = 0, core.get(Register.CYCLES)
    core.send(Predictor(model).port(X[:1]), reply=frames.result_words(core.config))
    assert core.get(Register.CYCLES) - before == cycles(core.config, core.hardware)


def run_all(core):
    for scenario in (timing, decoding, ties, any_bits, interruptions):
        scenario(core)
