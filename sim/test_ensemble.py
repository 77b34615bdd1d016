import numpy as np
from core_bench import assert_matches


def test_the_weighted_mean_is_deployed(bench):
    """Among the rows are absent ones, for which SMORE deploys the ensemble's."""
    models = bench.awkward()
    models[:, :, 0] |= 1  # The core refuses a class that is all zero.
    bench.fill(models)
    bench.engine.ensemble(np.resize([3, 0xFFFFFF, 70_000], bench.config.domains))
    bench.engine.quantize()
    bench.check()
    assert_matches(bench.core, bench.golden.model(), bench.X[:2])
