"""Fit the cost model's LUT weights to Yosys on some designs, and measure its error on others.

python benchmarks/cost_model.py          the error of the weights in hdsim/synth/resources.py
python benchmarks/cost_model.py --fit    also prints new weights, from FITTED alone
"""

import sys

import numpy as np
from scipy.optimize import nnls

from hdsim.methods.registry import METHODS
from hdsim.model.config import Config
from hdsim.report.tables import TextTable, percent, print_table
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.top import MODULE, core_verilog
from hdsim.synth import estimate
from hdsim.synth.devices import DEVICES
from hdsim.synth.harness import HARNESS, harness_verilog
from hdsim.synth.resources import LUTS, logic_terms
from hdsim.synth.tools import map_design, mapped_resources

# method, encoder, channels, samples, classes, dimensions, bits, protection, lanes, learning
FITTED = [
    ("baseline", "ngram", 3, 32, 4, 256, 1, "none", 2, False),
    ("baseline", "ngram", 12, 100, 12, 1024, 8, "parity", 52, False),
    ("smore", "ngram", 6, 64, 5, 512, 4, "secded", 8, False),
    ("domino", "rbf", 4, 50, 6, 256, 4, "none", 2, False),
    ("domino", "rbf", 20, 100, 10, 512, 8, "secded", 20, False),
    ("domino", "rbf", 10, 30, 24, 512, 6, "none", 40, False),
    ("accord", "taps", 6, 128, 7, 512, 8, "none", 1, False),
    ("accord", "taps", 9, 24, 16, 256, 2, "parity", 8, False),
    ("accord", "taps", 30, 100, 8, 512, 4, "none", 15, False),
    ("accord", "contrast", 3, 64, 5, 256, 4, "none", 1, False),
    ("accord", "contrast", 12, 100, 8, 512, 8, "none", 8, False),
    ("accord", "taps", 3, 40, 4, 128, 8, "none", 2, True),
    ("domino", "rbf", 16, 40, 12, 256, 8, "none", 4, True),
    ("smore", "ngram", 3, 40, 4, 256, 2, "none", 4, True),
]
HELD_OUT = [
    ("baseline", "ngram", 6, 128, 7, 4096, 8, "none", 32, False),
    ("smore", "rbf", 6, 126, 12, 1024, 8, "none", 12, False),
    ("domino", "rbf", 45, 125, 19, 512, 8, "none", 15, False),
    ("accord", "taps", 6, 126, 12, 512, 1, "secded", 4, False),
    ("accord", "contrast", 6, 128, 7, 512, 1, "none", 6, False),
    ("accord", "contrast", 8, 52, 7, 512, 2, "none", 9, False),
    ("baseline", "taps", 27, 60, 18, 1024, 16, "none", 12, False),
    ("baseline", "ngram", 6, 126, 12, 512, 4, "parity", 16, True),
]
DEVICE = DEVICES["ecp5-45k"]


def build(method, encoder, channels, samples, classes, dim, bits, protect, lanes, learning):
    sizes = {"channels": channels, "samples": samples, "classes": classes, "dim": dim, "bits": bits}
    domains = 1 if method == "baseline" else 3
    # A contrast design has a front end wherever its channels come in threes.
    sizes["front_end"] = {"units": [list(range(channels))] * (encoder == "contrast" and channels % 3 == 0)}
    config = Config.create(
        head=METHODS[method].head, encoder=encoder, domains=domains, protect=protect, **sizes
    )
    return config, Hardware.suited(config, lanes=lanes, learning=learning)


def synthesised(design):
    core = core_verilog(*build(*design))
    return mapped_resources(map_design(core + harness_verilog(MODULE, core), HARNESS, DEVICE), DEVICE)


def fit():
    """Least relative error, pulled weakly to the present weights where designs cannot tell terms apart."""
    present = np.array(list(LUTS.values()))
    terms = [logic_terms(*build(*design), DEVICE.family) for design in FITTED]
    amounts = np.array([[each[term] for term in LUTS] for each in terms]) * present
    shares = amounts / np.array([[synthesised(design)["luts"]] for design in FITTED])
    pull = 0.05 * np.eye(len(LUTS))
    factors, _ = nnls(np.vstack([shares, pull]), np.concatenate([np.ones(len(FITTED)), pull.diagonal()]))
    return {term: float(f"{weight:.3g}") for term, weight in zip(LUTS, factors * present, strict=True)}


def main():
    for title, designs in (("fitted", FITTED), ("held out", HELD_OUT)):
        rows = []
        for design in designs:
            real, guess = synthesised(design), estimate(*build(*design), DEVICE.name).resources
            pairs = [f"{guess[name]} / {real[name]}" for name in guess]
            rows.append((" ".join(map(str, design)), *pairs, percent(guess["luts"] / real["luts"] - 1)))
        print_table(TextTable(("design", *guess, "LUT error"), rows, f"{title}: estimated / synthesised"))
    if "--fit" in sys.argv:
        print(fit())


if __name__ == "__main__":
    main()
