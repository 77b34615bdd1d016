"""The scenarios on cores drawn at random, and on one whose accumulators fill several banks."""

import random

import core_bench
import pytest
import training_bench
from core_designs import learning

from hdsim.cosim.driver import simulated_core
from hdsim.methods.registry import HDC_METHODS, METHODS
from hdsim.model.design import ROUNDINGS
from hdsim.model.encoders import ENCODERS
from hdsim.model.protection import PROTECTIONS


def drawn(seed):
    pick = random.Random(seed).choice
    per_beat = pick([1, 2, 3, 8])
    encoder, channels, samples = list(ENCODERS)[seed // 3], pick([1, 2, 7, 33]), pick([1, 3, 7, 16])
    axes = random.Random(seed).sample(range(channels), min(channels // 3, 3) * 3)
    return learning(
        encoder,
        per_beat * pick([1, 2, 3]),
        per_beat,
        {"stride": min(samples, pick([1, 2, 3]))} if encoder in ("taps", "contrast") else None,
        front_end={
            "units": [unit for unit in (axes[:6], axes[6:]) if unit],
            "keeps_axes": pick([True, False]),
        },
        head=METHODS[HDC_METHODS[seed % len(HDC_METHODS)]].head,
        channels=channels,
        samples=samples,
        classes=pick([2, 3, 4, 5]),
        domains=pick([1, 2, 3, 4]),
        dim=pick([1, 2, 7, 16, 33]),
        bits=pick([1, 2, 3, 8, 16]),
        input_bits=pick([7, 8, 12, 16]),
        element_bits=pick([1, 2, 3, 8]),
        element_range=pick([1, 2, 4, 8]),
        score_bits=pick([None, None, 2, 9, 16, 32]),
        accumulator_bits=pick([18, 21, 24]),
        element_rounding=pick(ROUNDINGS),
        update_rounding=pick(ROUNDINGS),
        protect=pick(PROTECTIONS),
        word_bits=pick([8, 32, 64]),
    )


DESIGNS = {f"seed-{seed}": drawn(seed) for seed in range(12)}
DESIGNS["banked"] = learning("taps", 4, 4, head="weighted", domains=4, classes=7, samples=4, dim=450)


@pytest.mark.verify
@pytest.mark.parametrize("name", DESIGNS)
def test_scenarios(require, name):
    optimisation = "-O1" if name == "banked" else "-O0"
    with simulated_core(*DESIGNS[name], require("native"), optimisation=optimisation) as core:
        training_bench.run_all(core)
        core_bench.run_all(core)
