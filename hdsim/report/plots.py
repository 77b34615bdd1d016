"""The one look of every plot. Figures are made without pyplot, so no display or global state is involved."""

import io
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import matplotlib
import numpy as np
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from hdsim.core import kinds
from hdsim.core.files import replacing

#: Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
MARKERS = "os^Dv<>P"
_STYLE: Any = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "font.size": 9,
    "grid.color": "#e6e6e6",
    "legend.frameon": False,
    "lines.markersize": 4,
    "savefig.dpi": 150,
    "svg.hashsalt": "hdsim",
    "text.parse_math": False,
}


@contextmanager
def plot(
    rows: int = 1, columns: int = 1, *, size: tuple[float, float] = (4.6, 3.2), **shared: Any
) -> Iterator[tuple[Figure, list[Axes]]]:
    """A figure and its panels in reading order, each `size` inches. Draw inside the block.

    Dollar signs are not read as mathematics, so a logarithmic axis needs `log_axis`.
    """
    with matplotlib.rc_context(_STYLE):
        figure = Figure((size[0] * columns, size[1] * rows), layout="constrained")
        yield figure, list(figure.subplots(rows, columns, squeeze=False, **shared).flat)


def log_axis(axes: Axes, which: str = "x") -> None:
    """Make the axis `which` logarithmic, with plain numbers for labels."""
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_formatter(lambda value, _: f"{value:,.0f}" if value >= 1 else f"{value:g}")
    axis.set_minor_formatter("")


def heat_map(
    axes: Axes,
    values: np.ndarray,
    rows: Sequence[Any],
    columns: Sequence[Any],
    *,
    top: float,
    form: str = "z.1f",
) -> None:
    """Shade each cell from 0 to `top` and write its value in it. NaN leaves a cell empty."""
    axes.imshow(values, cmap="Blues", vmin=0, vmax=top, aspect="auto")
    axes.set_xticks(range(len(columns)), map(str, columns))
    axes.set_yticks(range(len(rows)), map(str, rows))
    axes.grid(False)
    for (row, column), value in np.ndenumerate(values):
        if not np.isnan(value):
            colour = "white" if value > 0.55 * top else "black"
            axes.text(column, row, format(value, form), ha="center", va="center", color=colour, fontsize=8)


def svg(figure: Figure) -> bytes:
    """The figure as an SVG file, the same bytes on every run."""
    image = io.BytesIO()
    with matplotlib.rc_context(_STYLE):
        figure.savefig(image, format="svg", metadata={"Date": None})
    return image.getvalue()


def save_figure(path: str | os.PathLike[str], figure: Figure) -> None:
    """Write the figure atomically, as SVG or PNG by the suffix."""
    with replacing(path, kinds.PLOT) as scratch, matplotlib.rc_context(_STYLE):
        figure.savefig(scratch, metadata={"Creator": kinds.PLOTTER})
