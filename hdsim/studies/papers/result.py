"""What a study returns, and the files that it writes."""

import json
import os
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure

from hdsim.core import kinds
from hdsim.core.files import check_output, write_text
from hdsim.core.plain import plain
from hdsim.report.plots import save_figure
from hdsim.report.studies import study_figure, study_tables
from hdsim.report.tables import TextTable, write_csv
from hdsim.studies.papers.catalogue import STUDIES

FORMAT = {"format": "hdsim-study", "version": 1}


@dataclass(frozen=True)
class StudyResult:
    """A finished study.

    `rows` has one entry for each `data`, `series` and `x`: each metric's mean over folds and `seeds`, and as
    `<metric>_sd` its standard deviation between seeds (None with one seed). `cells` has every single
    measurement, with the settings of its model.
    """

    name: str
    title: str
    rows: list[dict[str, Any]]
    cells: list[dict[str, Any]]
    versions: dict[str, str]

    def tables(self) -> list[TextTable]:
        study = STUDIES[self.name]
        return study_tables(self.rows, study.metrics, study.x_label)

    def figure(self) -> Figure:
        study = STUDIES[self.name]
        return study_figure(self.rows, study.metrics, study.x_label, study.chart, self.title)

    def write(self, folder: str | os.PathLike[str]) -> None:
        """Write `<name>.csv` (the rows), `<name>.json` (everything) and `<name>.svg` into `folder`."""
        check_study_folder(folder, self.name)
        stem = Path(folder) / self.name
        write_csv(stem.with_suffix(".csv"), self.rows, kinds.STUDY_TABLE)
        write_text(stem.with_suffix(".json"), json.dumps(FORMAT | plain(asdict(self))) + "\n", kinds.STUDY)
        save_figure(stem.with_suffix(".svg"), self.figure())


def check_study_folder(folder: str | os.PathLike[str], name: str) -> None:
    """Refuse a folder in which writing the study `name` would cost the user a file."""
    check_output(Path(folder, f"{name}.csv"), kinds.STUDY_TABLE)
    check_output(Path(folder, f"{name}.json"), kinds.STUDY)
    check_output(Path(folder, f"{name}.svg"), kinds.PLOT)
