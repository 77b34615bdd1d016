"""Damaged files give finite windows or one line of error; sound ones give back what was written."""

import io
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hdsim import InputError, load_data
from hdsim.data.logs import delimited

pytestmark = pytest.mark.filterwarnings("error")

FRAME = pd.DataFrame(
    {
        "time": [f"2024-01-31 10:00:0{second}" for second in range(8)],
        "subject": 1,
        "label": list("aaaabbbb"),
        "x": np.arange(8) / 4,
        "y": -1.5,
    }
)


def packed():
    buffer = io.BytesIO()
    np.savez(buffer, X=np.ones((2, 2, 2)), y=["a", "b"])
    return buffer.getvalue()


SEEDS = {
    "a.csv": FRAME.to_csv(index=False).encode(),
    "b.csv": FRAME[["x", "y"]].to_csv(sep=";", decimal=",").encode(),
    "c.ts": b"@classLabel true a b\n@data\n1,2,3:4,?,6:a\n1,2:3,4:b\n",
    "d.npz": packed(),
    "e.parquet": FRAME.to_parquet(),
}
PIECES = [*',;\t\n\r": ?@-.0\0é٣', "", "\n\n", "nan", "inf", "1e99", "9" * 30, "label", "1/2/2024", "@data"]
EDITS = st.lists(
    st.tuples(
        st.integers(0, 10_000),
        st.sampled_from([0, 0, 1, 1, 2, 5, 19, 10_000]),
        st.sampled_from(PIECES).map(str.encode) | st.binary(max_size=2),
    ),
    min_size=1,
    max_size=4,
)


def damaged(name, edits, folder):
    content = bytearray(SEEDS[name])
    for place, length, piece in edits:
        place %= len(content) + 1
        content[place : place + length] = piece
    (folder / name).write_bytes(content)
    return folder / name


@pytest.mark.parametrize("name", ["a.csv", "b.csv"])
@settings(max_examples=250)
@given(edits=EDITS)
def test_typed_parsing_reads_what_text_parsing_does(name, edits, tmp_path_factory):
    path = damaged(name, edits, tmp_path_factory.getbasetemp())

    def outcome():
        try:
            data = load_data(path, window=2)
        except InputError:
            return None
        return data.X.tolist(), data.starts.tolist(), data.describe()

    with mock.patch.object(delimited, "_parse_typed", return_value=None):
        expected = outcome()
    assert outcome() == expected


@pytest.mark.parametrize("name", SEEDS)
@settings(max_examples=250)
@given(edits=EDITS)
def test_damage_never_crashes(name, edits, tmp_path_factory):
    path = damaged(name, edits, tmp_path_factory.getbasetemp())
    try:
        data = load_data(path, window=None if name == "d.npz" else 2)
    except InputError as error:
        assert len(str(error).splitlines()) == 1
    else:
        assert len(data) == len(data.domains) == len(data.starts) > 0
        assert np.isfinite(data.X).all()


@settings(max_examples=150)
@given(
    values=st.lists(st.floats(-(2.0**40), 2.0**40, width=32), min_size=4, max_size=12),
    label=st.text(st.sampled_from("abé恐<=,;|\t\"' "), max_size=8).map(lambda text: f"x{text}x"),
    separator=st.sampled_from(",;\t|"),
    ending=st.sampled_from(["\n", "\r\n"]),
    order=st.permutations(["label", "p", "q"]),
)
def test_what_is_written_is_read(values, label, separator, ending, order, tmp_path_factory):
    frame = pd.DataFrame({"label": label, "p": values, "q": values[::-1]})[order]
    path = tmp_path_factory.getbasetemp() / "sound.csv"
    frame.to_csv(path, sep=separator, lineterminator=ending, index=False)
    data = load_data(path, window=len(values), channels="p,q")
    assert (data.X.tolist(), data.y.tolist()) == ([[values, values[::-1]]], [label])
