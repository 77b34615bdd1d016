"""Dates and clock times as seconds."""

import re
import warnings

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

#: A date and time with other marks or none, as in `2024-01-31T10.00.00` and `20240131_100000`.
STAMP = r"^(\d{4})[-/.]?(\d\d)[-/.]?(\d\d)[T_ -](\d\d)[-:._]?(\d\d)[-:._]?(\d\d)"
# pandas refuses a fraction after a colon, and its version 2 drops one after a comma.
_FRACTION = r"(\d:\d\d:\d\d)[:_](\d{3})|(:\d\d),(\d)"


def in_seconds(dates: np.ndarray) -> np.ndarray:
    """NumPy's dates as seconds since 1970."""
    zero, one = np.array([0, 1], dates.dtype)
    seconds = dates.view(np.int64) / (np.timedelta64(1, "s") / (one - zero))
    seconds[np.isnat(dates)] = np.nan
    return seconds


def written_times(text: pa.ChunkedArray) -> np.ndarray:
    """Seconds for the forms that Arrow does not read: zones, clock times and local dates."""
    import pandas as pd
    from pandas.tseries.api import guess_datetime_format

    text = pc.replace_substring_regex(text, STAMP, r"\1-\2-\3 \4:\5:\6")
    text = pc.replace_substring_regex(text, _FRACTION, r"\1\3.\2\4")
    cells, first = text.to_pandas(), text.drop_null()[0].as_py()
    if re.fullmatch(r"(\d+ days? )?\d+:\d\d(:\d\d)?([.,]\d+)?", first):
        cells = cells.where(~cells.str.contains(r"(?:^|[^.,\d])\d{6}", na=False))  # these would overflow
        cells = cells.str.replace(",", ".").str.replace(r"^(\d+:[\d.]+)$", r"0:\1", regex=True)
        return pd.to_timedelta(cells, errors="coerce").dt.total_seconds().to_numpy()

    def read(form: str, dayfirst: bool) -> np.ndarray:
        dates = pd.to_datetime(cells, format=form, dayfirst=dayfirst, utc=True, errors="coerce")
        return in_seconds(dates.dt.tz_localize(None).to_numpy())

    with warnings.catch_warnings(action="ignore"):
        if re.match(r"\d{4}-\d\d-\d\d", first):
            return read("ISO8601", False)
        readings = [read(guess_datetime_format(first, order) or "mixed", order) for order in (False, True)]
        # Only steps in time matter. Where 01/02 reads both ways, the wrong way turns a midnight into a month.
        return min(
            readings, key=lambda seconds: (np.isnan(seconds).sum(), np.nansum(np.abs(np.diff(seconds))))
        )
