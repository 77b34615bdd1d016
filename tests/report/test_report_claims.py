from dataclasses import replace
from pathlib import Path

import pytest

from hdsim.faults import Campaign
from hdsim.report.fault_page import write_campaign
from hdsim.report.faults import width_tables


@pytest.fixture(scope="module")
def campaign():
    """Two widths whose losses at 1% cannot be told apart, though one interval just passes the budget."""
    stored = Campaign.load(Path(__file__).parents[1] / "stored" / "0.2.0" / "campaign.json")
    rows = [
        replace(stored.rows[0], memory="all", bits=bits, rate=rate, ci95=ci95)
        for bits, middle in ((1, (-0.007, 0.011)), (8, (-0.004, 0.01)))
        for rate, ci95 in ((0.001, (-0.002, 0.002)), (0.01, middle), (0.05, (0.03, 0.05)))
    ]
    return replace(stored, rows=rows)


def test_an_interval_that_spans_the_budget_is_not_resolved(campaign):
    (table,) = width_tables(campaign)
    rows = {row[0].strip(): row[1:] for row in table.rows}
    assert rows["tolerates"] == ["not resolved", "1%"]
    assert (rows["at least"], rows["less than"]) == (["0.1%", "1%"], ["5%", "5%"])
    found = [(each["rate"], each["fails_at"], each["resolved"]) for each in campaign.to_dict()["tolerated"]]
    assert found == [(0.001, 0.05, False), (0.01, 0.05, True)]


def test_all_memories_says_what_is_left_out(campaign, tmp_path):
    assert "Buffers, registers" in next(width_tables(campaign)).note
    assert "Buffers, registers" in write_campaign(campaign, tmp_path).read_text()
