"""Fig. 11 of the DOMINO paper beside hdsim's own losses, for the methods named or else all of its methods.

    python benchmarks/robustness.py dsads:PATH [METHOD ...] [--plot FILE.png]

The paper flips the model's bits: the class memory, or a CNN's weights. The last column strikes all bits.
"""

import argparse

from hdsim import load_data, train
from hdsim.faults import Campaign, Row, run_campaign
from hdsim.methods.registry import make_model
from hdsim.report.faults import rate_label
from hdsim.report.plots import COLOURS, MARKERS, plot, save_figure
from hdsim.report.tables import TextTable, print_table

RATES = (0.01, 0.02, 0.05, 0.1, 0.15)
#: Points lost at each rate, by method and width (Wang, Chen and Al Faruque, 2023, Fig. 11).
PAPER = {
    ("domino", 1): (0.0, 0.0, 1.0, 3.1, 4.1),
    ("domino", 2): (0.0, 0.5, 1.6, 4.8, 8.0),
    ("domino", 4): (0.2, 1.0, 2.9, 7.4, 11.7),
    ("domino", 8): (1.4, 3.6, 5.1, 12.8, 17.6),
    ("rsc", 8): (2.1, 7.3, 11.2, 20.4, 29.7),
    ("andmask", 8): (2.9, 8.7, 13.8, 28.1, 35.2),
}


def points(row: Row) -> str:
    return f"{100 * row.loss:z.1f} ±{100 * row.margin:.1f}"


def draw(campaigns: list[Campaign], path: str) -> None:
    with plot(1, len(campaigns), size=(2.2, 3), sharey=True) as (figure, panels):
        for campaign, axes in zip(campaigns, panels, strict=True):
            for curve in campaign.curves():
                bits, rates = curve[0].bits, [100 * rate for rate in RATES]
                colour, marker = COLOURS[bits.bit_length() - 1], MARKERS[bits.bit_length() - 1]
                losses = [100 * row.loss for row in curve]
                axes.plot(rates, losses, color=colour, marker=marker, label=f"{bits}-bit")
                if published := PAPER.get((campaign.method, bits)):
                    axes.plot(rates, published, "--", color=colour, linewidth=1)
            axes.set(title=campaign.method, xlabel="bits flipped (%)")
        panels[0].plot([], "k--", linewidth=1, label="paper")
        panels[0].set_ylabel("loss (points)")
        panels[0].legend()
    save_figure(path, figure)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("methods", nargs="*", default=["accord", "domino", "smore", "rsc", "andmask"])
    parser.add_argument("--plot")
    arguments = parser.parse_args()
    data, campaigns, rows = load_data(arguments.data), [], []
    for method in arguments.methods:
        campaigns.append(run_campaign(make_model(method), data, rates=RATES, memory="class"))
        everything = run_campaign(make_model(method), data, rates=RATES[0], memory="all").rows
        # The input's gains and offsets count toward a model's size, though no fault strikes them.
        scaling = train(make_model(method), data).model_.scaling.bits if campaigns[-1].config else 0
        for curve, whole in zip(campaigns[-1].curves(), everything, strict=True):
            size = (whole.stored_bits + scaling) / 8192
            design = [method, whole.bits, f"{size:,.1f}", f"{100 * whole.fault_free:.1f}"]
            rows.append([*design, *map(points, curve), points(whole)])
            if published := PAPER.get((method, whole.bits)):
                rows.append(["  paper", whole.bits, None, None, *published, None])
    columns = ["method", "bits", "KiB", "accuracy", *map(rate_label, RATES), "1% of all"]
    print_table(TextTable(columns, rows, f"Points lost on {data.name}"))
    if arguments.plot:
        draw(campaigns, arguments.plot)


if __name__ == "__main__":
    main()
