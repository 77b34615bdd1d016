"""The model's C header, compiled and called."""

import ctypes
import shutil
import subprocess

import numpy as np
import pytest

from hdsim import BaselineHD
from hdsim.export import export_model

LABELS = ['say "hi"\\', "*/ #error\n??/", "é1 走\t%s{{ x }}"]
CHANNELS = ["a\r\nb", "tiny", "huge", "constant // \\"]
PROBE = """#include "hdsim_model.h"
const char *label(int i) { return hdsim_model_labels[i]; }
const char *channel(int i) { return hdsim_model_channels[i]; }
int scale(int channel, float value) { return hdsim_model_scale(channel, value); }
"""


@pytest.fixture(scope="module")
def model(make_windows):
    X, y, _ = make_windows(60, 4, 8)
    X = X * np.float32([[3.3], [1e-20], [1e30], [0]]) + np.float32([[1000], [0], [0], [7]])
    model = BaselineHD(dim=16, random_state=0, datapath={"input_bits": 16}).fit(X, np.array(LABELS)[y])
    model.schema_ = {"channels": CHANNELS}
    return model


@pytest.fixture(scope="module", params=["-O0", "-O3"])
def library(model, tmp_path_factory, request):
    if not shutil.which("cc"):
        pytest.skip("no C compiler is installed")
    folder = tmp_path_factory.mktemp("header")
    export_model(model, folder, "hls")
    (folder / "probe.c").write_text(PROBE)
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Wconversion", "-Werror", request.param]
    subprocess.run(["cc", *strict, "-shared", "-fPIC", "probe.c", "-o", "probe.so"], cwd=folder, check=True)
    library = ctypes.CDLL(str(folder / "probe.so"))
    library.label.restype = library.channel.restype = ctypes.c_char_p
    library.scale.argtypes = ctypes.c_int, ctypes.c_float
    return library


def test_names_stay_text(model, library):
    assert [library.label(i).decode() for i in range(3)] == model.classes_.tolist() == sorted(LABELS)
    assert [library.channel(i).decode() for i in range(4)] == CHANNELS


def test_scaling_matches_golden_at_the_edges_of_steps_and_of_float32(model, library):
    rng, (offset, gain) = np.random.default_rng(0), model.model_.scaling
    steps = np.append(rng.integers(-40_000, 40_000, 1016), [-32769, -32768, -32767, -1, 0, 1, 32767, 32768])
    edges = (offset[:, None] + steps / np.where(gain, gain, 1)[:, None]).astype(np.float32)
    anything = np.nan_to_num(rng.integers(0, 2**32, edges.shape, np.uint32).view(np.float32))
    values = np.hstack([edges, np.nextafter(edges, np.inf), np.nextafter(edges, -np.inf), anything])
    golden = model.trace(values.reshape(4, -1, 8).swapaxes(0, 1))["input"].swapaxes(0, 1).reshape(4, -1)
    assert [[library.scale(c, value) for value in values[c]] for c in range(4)] == golden.tolist()
    assert len(np.unique(golden)) > 1000
