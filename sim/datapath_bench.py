"""Drives a `Datapath` cycle by cycle, and compares every stage with the golden model."""

import random
from dataclasses import dataclass, replace

import numpy as np
from cocotb.triggers import ClockCycles, RisingEdge

from hdsim.engine.predictor import Predictor
from hdsim.model.config import Config
from hdsim.model.trained import InputScaling, Model
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.infer.datapath import Datapath, cycles

STREAMS = ("features", "elements", "scores", "result")


def design(encoder, lanes, per_beat=None, options=None, **settings):
    """A small configuration and its hardware."""
    defaults = {"channels": 2, "samples": 11, "classes": 3, "dim": 9}
    config = Config.create(encoder=encoder, encoder_options=options, **defaults | settings)
    return config, Hardware.suited(config, lanes=lanes, samples_per_beat=per_beat)


def number(bits):
    """The integer with these bits, lowest first."""
    return int.from_bytes(np.packbits(bits, bitorder="little").tobytes(), "little")


async def poke(dut, port, image):
    """Store an image as it is, 32 bits at a time."""
    for row, bits in enumerate(image):
        for column in range(0, len(bits), 32):
            drive(dut, port, row=row, column=column // 32, word=number(bits[column : column + 32]), poke=1)
            await RisingEdge(dut.clk)
    drive(dut, port, poke=0)


def drive(dut, port, **values):
    for name, value in values.items():
        signal = getattr(dut, f"{port}__{name}", None)
        if signal is not None and (value or len(signal)):
            signal.value = value


@dataclass
class Run:
    """One window through the datapath."""

    beats: list
    stall: float = 0.0
    classify: bool = True
    abort_after: int | None = None


async def _run(dut, run, rng):
    """The payloads of each stream, the counts of events, and the cycles until the result was offered."""
    streams = {
        name: [getattr(dut, f"{name}__{member}") for member in ("valid", "ready", "payload")]
        for name in STREAMS
        if hasattr(dut, f"{name}__valid")
    }
    seen, offered = {name: [] for name in streams}, dict.fromkeys(streams)
    events = {name: [] for name in ("saturated", "bad", "corrected")}
    dut.classify.value = run.classify
    sent = cycle = 0
    latency = None
    while True:
        offering = sent < len(run.beats) and rng.random() >= run.stall
        dut.samples__valid.value = offering
        dut.samples__payload.value = run.beats[sent] if offering else rng.getrandbits(4)
        ready = {name: rng.random() >= run.stall for name in streams}
        for name, (_, signal, _) in streams.items():
            signal.value = ready[name]
        await RisingEdge(dut.clk)
        cycle += 1
        for name, (valid, _, payload) in streams.items():
            item = int(payload.value) if valid.value else None
            assert offered[name] in (None, item), f"{name} changed an item that had not been taken"
            offered[name] = None if ready[name] else item
            if item is not None and ready[name]:
                seen[name].append(item)
                latency = cycle
        for name, pulses in events.items():
            pulses.append(int(getattr(dut, name).value))
        if sent == len(run.beats) and not dut.busy.value:
            break
        assert dut.samples__ready.value == (sent < len(run.beats))
        sent += offering
        if cycle == run.abort_after:
            dut.samples__valid.value, dut.abort.value = 0, 1
            await RisingEdge(dut.clk)
            dut.abort.value = 0
            return None
    counts = {
        name: [sum(p >> bit & 1 for p in pulses) for bit in range(6)] for name, pulses in events.items()
    }
    return seen, counts, latency


async def bench(dut, scenarios):
    rng, outcomes = random.Random(0), []
    for images, runs in scenarios:
        for name, image in images.items():
            await poke(dut, f"{name}_memory", image)
        await ClockCycles(dut.clk, 1)
        outcomes.append([await _run(dut, run, rng) for run in runs])
    return outcomes


def windows(config, rng):
    """Noise, both ends of the input range, and a mix of them."""
    top, shape = 1 << (config.input_bits - 1), (config.inputs, config.samples)
    noise = rng.integers(-top, top, (3, *shape))
    return np.stack(
        [*noise, np.full(shape, -top), np.full(shape, top - 1), rng.choice([-top, top - 1], shape)]
    )


def models(config, rng):
    """Images that are plausible, then corrupted, then extreme and full of ties."""
    scaling = InputScaling(np.zeros(config.inputs, np.float32), np.ones(config.inputs, np.float32))
    plain = {name: replace(layout, protect="none") for name, layout in config.memories.items()}
    tables = {name: p.unpack(rng.integers(0, 2, (p.rows, p.row_bits), np.uint8)) for name, p in plain.items()}
    for name in {"calibration", "features"} & set(tables):
        bits = config.memories[name].fields[0].bits
        tables[name]["centre"][:] >>= 3
        tables[name]["shift"][:] = rng.integers(max(0, bits - 3), bits + 1, tables[name]["shift"].shape)
    if config.head.keeps_domains:
        tables["descriptor"]["code"][:] = rng.integers(-2000, 16000, (config.dim, config.domains))
        tables["threshold"]["threshold"][:] = 10000
    model = Model(config, scaling, tables, np.zeros(0))
    plausible = model.images()
    corrupted = {name: image ^ (rng.random(image.shape) < 0.04) for name, image in plausible.items()}
    tables["class"]["code"][:] = -(1 << (config.bits - 1))
    tables["calibration"]["shift"][:] = 0
    tables["calibration"]["centre"][:] = (1 << (config.scale.raw_bits - 1)) - 1
    if config.head.keeps_domains:
        tables["descriptor"]["code"][:, 0] = -(1 << 15)
    extreme = model.images()
    tables["calibration"]["centre"][:] = -(1 << (config.scale.raw_bits - 1))
    if config.head.keeps_domains:
        tables["descriptor"]["code"][:, 1:] = (1 << 15) - 1
        tables["threshold"]["threshold"][:] = (1 << 15) - 1
    return [(images, model.with_images(images)) for images in (plausible, corrupted, extreme, model.images())]


def beats(config, hardware, window, rng):
    """The window's beats, with noise as their padding."""
    size, bits = hardware.samples_per_beat, config.input_bits
    padded = rng.integers(0, 1 << bits, (config.inputs, hardware.beats(config) * size))
    padded[:, : config.samples] = window
    return [number(beat[:, None] >> np.arange(bits) & 1) for beat in padded.reshape(-1, size)]


def check(simulate, config, hardware):
    """Run windows on several models, with and without stalls, and after aborts at many moments."""
    rng = np.random.default_rng(0)
    datapath, X, total = Datapath(config, hardware), windows(config, rng), cycles(config, hardware)
    cases, scenarios = models(config, rng), []
    for case, (images, _) in enumerate(cases):
        runs = []
        for i, window in enumerate(X[: len(X) if case < 2 else 1]):
            run = Run(beats(config, hardware, window, rng), stall=(0, 0.3, 0.8)[i % 3], classify=i != 4)
            if case == 0:
                runs.append(
                    replace(run, stall=0, abort_after=int(total * (0.1, 0.4, 0.6, 0.8, 0.9, 0.97)[i]))
                )
            runs.append(run)
        scenarios.append((images, runs))
    outcomes = simulate(datapath, bench, scenarios)
    for (images, model), (_, runs), results in zip(cases, scenarios, outcomes, strict=True):
        whole = [(run, result) for run, result in zip(runs, results, strict=True) if run.abort_after is None]
        for window, (run, (seen, counts, latency)) in zip(X, whole, strict=False):
            _compare(datapath, model, window, run, seen, counts)
            _compare_protection(config, images, run, counts)
            if run.classify and not run.stall:
                assert latency == total


def _compare(datapath, model, window, run, seen, counts):
    config, predictor = model.config, Predictor(model)
    predictor.encode(window[None])
    clamps = [predictor.saturations.get(stage, 0) for stage in ("feature", "element")]
    golden = {stage: values[0].tolist() for stage, values in predictor.trace(window[None]).items()}

    def items(name):
        return [getattr(datapath, name).payload.shape().from_bits(item) for item in seen[name]]

    if "features" in seen:
        assert [item.element for item in items("features")] == golden["front"]
    elements = items("elements")
    assert [(item.index, item.last) for item in elements] == [
        (j, j == config.dim - 1) for j in range(config.dim)
    ]
    assert [item.raw for item in elements] == golden["raw"]
    assert [item.element for item in elements] == golden["element"]
    assert counts["saturated"][:2] == clamps
    if not run.classify:
        assert seen["scores"] == seen["result"] == []
        return
    (result,) = items("result")
    if config.head.keeps_domains:
        assert (list(result.similarity), result.ood) == (golden["similarity"], golden["ood"])
    assert seen["scores"] == [score % (1 << config.scoring.bits) for score in golden["score"]]
    assert all(score >> (config.scoring.bits - 1) in (0, -1) for score in golden["score"])
    assert counts["saturated"][2] == predictor.saturations["score"]
    assert result.label == golden["class"]


def _compare_protection(config, images, run, counts):
    """Each memory reports as many rows with bad words as it has."""
    for bit, (name, layout) in enumerate(config.memories.items()):
        if run.classify or name in ("encoder", "features", "calibration"):
            assert counts["bad"][bit] == layout.unpack(images[name]).erased_rows().sum(), name
