def test_all_dimensions_then_some_are_measured(bench):
    engine, windows, rows = bench.engine, bench.windows, bench.rows
    engine.prepare(windows, rows[[1, 2, 5, 7]])
    engine.calibrate(windows, rows[[0, 1, 2, 6]], bench.dims)
    bench.check()
    engine.calibrate(windows, rows[4:6], bench.dims[::2])
    engine.encode(windows, rows[:2])
    bench.check()
