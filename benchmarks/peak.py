"""Each encoder's kernel as a share of the vector instructions that one core can issue.

The peak is measured on loops that stay in registers. A kernel is credited only with the arithmetic that its
inner loop cannot do without; loads, set-up and reductions count against it.
"""

from functools import partial

import numpy as np
from numba import njit

from benchmarks.common import data_sets, duration, race
from hdsim import BaselineHD
from hdsim.golden.simd import fold, load, load_many, pair_products, total
from hdsim.model.arithmetic import Arithmetic
from hdsim.model.encoders import ENCODERS
from hdsim.model.trained import Model
from hdsim.report.tables import TextTable, percent, print_table

TURNS, WINDOWS = 2_000_000, 128


@njit
def _adds(seeds: np.ndarray) -> int:
    """24 additions a turn, in twelve independent chains, which is enough to hide their latency."""
    a, b, c, d = (
        load_many(seeds, 0, 8),
        load_many(seeds, 128, 8),
        load_many(seeds, 256, 4),
        load_many(seeds, 320, 4),
    )
    for _ in range(TURNS):
        a, c = a + b, c + d
        b, d = b + a, d + c
    return total(fold(b) ^ fold(d))


@njit
def _multiplies(seeds: np.ndarray) -> int:
    """Eight multiply-adds of int16 pairs a turn."""
    a, b, c, d = load(seeds, 0), load(seeds, 16), load(seeds, 32), load(seeds, 48)
    e, f, g, h = load(seeds, 64), load(seeds, 80), load(seeds, 96), load(seeds, 112)
    for _ in range(TURNS):
        a, b, c, d = pair_products(a, a), pair_products(b, b), pair_products(c, c), pair_products(d, d)
        e, f, g, h = pair_products(e, e), pair_products(f, f), pair_products(g, g), pair_products(h, h)
    return total(a ^ b ^ c ^ d ^ e ^ f ^ g ^ h)


def needed(model: Model) -> tuple[str, float]:
    """Which peak applies, and the 512-bit instructions that one window needs."""
    config, rows = model.config, model.tables["encoder"]
    if config.encoder.name == "rbf":
        return "multiplies", rows["base"].size / 32
    if config.encoder.name == "ngram":  # a three-way XOR, a count and a sum, for each distinct pattern
        patterns = len(np.unique(rows["switch"], axis=0))
        return "adds", 3 * patterns * config.channels * config.encoder.positions(config) / 512
    offsets = config.encoder.pattern(config, np.arange(config.dim), rows["key"][:, 0]).offsets
    return "adds", 7 * (config.samples - offsets.max(axis=1)).sum() / 32  # four sums, a clamp and the total


def main() -> None:
    seeds = np.arange(384, dtype=np.int32)
    times = race({"adds": partial(_adds, seeds), "multiplies": partial(_multiplies, seeds)})
    peak = {"adds": 24 * TURNS / times["adds"], "multiplies": 8 * TURNS / times["multiplies"]}
    rows = []
    for name, data in data_sets().items():
        X = data.X[:: len(data) // WINDOWS][:WINDOWS]
        for encoder in ENCODERS:
            dim = 4096 if encoder == "ngram" else 512
            fitted = BaselineHD(encoder=encoder, dim=dim, epochs=0).fit(X, np.arange(WINDOWS) % 2)
            kernel = Arithmetic(fitted.model_.config, fitted.model_.tables).encoder.bind(np.arange(dim))
            seconds = race({"": partial(kernel, fitted.trace(X)["front"])}, turns=30)[""] / WINDOWS
            kind, instructions = needed(fitted.model_)
            rows.append(
                [name, encoder, dim, duration(seconds), kind, percent(instructions / seconds / peak[kind], 0)]
            )
    note = ", ".join(f"{rate / 1e9:.1f} billion vector {kind} a second" for kind, rate in peak.items())
    print_table(
        TextTable(["data", "encoder", "D", "a window", "peak of", "share"], rows, "Kernels, one thread", note)
    )


if __name__ == "__main__":
    main()
