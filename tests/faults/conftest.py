import numpy as np
import pytest

from hdsim import load_data


@pytest.fixture(scope="session")
def small(make_windows, tmp_path_factory):
    """The path of a small, noisy data set."""
    X, y, domains = make_windows(windows=270, noise=1.5)
    path = tmp_path_factory.mktemp("faults") / "small.npz"
    np.savez(path, X=X, y=y, domains=domains)
    return str(path)


@pytest.fixture(scope="session")
def data(small):
    return load_data(small)
