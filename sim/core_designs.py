"""The cores that the benches build. They are few, as each costs a compilation, and differ in all they can."""

from dataclasses import replace

from datapath_bench import design


def learning(*args, **settings):
    config, hardware = design(*args, **settings)
    return config, replace(hardware, learning=True)


INFERENCE = {
    "ngram-1bit-parity": design("ngram", 4, 2, bits=1, protect="parity", dim=15),
    "rbf-16bit-secded": design(
        "rbf", 3, 2, bits=16, protect="secded", input_bits=8, element_rounding="floor"
    ),
    "taps-smore": design("taps", 6, 3, head="weighted", domains=3, bits=12, samples=13, dim=12),
    "contrast-triples": design(
        "contrast",
        2,
        2,
        {"stride": 2},
        channels=7,
        samples=9,
        dim=24,
        front_end={"units": [[1, 2, 3, 4, 5, 6]]},
    ),
    "rbf-even-narrow-scores": design("rbf", 2, 1, classes=5, element_rounding="even", score_bits=14),
    "one-beat": design(
        "ngram", 1, 1, channels=1, samples=1, classes=2, dim=1, bits=4, element_bits=2, protect="parity"
    ),
}
LEARNING = {
    "rbf-smore": learning(
        "rbf", 4, 2, {"n": 2}, head="weighted", domains=3, samples=6, dim=6, bits=4, protect="secded"
    ),
    "ngram-narrow": learning(
        "ngram", 4, 4, domains=2, samples=4, dim=5, bits=16,
        accumulator_bits=18, element_bits=5, update_rounding="floor",
    ),
    "contrast-accord": learning(
        "contrast", 8, 4, domains=2, channels=3, samples=8, dim=4, bits=1, front_end={"units": [[0, 1, 2]]}
    ),
    "binary-smore": learning(
        "ngram", 4, 4, head="weighted", domains=2, samples=4, dim=7, bits=3, protect="parity",
        element_bits=1, score_bits=5, update_rounding="even",
    ),
}  # fmt: skip
DECIDING = {
    "deciding-parity": design(
        "ngram", 3, 3, channels=3, samples=7, classes=4, dim=12, protect="parity", decides=True
    ),
    "deciding-smore": design(
        "taps",
        2,
        1,
        head="weighted",
        domains=2,
        samples=4,
        dim=6,
        bits=12,
        input_bits=16,
        protect="secded",
        decides=True,
    ),
    "deciding-one-beat": design(
        "ngram",
        2,
        2,
        samples=2,
        classes=2,
        dim=1,
        bits=1,
        input_bits=5,
        element_bits=2,
        score_bits=3,
        decides=True,
    ),
}
