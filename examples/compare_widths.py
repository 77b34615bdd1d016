"""Train once, then compare class-memory widths under bit flips, on people the model never saw."""

from hdsim import Accord, load_data, run_campaign

campaign = run_campaign(
    Accord(), load_data("watch"), holdout=5, bits=(1, 2, 4, 8), rates=(0.01, 0.15), memory="class"
)
for row in campaign.rows:
    low, high = row.ci95
    print(f"{row.bits} bits, {row.rate:.0%} flipped: {row.accuracy:.1%}, a loss of {low:.1%} to {high:.1%}")
