import pytest
from core_bench import assert_matches
from core_designs import LEARNING

pytestmark = pytest.mark.parametrize(
    "design", [name for name in LEARNING if LEARNING[name][0].head.keeps_domains]
)


def test_descriptors_start_from_zero_and_set_the_threshold(bench):
    engine, windows, rows = bench.engine, bench.windows, bench.rows
    for some in (rows[1:], rows[::2]):
        engine.describe(windows, some, bench.config.bundle_step(2))
    engine.store("threshold", {"threshold": 12345})
    bench.check()
    engine.calibrate_threshold(windows, rows[[0, 1, 2, 5, 6]], 1)
    assert_matches(bench.core, engine.model(), bench.X[:3])
    bench.check()
