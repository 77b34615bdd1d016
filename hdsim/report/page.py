"""One HTML file of sections, tables and figures that needs nothing else. All text is escaped."""

import base64
import os
from collections.abc import Sequence
from dataclasses import dataclass

import jinja2
from matplotlib.figure import Figure

from hdsim import __version__
from hdsim.core import kinds
from hdsim.core.files import write_text
from hdsim.report.plots import svg
from hdsim.report.tables import TextTable


@dataclass(frozen=True)
class Picture:
    """A figure, and the caption that also stands in for it in a screen reader."""

    figure: Figure
    caption: str

    @property
    def source(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(svg(self.figure)).decode()


@dataclass(frozen=True)
class Folded:
    """A table that stays closed, showing only its title, until the reader opens it."""

    table: TextTable


@dataclass(frozen=True)
class Section:
    """A heading over paragraphs (as strings), tables and pictures."""

    title: str
    blocks: Sequence[str | TextTable | Folded | Picture]


def write_page(
    path: str | os.PathLike[str],
    title: str,
    sections: Sequence[Section],
    lead: str = "",
    *,
    kind: kinds.Kind = kinds.PAGE,
) -> None:
    """Write the page atomically. `lead` is the line under its title."""
    templates = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."), autoescape=True, trim_blocks=True, lstrip_blocks=True
    )
    page = templates.get_template("page.html")
    write_text(path, page.render(title=title, lead=lead, sections=sections, version=__version__), kind)
