from hdsim.model.config import STEP_LIMIT


def test_some_dimensions_are_bundled_and_normalised(bench):
    some = bench.dims[::2]
    bench.fill(bench.noise(2))
    bench.engine.bundle(bench.windows, bench.rows[:5], some, bench.config.bundle_step(3) | 0x81)
    bench.engine.normalise(some)
    bench.check()


def test_awkward_rows_are_normalised(bench):
    bench.fill(bench.awkward())
    bench.engine.normalise(bench.dims)
    bench.check()


def test_updates(bench):
    """From zero, where every cosine ties; from noise; and at the largest rate, into saturation."""
    rate = bench.config.rate
    for models, step in ((0, rate(0.3)), (bench.noise(3), rate(0.05)), (bench.awkward(), STEP_LIMIT)):
        bench.fill(models)
        assert bench.engine.train(bench.windows, bench.rows[::-1][2:], step) > 0
        bench.check()
    bench.clamps()


def test_bundles_saturate_at_both_ends(bench):
    top, rows = 1 << bench.config.accumulator_bits - 1, bench.rows[[0, 3, 4]]
    for end in (-top, top - 1):
        bench.fill(end)
        bench.engine.bundle(bench.windows, rows, bench.dims, STEP_LIMIT)
        bench.check()
    assert (bench.clamps() > 0) == bench.golden.encode(bench.windows.golden, rows).any()
