from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hdsim.model.memory import Field, Layout, Table
from hdsim.model.protection import PROTECTIONS, check_width, protect_words, recover_words


def test_bit_order_and_words():
    layout = Layout(1, (Field("a", 3, 2, signed=True), Field("b", 4)), "parity", 8)
    image = layout.pack(Table({"a": np.array([[-4, 1]]), "b": np.array([[11]])}))
    assert image.tolist() == [[0, 0, 1, 1, 0, 0, 0, 1, 1, 0, 1, 1]]
    image[0, 8] ^= 1
    erased = layout.unpack(image).erased
    assert (erased["a"].tolist(), erased["b"].tolist()) == ([[False, False]], [[True]])


@given(
    st.lists(st.tuples(st.integers(1, 29), st.integers(1, 9), st.booleans()), min_size=1, max_size=3),
    st.sampled_from(PROTECTIONS),
    st.integers(8, 64),
)
def test_tables_survive_packing(shapes, protect, word_bits):
    fields = tuple(Field(str(i), *shape) for i, shape in enumerate(shapes))
    layout, rng = Layout(5, fields, protect, word_bits), np.random.default_rng(0)
    values = {f.name: rng.integers(0, 2**f.bits, (5, f.count)) - f.signed * 2 ** (f.bits - 1) for f in fields}
    image = layout.pack(Table(values))
    read = layout.unpack(image)
    assert image.size == layout.bits
    assert not read.erased
    assert all(np.array_equal(read[name], values[name]) for name in values)


@pytest.mark.parametrize(("width", "check"), [(1, 3), (4, 4), (11, 5), (12, 6), (26, 6), (32, 7), (64, 8)])
def test_secded_corrects_every_single_flip_and_detects_every_double(width, check):
    assert check_width("secded", width) == check
    data = np.random.default_rng(width).integers(0, 2, width, np.uint8)
    word, flips = protect_words("secded", data), np.eye(width + check, dtype=np.uint8)
    read, bad = recover_words("secded", word ^ flips, width)
    assert (read == data).all() and not bad.any()
    _, bad = recover_words("secded", np.array([word ^ a ^ b for a, b in combinations(flips, 2)]), width)
    assert bad.all()
