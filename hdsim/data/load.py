"""Choosing the reader for a source."""

import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from hdsim.core.errors import InputError
from hdsim.data import published
from hdsim.data.dataset import Dataset
from hdsim.data.npz import read_npz
from hdsim.data.options import Options
from hdsim.data.windows import cut

_PUBLISHED = {"dsads": published.dsads, "uschad": published.uschad, "pamap2": published.pamap2}


def load_data(source: Any, **options: Any) -> Dataset:
    """Read `source` and cut it into windows."""
    settings = Options(**options)
    name, _, place = os.fspath(source).partition(":")
    if name == "watch":
        found = published.watch()
    elif name in _PUBLISHED:
        found = _PUBLISHED[name](Path(place).expanduser())
    elif Path(source).suffix == ".npz":
        return read_npz(Path(source), settings)
    else:
        raise InputError(f"cannot read {source}")
    return cut(replace(found), settings)
