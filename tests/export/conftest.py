import copy
import os
import subprocess
from dataclasses import replace

import numpy as np
import pytest

from hdsim import make_model


@pytest.fixture(scope="session")
def trained(make_windows):
    """Makes a small trained model."""

    def trained(method="baseline", shape=(3, 11), **params):
        X, y, domains = make_windows(90, *shape)
        return make_model(method, **{"dim": 24, "random_state": 0} | params).fit(X, y, domains)

    return trained


@pytest.fixture(scope="session")
def scrambled():
    """Makes a copy of a model with a tenth of its bits inverted, to reach what training never stores."""

    def scrambled(estimator):
        model, rng = estimator.model_.with_protection("none"), np.random.default_rng(0)
        noise = {name: image ^ (rng.random(image.shape) < 0.1) for name, image in model.images().items()}
        other = copy.copy(estimator)
        other._deploy(replace(model.with_images(noise), config=estimator.model_.config))
        return other

    return scrambled


@pytest.fixture(scope="session")
def make():
    """Runs a bundle's Makefile, and returns its status and all that it printed."""

    def make(folder, *arguments):
        environment = {name: value for name, value in os.environ.items() if name != "MAKEFLAGS"}
        done = subprocess.run(["make", "-s", *arguments], cwd=folder, env=environment, capture_output=True)
        return done.returncode, (done.stdout + done.stderr).decode(errors="replace")

    return make


@pytest.fixture(scope="session")
def flip():
    """Inverts one bit of one word of a .hex file."""

    def flip(path, index, bit=0):
        words = path.read_text().split()
        words[index] = f"{int(words[index], 16) ^ 1 << bit:0{len(words[index])}x}"
        path.write_text("\n".join(words) + "\n")

    return flip
