from itertools import product

import pytest

from hdsim import BaselineHD, load_data
from hdsim.cli import main
from hdsim.core.jobs import Runner
from hdsim.faults import replay, run_campaign
from hdsim.methods.registry import make_model
from hdsim.model.protection import PROTECTIONS

PLAN = {"holdout": 1, "bits": 2, "rates": (1e-9, 0.05), "protect": "secded", "trials": 3}


def test_trials_match_the_rtl(data):
    campaign = run_campaign(BaselineHD(dim=16), data, runner=Runner(resume=False), spot_check=5, **PLAN)
    assert (len(campaign.replays), campaign.mismatches) == (5, 0)
    assert all(campaign.rows[each.row].flips > 0 and each.windows == 8 for each in campaign.replays)


def test_a_replay_fails_when_the_rtl_holds_other_bits(small, monkeypatch, capsys):
    monkeypatch.setattr(replay, "inverted", lambda images, faults: images)
    options = (
        "--method baseline --dim 16 --holdout 1 --bits 2 --rates 0.2 --protect secded --replay 1 --no-resume"
    )
    with pytest.raises(SystemExit) as stop:
        main(["faults", small, *options.split()])
    assert stop.value.code == 1
    assert "Mismatch in row 0, trial 1, fold 1" in capsys.readouterr().out


@pytest.mark.verify
@pytest.mark.parametrize("protect", PROTECTIONS)
@pytest.mark.parametrize(("method", "bits"), [("accord", 1), ("domino", 8), ("smore", 4)])
def test_every_fault_model_memory_and_protection_matches_the_rtl(method, bits, protect, tmp_path):
    """36 sampled trials a case, and 324 in all."""
    model, data = make_model(method, dim=128), load_data("watch")
    plan = {"holdout": 1, "bits": bits, "protect": protect, "rates": (0.002, 0.02, 0.15), "trials": 4}
    faults = ("flip", "count", "stuck0", "stuck1", "burst", "bit:msb")
    for fault, memory in product(faults, ("class", "encoder", "all")):
        runner = Runner(store=tmp_path / "jobs")
        campaign = run_campaign(model, data, runner=runner, fault=fault, memory=memory, spot_check=2, **plan)
        assert (len(campaign.replays), campaign.mismatches) == (2, 0), (fault, memory)
