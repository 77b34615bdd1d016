"""The kinds of file that hdsim writes, each known by how it begins, whatever its name.

A pattern must go on fitting what every release wrote.
"""

import re
from dataclasses import dataclass
from pathlib import Path

_HEAD_BYTES = 1 << 16
_TO_SCOPE = r"(?>.*?\$scope )"
#: What a plot's metadata gives as its creator.
PLOTTER = "hdsim, with Matplotlib"


@dataclass(frozen=True)
class Kind:
    """`name` completes "it is not ...". `pattern` is a regular expression for the file's first bytes."""

    name: str
    pattern: str

    def fits(self, path: Path) -> bool:
        with path.open("rb") as file:
            return re.match(self.pattern.encode(), file.read(_HEAD_BYTES), re.DOTALL) is not None


def table(name: str, *columns: str) -> Kind:
    """A CSV file whose first columns are these."""
    return Kind(name, re.escape(",".join(columns)) + r"[,\r\n]")


def _page(name: str, title: str) -> Kind:
    return Kind(name, rf"<!doctype html>.{{,400}}default-src 'none'; img-src data:;.{{,200}}<title>{title}")


def _json(format: str) -> str:
    return rf'\{{\s*"format": "hdsim-{format}"'


MODEL = Kind("an hdsim model", r"PK.{28}header\.json" + _json("model"))
PREDICTIONS = table("a table of predictions", "recording", "start", "prediction")
EVENT_COLUMNS = "recording", "label", "start", "end"
EVENTS = table("a table of events", *EVENT_COLUMNS)
JOB_STORE = Kind("a store of finished jobs", r"SQLite format 3.*results \(key TEXT PRIMARY KEY, value NOT")
SOURCE = Kind("source code that hdsim generated", r".{,200}[Gg]enerated by hdsim")
WAVEFORM = Kind(
    "a waveform of hdsim's core",
    rf"\${_TO_SCOPE}(module (TOP|\$rootio) {_TO_SCOPE})?module hdsim_core ",
)
# A plot of 0.2.0 names no creator, but the name of its tick mark is a hash salted with "hdsim".
PLOT = Kind("a plot that hdsim drew", rf'(<\?xml|.PNG).*({PLOTTER}|<path id="m5b611ca082")')

PAGE = _page("a report of hdsim's", "")
DEMO_PAGE = _page("a report of the demo", "hdsim demo")
DATA_PAGE = _page("a drawing of recordings", "Recordings in ")
EVALUATION_PAGE = _page("a report of an evaluation", "Evaluation on ")

CAMPAIGN = Kind("a saved campaign", _json("campaign"))
CAMPAIGN_TABLE = table("a campaign's table", "data", "method", "seed", "part")
CAMPAIGN_PAGE = _page("a report of a campaign", "Fault campaign: ")

EXPLORATION = Kind("a saved exploration", _json("exploration"))
EXPLORATION_TABLE = table("an exploration's table", "method", "encoder", "dim", "bits", "protect")
EXPLORATION_PAGE = _page("a report of an exploration", "Design exploration on ")
DESIGN = Kind("an exploration's answer", "# Train with --config, and build with --lanes ")

STUDY = Kind("a saved study", _json("study"))
STUDY_TABLE = table("a study's table", "data", "series", "x", "seeds")
