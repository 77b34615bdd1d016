from hdsim.rtl.bus.registers import Register


def test_all_rows_then_some_are_drawn_and_their_columns_zeroed(bench):
    for dims, seed, generation in ((bench.dims, 0x89ABCDEF, 0), (bench.dims[::2], 7, 0xFFFFFFF0)):
        bench.fill(bench.noise(2))
        before = bench.core.get(Register.REGENERATED)
        bench.engine.regenerate(dims, seed, generation)
        assert bench.core.get(Register.REGENERATED) - before == len(dims)
        bench.check()
