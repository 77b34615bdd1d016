def test_the_worst_dimensions_are_selected(bench):
    """Repeated columns make ties on both sides of the cut."""
    dim, models = bench.config.dim, bench.awkward()
    models[:, :, 1:] = bench.noise(1)[:, :, bench.dims[1:] % 3] * (models[:, :, 1:] != 0)
    models[0, 0] = 1
    bench.fill(models)
    for criterion, count in (("variance", 1), ("variance", (dim + 1) // 2), ("disagreement", 3)):
        assert len(bench.engine.rank(criterion, count)) == min(count, dim)
    bench.check()


def test_variance_leaves_out_the_domains_that_lack_a_class(bench):
    """Only the first domain has class 0, so its large weight in dimension 0 does not vary."""
    models, large = 0 * bench.noise(0), 1 << bench.config.accumulator_bits - 2
    models[0, 0, 0] = large
    models[:, 1] = large // 8
    models[0, 1, -1] *= -1
    bench.fill(models)
    worst = bench.dims[-1] if bench.config.domains > 1 else 0
    assert bench.engine.rank("variance", 1).tolist() == [worst]
    bench.check()
