import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdsim.golden import accumulators, fixed, scale
from hdsim.golden.products import multiplier
from hdsim.model.design import ROUNDINGS
from hdsim.model.scale import RangedScale


def exact(value, shift, rounding):
    quotient = Fraction(value, 2**shift)
    return (
        round(quotient) if rounding == "even" else math.floor(quotient + Fraction(rounding == "nearest", 2))
    )


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_rounding_of_every_9_bit_value(rounding):
    for shift in range(11):
        for value in range(-256, 256):
            assert fixed.round_shift(value, shift, fixed.MODES[rounding]) == exact(value, shift, rounding)


def test_saturation_of_every_9_bit_value():
    for bits in range(1, 10):
        legal = range(-(2 ** (bits - 1)), 2 ** (bits - 1))
        for value in range(-256, 256):
            assert fixed.saturate(value, bits) == min(legal, key=lambda kept: abs(kept - value))


def test_division_truncates_towards_zero():
    for divisor in range(1, 20):
        for value in range(-64, 64):
            assert fixed.divide(value, divisor) == math.trunc(Fraction(value, divisor))


@given(st.integers(1, 2**37), st.integers(0, 2**53), st.integers(-1, 1), st.sampled_from([-1, 1]))
def test_division_beside_whole_quotients(divisor, near, beside, sign):
    value = sign * min(near - near % divisor + beside, 2**53 - 1)
    assert fixed.divide(value, divisor) == math.trunc(Fraction(value, divisor))


@given(st.integers(1, 2**31 - 1), st.integers(-1, 1))
def test_square_root_beside_perfect_squares(root, beside):
    assert fixed.isqrt(root * root + beside) == math.isqrt(root * root + beside)


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("bits", [2, 3, 8])
@pytest.mark.parametrize(
    ("raw_bits", "inputs"),
    [(5, range(-16, 16))]
    + [(n + 1, [-(2**n), 1 - 2**n, -257, -1, 0, 255, 2 ** (n - 1), 2**n - 1]) for n in (28, 29, 30, 31)],
)
def test_scale_stage_on_every_5_bit_input_and_the_widest(raw_bits, inputs, bits, rounding):
    stage = RangedScale(raw_bits=raw_bits, bits=bits, range=4, rounding=rounding)
    grid = np.meshgrid(inputs, inputs, range(stage.max_shift + 1))
    raw, centre, shift = (a.ravel().astype(np.int32) for a in grid)
    values, clamped = scale.apply(stage, raw[None], centre, shift, [])
    wide = [
        exact((int(r) - int(c)) * 2 ** (bits - 1), int(s), rounding)
        for r, c, s in zip(raw, centre, shift, strict=True)
    ]
    expected = np.clip(wide, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1)
    assert values[0].tolist() == expected.tolist()
    assert clamped == np.count_nonzero(expected != wide) > 0


@pytest.mark.parametrize("rounding", ROUNDINGS)
@pytest.mark.parametrize("step", [-(2**23) + 2, -384, -1, 128, 2**23 - 2])
def test_accumulation_of_every_element(step, rounding):
    start, h = (a.ravel() for a in np.meshgrid([-(2**17), -3, 0, 2**17 - 1], np.arange(-128, 128)))
    row = start.astype(np.int32)
    clamped = accumulators.add(row, step, h.astype(np.int8), 18, fixed.MODES[rounding])
    wide = [int(a) + exact(step * int(e), 8, rounding) for a, e in zip(start, h, strict=True)]
    assert row.tolist() == np.clip(wide, -(2**17), 2**17 - 1).tolist()
    assert clamped == np.count_nonzero(row != wide)


@given(st.integers(1, 9), st.integers(1, 70), st.integers(1, 70), st.integers(1, 17))
def test_products_of_any_shape(rows, depth, columns, bits):
    rng = np.random.default_rng(depth)
    left = rng.integers(-128, 128, (rows, depth), np.int8)
    matrix = rng.integers(-(2 ** (bits - 1)), 2 ** (bits - 1), (depth, columns), np.int32)
    assert np.array_equal(multiplier(matrix)(left), left.astype(np.int64) @ matrix)


@pytest.mark.parametrize("value", [255, -255, 2**16 - 1, 1 - 2**16])
def test_products_do_not_overflow_at_the_limits(value):
    left, matrix = np.full((1, 32768), -128, np.int8), np.full((32768, 1), value, np.int32)
    assert multiplier(matrix)(left).item() == -128 * value * 32768


def test_training_product_does_not_overflow_at_the_limits():
    H, views = accumulators.vector_rows(4, 32768), accumulators.vector_rows(3, 32768)
    H[:], views[:], products = -128, -(2**15), np.ones((4, 3), np.int64)
    accumulators.all_dots(products, H, views)
    assert accumulators.dot(H[0], views[0]) == 2**22 * 32768
    assert (products == 2**22 * 32768).all()
