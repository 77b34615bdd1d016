import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from hdsim.engine.arithmetic import Arithmetic
from hdsim.model.config import Config


@settings(max_examples=60)
@given(
    n=st.integers(1, 8),
    level_bits=st.integers(1, 7),
    positions=st.sampled_from([1, 15, 16, 63, 64, 65, 127, 128, 129, 300]),
    channels=st.integers(1, 5),
    windows=st.sampled_from([1, 16, 17, 35]),
    dim=st.integers(1, 70),
)
def test_the_packed_kernel_gives_the_specified_sums(n, level_bits, positions, channels, windows, dim):
    config = Config.create(
        encoder="ngram",
        encoder_options={"n": n, "level_bits": level_bits},
        channels=channels,
        samples=positions + n - 1,
        classes=2,
        dim=dim,
    )
    rng, table = np.random.default_rng(dim), config.memories["encoder"].zeros()
    for name, values in config.encoder.draw(config, dim, np.arange(dim), 0).items():
        table[name][:] = values
    levels = rng.integers(0, 1 << level_bits, (windows, channels, config.samples), np.int8)

    grams = np.lib.stride_tricks.sliding_window_view(levels, n, axis=2)
    negative = (grams[..., None, :] < table["switch"]).sum(axis=-1) + table["negate"].T[:, None]
    encoder = Arithmetic(config, {"encoder": table}).encoder
    assert np.array_equal(encoder.bind(np.arange(dim))(levels), (1 - 2 * (negative % 2)).sum(axis=(1, 2)))
