"""A fault campaign as plots, sections of a page and files."""

import os
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hdsim.core import kinds
from hdsim.core.files import check_output
from hdsim.faults.result import Campaign, Row
from hdsim.report import faults
from hdsim.report.page import Folded, Picture, Section, write_page
from hdsim.report.plots import COLOURS, MARKERS, heat_map, log_axis, plot
from hdsim.report.tables import TextTable, write_csv


def loss_curves(campaign: Campaign) -> Figure:
    """Loss and accuracy against rate: a row of two plots for each panel, and a line for each width."""
    panels = faults.panels(campaign)
    with plot(len(panels), 2, size=(4.8, 2.9)) as (figure, axes):
        for (title, curves), left, right in zip(panels.items(), axes[::2], axes[1::2], strict=True):
            for number, curve in enumerate(curves):
                shown = [row for row in curve if row.rate] or curve
                rates = [row.rate for row in shown]
                colour, marker = COLOURS[number % len(COLOURS)], MARKERS[number % len(MARKERS)]
                label = faults.width_label(curve[0])
                left.plot(rates, [100 * row.loss for row in shown], color=colour, marker=marker, label=label)
                low, high = 100 * np.transpose([row.ci95 for row in shown])
                left.fill_between(rates, low, high, color=colour, alpha=0.18, linewidth=0)
                right.plot(rates, [100 * row.accuracy for row in shown], color=colour, marker=marker)
                right.plot(rates, [100 * row.worst_accuracy for row in shown], ":", color=colour, linewidth=1)
            left.set(title=title, ylabel="loss (points)")
            left.legend()
            right.set_ylabel("accuracy (%)")
            for side in (left, right):
                side.set_xlabel("faults per stored bit")
                if rates[0]:
                    log_axis(side)
                    side.xaxis.set_major_formatter(lambda rate, _: faults.rate_label(rate))
    return figure


def loss_map(campaign: Campaign) -> Figure:
    """Loss by width and rate, on one scale for all panels."""
    panels = faults.panels(campaign)
    top = max(1, *(100 * row.loss for row in campaign.rows))
    columns = min(2, len(panels))
    height = 1 + 0.35 * max(map(len, panels.values()))
    with plot(-(-len(panels) // columns), columns, size=(4.8, height)) as (figure, axes):
        for (title, curves), panel in zip(panels.items(), axes, strict=False):
            losses = np.array([[100 * row.loss for row in curve] for curve in curves])
            widths = [faults.width_label(curve[0]) for curve in curves]
            heat_map(panel, losses, widths, [faults.level_label(row) for row in curves[0]], top=top)
            panel.set(title=title, xlabel="faults per stored bit")
        for spare in axes[len(panels) :]:
            spare.remove()
    return figure


def sensitivity(campaign: Campaign) -> Figure:
    """Loss when one memory alone is struck, and when one bit of every class code is."""
    memories, bits = campaign.by_memory, campaign.by_bit
    with plot(1, 2, size=(4.8, 3)) as (figure, (left, right)):
        _bars(left, memories, [f"{row.memory}\n{row.exposed_bits:,} bits" for row in memories])
        left.set_title(f"One memory at {faults.rate_label(memories[0].rate)}, {memories[0].bits}-bit model")
        _bars(right, bits, [row.fault.removeprefix("bit:") for row in bits])
        right.set(
            title=f"One bit of each {bits[0].memory} code at {faults.rate_label(bits[0].rate)}",
            xlabel="bit (0 is the least significant)",
        )
    return figure


def campaign_sections(campaign: Campaign) -> list[Section]:
    """The campaign as sections for `write_page`."""
    curves = "Left: mean loss with its 95% interval. Right: mean accuracy, and the worst trial (dotted)."
    sections = [
        Section(
            "Width against fault rate",
            [
                faults.summary(campaign),
                *faults.verdict(campaign),
                *campaign.notes,
                Picture(loss_curves(campaign), curves),
                Picture(
                    loss_map(campaign), "Points of accuracy lost, against the same width without faults."
                ),
                *faults.width_tables(campaign),
                Folded(faults.detail_table(campaign.rows, "Every row")),
            ],
        )
    ]
    if campaign.by_memory:
        picture = Picture(sensitivity(campaign), "Mean loss with its 95% interval, under independent flips.")
        rows = faults.detail_table(campaign.by_memory + campaign.by_bit, "Sensitivity rows")
        sections.append(Section("Sensitivity by memory and by bit", [picture, Folded(rows)]))
    return sections


def check_campaign_folder(folder: str | os.PathLike[str]) -> None:
    """Refuse a folder in which `write_campaign` would cost the user a file."""
    check_output(Path(folder, "faults.json"), kinds.CAMPAIGN)
    check_output(Path(folder, "faults.csv"), kinds.CAMPAIGN_TABLE)
    check_output(Path(folder, "faults.html"), kinds.CAMPAIGN_PAGE)


def write_campaign(campaign: Campaign, folder: str | os.PathLike[str]) -> Path:
    """Write `faults.json`, `faults.csv` and `faults.html` into `folder`, and return the page's path."""
    check_campaign_folder(folder)
    page = Path(folder) / "faults.html"
    campaign.save(page.with_suffix(".json"))
    write_csv(page.with_suffix(".csv"), faults.records(campaign), kinds.CAMPAIGN_TABLE)
    saved = campaign.to_dict()
    settings = [
        Folded(TextTable(["setting", "value"], list(saved[part].items()), part.capitalize()))
        for part in ("plan", "configuration", "config", "versions")
        if saved[part]
    ]
    sections = [*campaign_sections(campaign), Section("How it was run", settings)]
    write_page(
        page, f"Fault campaign: {campaign.method} on {campaign.data}", sections, kind=kinds.CAMPAIGN_PAGE
    )
    return page


def _bars(axes: Axes, rows: list[Row], labels: list[str]) -> None:
    losses = np.array([row.loss for row in rows])
    sides = np.abs(np.transpose([row.ci95 for row in rows]) - losses)
    axes.bar(labels, 100 * losses, 0.6, yerr=100 * sides, capsize=3)
    axes.set_ylabel("loss (points)")
    axes.tick_params(axis="x", labelsize=8)
    axes.grid(axis="x", visible=False)
