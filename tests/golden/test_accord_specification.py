"""golden/ACCORD.md transcribed into Python integers, and compared with the golden model."""

from dataclasses import replace

import numpy as np
import pytest
from by_the_book import Book, calibration, clamp, div, dot, draw, sat
from hypothesis import given
from hypothesis import strategies as st

from hdsim import Accord
from hdsim.engine.arithmetic import Arithmetic
from hdsim.golden.quantizer import descend
from hdsim.model.config import Config
from hdsim.model.lessons import Lessons, Stage


def raw_value(c, j, key, x):
    C, T = c.channels, c.samples
    kind_bits = 4 if c.encoder.name == "contrast" else 3
    sizes = [C.bit_length() + 2] * 2 + [1, 4] + [T.bit_length()] * 3 + [1, 1, kind_bits, 2, 1, 3, 2]
    word = (j << c.encoder.key_bits) + key
    choices = [
        sum((word & draw(0, f, 0, i)).bit_count() % 2 << i for i in range(size))
        for f, size in enumerate(sizes)
    ]
    level, negate, kind, ramp, below, exponent, mantissa = choices[7:]

    def among(f, n):
        return choices[f] * n >> sizes[f]

    reach = T - T // 5
    c0 = among(0, C)
    c1 = among(1, C) if choices[2] else c0
    o = [0] + [among(3 + i, reach) >> among(3, max(1, reach.bit_length() - 1)) for i in (1, 2, 3)]
    o[1], level = (max(o[1], 1), level and kind < 8) if T > 1 else (o[1], 1)
    e = 7 + exponent % 4 if level else 2 + exponent
    middle, width = (-1) ** below * ((4 + mantissa) << (e - 2)), max(1, e + 2 * ramp - 3)
    if kind >= 8:
        middle, width = 1, 1 + ramp + below
    z0, z1 = ([(v << 12) >> c.input_bits for v in x[channel]] for channel in (c0, c1))
    total, stride = 0, c.encoder.stride
    for t in range(0, T - max(o), stride):
        p = z0[t] + (1 if level else -1) * z0[t + o[1]]
        q = z1[t + o[2]] + (1 if level or kind >= 14 else -1) * z1[t + o[3]]
        if 8 <= kind < 11:
            s = abs(p) - (abs(q) << negate)
        else:
            q *= (-1) ** negate
            s = p + q if 3 <= kind < 8 else -p if q < 0 else p
        total += clamp(s - (middle - 2 ** (width - 1)), 0, 2**width - 1)
    return ((total << 9) >> (width + ((T - 1) // stride).bit_length())) - 256


def front_end(units, keeps_axes, bits, x):
    def hypotenuse(a, b):
        return max(a, b) + max(0, (min(a, b) >> 1) - (max(a, b) >> 3))

    def length(u, g, sign):
        a, b, c = (abs(value + sign * mean) for value, mean in zip(u, g, strict=True))
        return hypotenuse(hypotenuse(a, b), c)

    T, made = (
        len(x[0]),
        [row for c, row in enumerate(x) if keeps_axes or not any(c in unit for unit in units)],
    )
    k = (T - 1).bit_length() + 8
    for unit in units:
        g = [(sum(x[c]) * (2**k // T)) >> k for c in unit[:3]]
        for first in range(0, len(unit), 3):
            vectors = list(zip(*(x[c] for c in unit[first : first + 3]), strict=True))
            made.append([sat(length(u, g, 0) - 3 * 2 ** (bits - 4), bits) for u in vectors])
            if first == 0:
                made.append([sat(length(u, g, -1) - 2 ** (bits - 3), bits) for u in vectors])
            else:
                made.append([sat(length(u, g, 1) - length(u, g, -1), bits) for u in vectors])
    return made


class AccordBook(Book):
    """The rounds, on windows that all fit the pool, from three domains that share their classes."""

    def __init__(self, c, rounds, X, labels, domains, scaling):
        self.c, self.seed, self.labels, self.domains = c, 0, labels, domains
        self.A, self.N, self.all = c.accumulator_bits, len(X), range(c.dim)
        self.offset, self.gain = scaling
        self.x = [self.samples(window) for window in X]
        self.keys, self.H = {}, [[0] * c.dim for _ in X]
        self.redraw(self.all, 0)
        for i in range(rounds):
            self.regress(self.shuffle(1 + 2 * i, self.N))
            self.redraw(sorted(self.all, key=lambda j: (-self.disagreement(j), j))[: -(-c.dim // 4)], i + 1)
        self.regress(self.shuffle(1 + 2 * rounds, self.N))
        self.deploy()

    def redraw(self, dims, generation):
        rows = self.shuffle(0, self.N)[: 2 ** (self.N.bit_length() - 1)]
        for j in dims:
            self.keys[j] = draw(self.seed, j, generation, 0) % 2**self.c.encoder.key_bits
            raws = [raw_value(self.c, j, self.keys[j], x) for x in self.x]
            measured = calibration([raws[i] for i in rows], self.c.element_range, 9)
            for h, raw in zip(self.H, raws, strict=True):
                h[j] = self.scale(raw, *measured, self.c.element_bits)

    def regress(self, rows):
        c, L, E = self.c, (self.c.dim - 1).bit_length(), max(self.c.element_bits, 2)
        self.acc = [[[0] * c.dim for _ in range(c.classes)] for _ in range(c.domains)]
        goal = div(2 ** (L + E + 5), c.classes)
        for i in rows:
            for m, row in enumerate(self.acc[self.domains[i]]):
                target = (c.classes - 1) * goal if m == self.labels[i] else -goal
                error = target - dot(self.H[i], [v >> (self.A - 16) for v in row])
                step = (error << (self.A - 8)) >> (L + 2 * E - 3)
                self.add(row, clamp(step, 1 - 2**22, 2**22 - 1), self.H[i], self.all)

    def disagreement(self, j):
        views = [[model[m][j] >> (self.A - 16) for model in self.acc] for m in range(self.c.classes)]
        return sum(dot(v, v) - sum(v) ** 2 for v in views)


@given(
    channels=st.integers(1, 70),
    samples=st.sampled_from([1, 2, 3, 5, 31, 32, 33, 64, 65, 125, 300]),
    input_bits=st.integers(4, 16),
    key_bits=st.integers(1, 16),
    extreme=st.booleans(),
    encoder=st.sampled_from(["taps", "contrast"]),
    stride=st.sampled_from([1, 1, 2, 3, 16]),
)
def test_any_key_gives_the_specified_raw_value(
    channels, samples, input_bits, key_bits, extreme, encoder, stride
):
    sizes = {"channels": channels, "samples": samples, "classes": 2, "dim": 32_768, "input_bits": input_bits}
    config = Config.create(
        encoder=encoder, encoder_options={"key_bits": key_bits, "stride": min(stride, samples)}, **sizes
    )
    rng, limit = np.random.default_rng(channels), 1 << input_bits - 1
    x = rng.integers(-limit, limit, (2, channels, samples), np.int16)
    x = np.where(x < 0, -limit, limit - 1).astype(np.int16) if extreme else x >> 2
    dims, table = np.sort(rng.choice(config.dim, 24, replace=False)), config.memories["encoder"].zeros()
    table["key"][:] = rng.integers(1 << key_bits, size=(config.dim, 1))

    def raws(bits, x):
        encoder = Arithmetic(replace(config, bits=bits), {"encoder": table}).encoder
        return encoder.bind(dims)(encoder.summary(x))

    golden = raws(8, x)
    assert golden.tolist() == [
        [raw_value(config, j, int(table["key"][j, 0]), window) for j in dims.tolist()]
        for window in x.tolist()
    ]
    assert golden.min() >= -256 and golden.max() <= 255
    if input_bits <= 12:
        assert np.array_equal(np.floor(raws(None, x.astype(np.float64))), golden)


@given(
    samples=st.sampled_from([1, 2, 15, 16, 17, 125, 300]),
    bits=st.integers(4, 16),
    keeps_axes=st.booleans(),
    size=st.sampled_from(["small", "full", "extreme"]),
)
def test_the_front_end_gives_every_specified_bit(samples, bits, keeps_axes, size):
    settings = {"units": [[9, 0, 4], [1, 2, 3, 8, 7, 6]], "keeps_axes": keeps_axes}
    config = Config.create(
        encoder="taps", channels=11, samples=samples, classes=2, dim=1, input_bits=bits, front_end=settings
    )
    limit = 1 << (bits - 1)
    x = np.random.default_rng(samples).integers(-limit, limit, (3, 11, samples), np.int16)
    x = {"small": x >> 2, "full": x, "extreme": np.where(x < 0, -limit, limit - 1).astype(np.int16)}[size]
    x[0] = x[0, :, :1]
    golden = Arithmetic(config, {}).channels(x)
    assert golden.tolist() == [front_end(*settings.values(), bits, window) for window in x.tolist()]
    reference = Arithmetic(replace(config, bits=None), {}).channels(x.astype(float))
    assert np.abs(reference - golden).max() <= 5 + limit / 50


@pytest.mark.parametrize(
    "datapath",
    [
        {},
        {"input_bits": 7, "element_bits": 2, "accumulator_bits": 18, "update_rounding": "floor"},
        {"element_bits": 1, "update_rounding": "even"},
        {"element_bits": 4, "element_rounding": "even"},
    ],
    ids=["default", "narrow", "binary", "even"],
)
def test_the_rounds_give_every_specified_bit(datapath, make_windows):
    X, y, domains = make_windows(windows=45, samples=12, noise=1.0)
    model = (
        Accord(dim=35, rounds=3, gain_spread=0, quantizer="rounded", datapath=datapath)
        .fit(X, y, domains)
        .model_
    )
    book = AccordBook(model.config, 3, X, y.tolist(), (domains - 1).tolist(), model.scaling)
    assert model.tables["encoder"]["key"][:, 0].tolist() == [book.keys[j] for j in range(35)]
    assert model.tables["class"]["code"].T.tolist() == book.codes


def book_stage(w, lessons, stage, seed):
    H, labels, shifts, spread, size, dice = (np.array(part).tolist() for part in lessons)
    b, steps, rate, sharpness, keep, jitter, push = stage
    velocity, gain = [[0] * len(row) for row in w], div(sharpness << 44, 255 * size * keep)
    for step in range(steps):
        values = [[(2 * (v >> (16 - b)) + 1) * div(255, 2**b - 1) for v in row] for row in w]
        for example in range(128 * step, 128 * step + 128):
            r0, r1, r2 = (draw(seed, example, 2**31 + b, i) for i in range(3))
            n, shift, factor = r0 % len(H), shifts[r1 % len(shifts)], r2 % 64 + (r2 >> 6) % 64 - 63
            g = [
                clamp(h + (factor * s + 8 >> 4) + jitter * d * (1 if die % 2 else -1), -511, 511)
                * (die < keep)
                for h, s, d, die in zip(H[n], shift, spread, dice[(r2 >> 12) % 2**14 :], strict=False)
            ]
            scores = [dot(g, row) for row in values]
            behind = [(max(scores) - score) * gain >> 32 for score in scores]
            odds = [round(2 ** (16 - v % 16 / 16)) >> (v >> 4) for v in behind]
            for m, row in enumerate(velocity):
                error = 256 * (m == labels[n]) - (odds[m] * div(2**40, sum(odds)) + 2**31 >> 32)
                row[:] = [v + error * element for v, element in zip(row, g, strict=True)]
        for row, speeds in zip(w, velocity, strict=True):
            pace = div(div(rate * (steps - step), steps) << 24, sum(map(abs, speeds)) // len(row) + 1)
            row[:] = [v + div(push * step, steps) * (-1 if v < 0 else 1) for v in row]
            row[:] = [
                clamp(v + (u * pace + 2**23 >> 24), -(2**15), 2**15 - 1)
                for v, u in zip(row, speeds, strict=True)
            ]
            speeds[:] = [u - (u + 4 >> 3) for u in speeds]
    return w


@pytest.mark.parametrize("bits", [1, 8])
def test_a_stage_of_the_quantizer_gives_every_specified_bit(bits):
    rng, stage = np.random.default_rng(bits), Stage(bits, 5, 9000, 40, 112, 4, 900)
    H = rng.integers(-128, 128, (24, 37), np.int8)
    lessons = Lessons.measure(H, np.arange(24) % 3, np.arange(24) % 4, seed=7)
    shadow = np.zeros((3, 37), np.int32)
    expected = book_stage(shadow.tolist(), lessons, stage, 7)
    descend(shadow, shadow - 2**15, shadow + 2**15 - 1, lessons, stage, lessons.choices(stage, 7))
    assert shadow.tolist() == expected
    assert np.abs(shadow).max() >= 2**15 - 1
