"""The page that `hdsim info DATA -o FILE.html` draws."""

import base64
import re

import numpy as np
from click.testing import CliRunner

from hdsim import InputError
from hdsim.cli import hdsim


def info(*arguments):
    return CliRunner().invoke(hdsim, ["info", *map(str, arguments)])


def test_the_page_shows_channels_labels_gaps_and_losses(motion, tmp_path):
    rows, log, page = np.arange(400), tmp_path / "a<b>.csv", tmp_path / "page.html"
    labels = np.where(rows < 100, "<i>sit", np.where(rows < 200, "", "$walk$"))
    motion(400).assign(time=rows / 50 + 9 * (rows >= 300), label=labels, battery=90).to_csv(log, index=False)
    for _ in range(2):  # it replaces its own kind
        assert info(log, "--window", 50, "-o", page).exit_code == 0
    html = page.read_text()
    drawing = base64.b64decode(re.search('base64,([^"]*)', html)[1]).decode()
    texts = {text.strip() for text in re.findall("<!--(.*?)-->", drawing)}
    assert texts >= {"x", "y", "z", "&lt;i&gt;sit", "$walk$", "gap", "in no window"}
    assert "75%" in html and "battery" in html
    assert "<i>" not in html and "<b>" not in html
    assert isinstance(info(log, "-o", log).exception, InputError)


def test_windows_that_are_already_cut_are_drawn(make_windows, tmp_path):
    X, y, _ = make_windows()
    np.savez(tmp_path / "a.npz", X=X, y=y)
    assert info(tmp_path / "a.npz", "-o", tmp_path / "page.html").exit_code == 0
    assert "<img" in (tmp_path / "page.html").read_text()
