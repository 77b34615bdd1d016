"""Encoders and methods of a user's own."""

import shutil
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pytest

import hdsim
from hdsim import InputError
from hdsim.engine.predictor import Predictor
from hdsim.faults.subjects import HDSubject
from hdsim.model.file import read_model_file, write_model_file
from hdsim.model.parts import Memory

EXAMPLES = Path(__file__).parents[2] / "examples"


def own_encoder(form):
    """Sums one channel, plus a number from a further memory."""

    @hdsim.register_encoder
    @dataclass(frozen=True)
    class Sum(hdsim.EncoderSpec):
        name = "sum"

        def fields(self, design):
            return (hdsim.Field("channel", 4),)

        def raw_bits(self, design):
            return 22

        def draw(self, design, seed, dims, generation):
            return {"channel": hdsim.draw(seed, dims[:, None], generation, 0) % 16}

        def memories(self, design):
            return super().memories(design) | {"lift": Memory(1, (hdsim.Field("lift", 16),), "added to all")}

    @Sum.implemented(form)
    class Arithmetic(hdsim.BaseEncoder):
        def bind(self, dims):
            channels = self.tables["encoder"]["channel"][dims, 0].astype(int) % self.design.channels
            lift, dtype = self.tables["lift"]["lift"], np.int32 if form == "golden" else np.float32
            return lambda samples: samples.sum(axis=2, dtype=dtype)[:, channels] + lift


@pytest.mark.parametrize("form", ["float", "golden"])
def test_one_form_is_enough_to_train_strike_and_save(form, make_windows, tmp_path):
    own_encoder(form)
    X, y, domains = make_windows()
    model = hdsim.Domino(encoder="sum", dim=32).fit(X, y, domains)
    assert model.score(X, y) > 0.9
    model.save(tmp_path / "m")
    assert np.array_equal(hdsim.load_model(tmp_path / "m").scores(X), model.scores(X))

    subject, images = HDSubject(model.model_, X, {}), model.model_.images()
    images["lift"][0, 15] ^= 1
    struck = Predictor(model.model_.with_images(images)).infer(X).scores
    assert np.array_equal(subject.scores({"lift": np.array([15])}), struck)
    assert not np.array_equal(struck, subject.sound)


def test_a_missing_form_is_named(make_windows, tmp_path):
    own_encoder("golden")
    X, y, _ = make_windows()
    model = hdsim.BaselineHD(encoder="sum", dim=8).fit(X, y)
    for form, call in [
        ("float", lambda: model.with_bits(None)),
        ("rtl", lambda: hdsim.cosimulate(model, X)),
        ("rtl", lambda: hdsim.synthesise(model, tools=False)),
        ("rtl", lambda: hdsim.export_model(model, tmp_path / "v")),
        ("hls", lambda: hdsim.export_model(model, tmp_path / "h", format="hls")),
    ]:
        with pytest.raises(InputError, match=f"the sum encoder has no {form} form"):
            call()


def test_a_fault_in_a_heads_new_memory_counts(make_windows):
    X, y, domains = make_windows()
    model = hdsim.Domino(dim=32).fit(X, y, domains).model_

    class Biased(type(model.config.head)):
        def memories(self, design):
            bias = Memory(1, (hdsim.Field("bias", 8, design.classes),), "added to each score")
            return super().memories(design) | {"bias": bias}

    @Biased.implemented("golden")
    class Golden(model.config.head.form("golden")):
        def score(self, H, dots):
            return super().score(H, dots + self.tables["bias"]["bias"])

    config = replace(model.config, head=Biased())
    model = replace(model, config=config, tables=model.tables | {"bias": config.memories["bias"].zeros()})
    subject = HDSubject(model, X, {})
    assert (subject.scores({"bias": np.array([8 + 3])}) - subject.sound == [0, 8, 0]).all()


@pytest.mark.parametrize("name", ["os", "os:system", "this", "../x", ["a"]])
@pytest.mark.parametrize("place", ["method", "encoder", "head"])
def test_a_model_file_cannot_import_anything(place, name, make_windows, tmp_path, capsys):
    hdsim.BaselineHD(dim=8, epochs=0).fit(*make_windows()).save(tmp_path / "m")
    header, arrays = read_model_file(tmp_path / "m")
    (header if place == "method" else header["state"]["config"])[place] = name
    write_model_file(tmp_path / "m", header, arrays)
    with pytest.raises(InputError, match="must first be registered"):
        hdsim.load_model(tmp_path / "m")
    assert "this" not in sys.modules


def test_a_built_in_name_cannot_be_taken():
    class Other(hdsim.Accord):
        pass

    with pytest.raises(InputError, match="one of hdsim's own"):
        hdsim.register_method(Other)


@pytest.mark.parametrize(
    ("name", "shown"), [("own_method.py", "flipped"), ("own_encoder.py", " 0 mismatches")]
)
def test_an_example_runs_in_an_empty_folder(name, shown, require, tmp_path):
    if "encoder" in name:
        require("native")
    shutil.copy(EXAMPLES / name, tmp_path)
    run = subprocess.run([sys.executable, name], cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert shown in run.stdout and "same scores: True" in run.stdout
    assert float(run.stdout.splitlines()[0].split()[-1].rstrip("%")) > 65
