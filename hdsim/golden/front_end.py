"""Each triple's length, and its motion apart from gravity or its part along it."""

from functools import lru_cache

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.golden.simd import clamp, copy, load_int32, magnitude, maximum, minimum, splat, store_int16, total
from hdsim.model.design import Design
from hdsim.model.front_end import FrontEnd, centres, reciprocal

LANES = 16


@kernel()
def _hypotenuse(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    longer, shorter = maximum(a, b), minimum(a, b)
    return maximum(longer, longer + (shorter >> splat(np.int32(1))) - (longer >> splat(np.int32(3))))


@kernel()
def _length(x: np.ndarray, y: np.ndarray, z: np.ndarray) -> np.ndarray:
    return _hypotenuse(_hypotenuse(magnitude(x), magnitude(y)), magnitude(z))


@kernel()
def _mean(channel: np.ndarray, divisor: tuple[int, int]) -> np.ndarray:
    factor, shift = divisor
    summed = np.int32(0)
    for t in range(len(channel)):
        summed = np.int32(summed + channel[t])
    return splat(np.int32((summed * factor) >> shift))


@kernel()
def _channels(
    samples: np.ndarray,
    kept: np.ndarray,
    triples: np.ndarray,
    bits: int,
    usual: tuple[int, int],
    divisor: tuple[int, int],
) -> tuple[np.ndarray, int]:
    """A row of `triples` holds three channels, and whether they lead a unit. Its other triples follow."""
    windows, _, count = samples.shape
    out = np.empty((windows, len(kept) + 2 * len(triples), count), np.int16)
    # Vectors reach past the last sample, so a triple is worked on in rows with room to spare.
    room = count + LANES
    axes, made, live = np.zeros((3, room), np.int16), np.empty((2, room), np.int16), np.zeros(room, np.int16)
    live[:count] = 1
    low, high = splat(np.int32(-(1 << (bits - 1)))), splat(np.int32((1 << (bits - 1)) - 1))
    usual_length, usual_motion = splat(np.int32(usual[0])), splat(np.int32(usual[1]))
    gx = gy = gz = splat(np.int32(0))
    clamped = 0
    for window in range(windows):
        for place in range(len(kept)):
            copy(out[window, place], samples[window, kept[place]], count)
        outside = splat(np.int32(0))
        for number in range(len(triples)):
            for axis in range(3):
                copy(axes[axis], samples[window, triples[number, axis]], count)
            leads = triples[number, 3] != 0
            if leads:
                gx, gy, gz = _mean(axes[0], divisor), _mean(axes[1], divisor), _mean(axes[2], divisor)
            for t in range(0, count, LANES):
                x, y, z = load_int32(axes, t), load_int32(axes, room + t), load_int32(axes, 2 * room + t)
                first, apart = _length(x, y, z) - usual_length, _length(x - gx, y - gy, z - gz)
                second = apart - usual_motion if leads else _length(x + gx, y + gy, z + gz) - apart
                counted = load_int32(live, t)
                for at, exact in ((t, first), (room + t, second)):
                    value = clamp(exact, low, high)
                    store_int16(made, at, value)
                    outside += minimum(magnitude(exact - value), counted)
            for which in range(2):
                copy(out[window, len(kept) + 2 * number + which], made[which], count)
        clamped += total(outside)
    return out, clamped


@lru_cache(maxsize=16)
def _plan(front_end: FrontEnd, inputs: int) -> tuple[np.ndarray, np.ndarray]:
    triples = [(*triple.axes, triple.leads) for triple in front_end.triples]
    return np.array(front_end.kept(inputs), np.int64), np.array(triples, np.int64)


def apply(design: Design, samples: np.ndarray) -> tuple[np.ndarray, int]:
    """The encoder's channels, and how many of their values were clamped."""
    bits, plan = design.input_bits, _plan(design.front_end, design.inputs)
    return _channels(np.ascontiguousarray(samples), *plan, bits, centres(bits), reciprocal(design.samples))
