import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from hdsim import InputError
from hdsim.faults.memory import StoredMemory
from hdsim.faults.models import Chance, Fault, bernoulli, inverted
from hdsim.model.memory import Field, Layout
from hdsim.model.protection import PROTECTIONS

LAYOUT = Layout(10, (Field("a", 5, 3, signed=True), Field("b", 2, 4)), "secded", 16)
DRAWS = 2000


def random_table(layout, seed=0):
    return layout.unpack(np.random.default_rng(seed).integers(0, 2, (layout.rows, layout.row_bits), np.uint8))


IMAGE = LAYOUT.pack(random_table(LAYOUT))


def masks(fault, rate, draws=DRAWS):
    """Which bits each of many fault maps inverts."""
    hit = np.zeros((draws, LAYOUT.bits), bool)
    for trial, row in enumerate(hit):
        positions = Fault.parse(fault).draw({"m": LAYOUT}, {"m": IMAGE}, rate, Chance((0, trial)))["m"]
        assert (np.diff(positions) > 0).all()
        row[positions] = True
    return hit


def assert_binomial(counts, n, p):
    edges = np.unique(stats.binom.ppf(np.linspace(0.1, 0.9, 9), n, p))
    expected = np.diff([0, *stats.binom.cdf(edges, n, p), 1]) * len(counts)
    seen = np.bincount(edges.searchsorted(counts), minlength=len(expected))
    assert stats.chisquare(seen, expected).pvalue > 1e-3


@pytest.mark.parametrize("rate", [0.002, 0.15, 0.9])
def test_flips_are_binomial_in_each_map_and_at_each_bit(rate):
    hit = masks("flip", rate)
    assert_binomial(hit.sum(axis=1), LAYOUT.bits, rate)
    assert_binomial(hit.sum(axis=0), DRAWS, rate)


def test_rare_flips_in_a_large_memory_are_binomial():
    rng = np.random.default_rng(0)
    assert_binomial([len(bernoulli(3_000_000, 1e-6, rng)) for _ in range(DRAWS)], 3_000_000, 1e-6)
    assert not len(bernoulli(3_000_000, 5e-324, rng))


@pytest.mark.parametrize("fault", ["flip", "count", "burst"])
def test_the_extreme_rates_invert_nothing_and_everything(fault):
    assert not masks(fault, 0, 3).any()
    assert masks(fault, 1, 3).all()


@pytest.mark.parametrize(("fault", "count"), [("count", round(0.1 * LAYOUT.bits)), ("count:7", 7)])
def test_a_count_is_exact_and_spread_evenly(fault, count):
    hit = masks(fault, 0.1)
    assert (hit.sum(axis=1) == count).all()
    assert_binomial(hit.sum(axis=0), DRAWS, count / LAYOUT.bits)


def test_memories_share_a_count():
    faults = Fault("count", 300).draw({"m": LAYOUT, "n": LAYOUT}, {}, 0, Chance((0,)))
    assert sum(map(len, faults.values())) == 300
    assert all(len(hits) > 100 and hits[0] >= 0 and hits[-1] < LAYOUT.bits for hits in faults.values())


@pytest.mark.parametrize("value", [0, 1])
def test_a_stuck_bit_changes_only_if_it_held_the_other_value(value):
    hit, others = masks(f"stuck{value}", 0.2), IMAGE.ravel() != value
    assert not hit[:, ~others].any()
    assert_binomial(hit.sum(axis=1), others.sum(), 0.2)


def test_bursts_are_adjacent_and_keep_the_rate_for_each_bit():
    hit = masks("burst:5", 0.1)
    assert np.abs(hit.mean(axis=0) - 0.1).max() < 4 * np.sqrt(0.1 * 0.9 / DRAWS)
    starts, stops = (np.flatnonzero(np.diff(np.pad(hit, ((0, 0), (1, 1))).astype(int)) == e) for e in (1, -1))
    inside = (starts % (LAYOUT.bits + 1) > 0) & (stops % (LAYOUT.bits + 1) < LAYOUT.bits)
    assert (stops - starts)[inside].min() == 5


@pytest.mark.parametrize(("fault", "a", "b"), [("bit:0", 1, 1), ("bit:3", 8, 0), ("bit:msb", -16, 2)])
def test_a_bit_position_is_that_bit_of_every_number(fault, a, b):
    change = LAYOUT.zeros()
    change["a"][:], change["b"][:] = a, b
    data = np.concatenate([word.stored[: len(word.data)] for word in LAYOUT.words])
    hit = masks(fault, 1, 1).reshape(IMAGE.shape)
    assert (hit[:, data] == LAYOUT.pack(change)[:, data]).all()
    assert hit.sum() == hit[:, data].sum() == Fault.parse(fault).exposed(LAYOUT)


def test_a_memorys_faults_depend_only_on_its_name_and_the_seed():
    def draw(names, seed):
        return Fault("flip").draw(
            dict.fromkeys(names, LAYOUT), dict.fromkeys(names, IMAGE), 0.1, Chance(seed)
        )

    alone, both = draw("n", (1, 2)), draw("mn", (1, 2))
    assert np.array_equal(alone["n"], both["n"])
    assert not np.array_equal(both["m"], both["n"])
    assert not np.array_equal(alone["n"], draw("n", (1, 3))["n"])


@pytest.mark.parametrize("text", ["flips", "bit", "bit:N", "bit:-1", "burst:0", "count:0", "flip:2", ""])
def test_unknown_faults_are_refused(text):
    with pytest.raises(InputError, match="must be"):
        Fault.parse(text)


@given(
    fields=st.lists(st.tuples(st.integers(1, 24), st.integers(1, 9), st.booleans()), min_size=1, max_size=3),
    protect=st.sampled_from(PROTECTIONS),
    rate=st.sampled_from([0, 0.01, 0.3]),
)
def test_reading_only_the_faults_equals_unpacking_the_whole_image(fields, protect, rate):
    layout = Layout(12, tuple(Field(f"f{i}", *field) for i, field in enumerate(fields)), protect, 32)
    memory = StoredMemory(layout, layout.unpack(layout.pack(random_table(layout))))
    hits = bernoulli(layout.bits, rate, np.random.default_rng(1))
    got, expected = memory.read(hits), layout.unpack(inverted({"m": memory.image}, {"m": hits})["m"])
    np.testing.assert_equal((got.values, got.erased), (expected.values, expected.erased))
