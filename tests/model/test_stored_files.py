"""Files that released versions wrote. Each folder's `scores.npz` holds windows, and that version's scores."""

import json
from pathlib import Path

import numpy as np
import pytest

from hdsim import load_model
from hdsim.faults import Campaign

RELEASES = sorted((Path(__file__).parents[1] / "stored").glob("*.*.*/"))
each_release = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)


@each_release
@pytest.mark.parametrize("name", ["accord", "baseline", "domino", "smore", "float"])
def test_a_model_keeps_its_scores_when_opened_and_saved_again(release, name, tmp_path):
    stored = np.load(release / "scores.npz")
    load_model(release / f"{name}.hdsim").save(tmp_path / "again.hdsim")
    for path in (release / f"{name}.hdsim", tmp_path / "again.hdsim"):
        model = load_model(path)
        assert model.scores(stored["X"]) == pytest.approx(stored[name], rel=1e-4 * (name == "float"), abs=0)
        if f"{name}.confidence" in stored:
            assert model.decide(stored["X"]).confidence == pytest.approx(
                stored[f"{name}.confidence"], abs=0.05 * (name == "float")
            )
        else:
            assert set(model.decide(stored["X"]).confidence) == {None}
        assert model.schema_["channels"] == ["ax", "ay", "az", "wx", "wy", "wz"]


@each_release
def test_saving_again_drops_the_windows_own_hypervectors(release, tmp_path):
    load_model(release / "baseline.hdsim").save(tmp_path / "again.hdsim")
    old, new = (np.load(path) for path in (release / "baseline.hdsim", tmp_path / "again.hdsim"))
    windows = old["recall.H"][old.get("recall.own", slice(None))]
    assert not set(map(bytes, windows)) & set(map(bytes, new["recall.H"]))


@each_release
def test_a_campaign_opens_whole(release):
    stored = json.loads((release / "campaign.json").read_text())
    opened = Campaign.load(release / "campaign.json").to_dict()
    for name in ("data", "method", "configuration", "folds", "notes", "versions"):
        assert opened[name] == stored[name]
    assert len(opened["rows"]) == 8
    assert all(old.items() <= new.items() for old, new in zip(stored["rows"], opened["rows"], strict=True))
