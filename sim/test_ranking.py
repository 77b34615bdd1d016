def test_the_worst_dimensions_are_selected(bench):
    """Repeated columns make ties on both sides of the cut."""
    dim, models = bench.config.dim, bench.awkward()
    models[:, :, 1:] = bench.noise(1)[:, :, bench.dims[1:] % 3] * (models[:, :, 1:] != 0)
    models[0, 0] = 1
    bench.fill(models)
    for criterion, count in (("variance", 1), ("variance", (dim + 1) // 2), ("disagreement", 3)):
        assert len(bench.engine.rank(criterion, count)) == min(count, dim)
    bench.check()
