"""The manual's commands, snippets and links, and the examples."""

import os
import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import click
import pytest

from hdsim import load_data
from hdsim.cli import hdsim
from hdsim.core.limits import LIMITS
from hdsim.workflows.settings import configured_model

ROOT = Path(__file__).parents[2]
PAGES = sorted(
    [
        ROOT / "README.md",
        *(page for place in ("docs", "golden", "rtl") for page in (ROOT / place).glob("*.md")),
    ]
)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def each_page(language=None):
    pages = [page for page in PAGES if language is None or blocks(page, language)]
    return pytest.mark.parametrize("page", pages, ids=[str(page.relative_to(ROOT)) for page in pages])


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@each_page("python")
def test_python_snippets_run(page, monkeypatch):
    if "hdsim.rivals" in "".join(blocks(page, "python")):
        pytest.importorskip("torch")
    names = {}
    for block in blocks(page, "python"):
        exec(block, names)
    assert names


@each_page()
def test_commands_have_the_options_shown(page):
    text = page.read_text(encoding="utf-8").replace("\\\n", " ")
    for name, rest in re.findall(
        r"(?:^|`)hdsim ([a-z]+)([^`\n]*)", "\n".join([*re.findall(r"```.*?```|`[^`]*`", text, re.S)]), re.M
    ):
        command = hdsim.get_command(None, name)
        assert command, f"hdsim {name}"
        known = {
            flag
            for option in command.get_params(click.Context(command))
            for flag in option.opts + option.secondary_opts
        }
        assert set(re.findall(r"(?<!\S)--?[a-z][a-z-]*", rest)) <= known, f"hdsim {name}{rest}"


@each_page()
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(
        r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_settings_file_trains():
    Path("c.toml").write_text(blocks(ROOT / "docs/reference.md", "toml")[0])
    data = load_data("watch")
    assert configured_model("c.toml").fit(data.X, data.y, data.domains).model_.config.bits == 4


def test_the_limits_are_stated():
    text = (ROOT / "docs/reference.md").read_text(encoding="utf-8")
    for limit in LIMITS.values():
        assert any(
            form in text
            for form in (f"| {limit:,} ", f"| 2^{limit.bit_length() - 1} ", f"| {limit >> 30} GiB")
        )


@pytest.mark.parametrize("name", ["compare_widths.py", "trace_a_window.py"])
def test_examples_run(name, capsys):
    runpy.run_path(str(ROOT / "examples" / name), run_name="__main__")
    assert len(capsys.readouterr().out.splitlines()) >= 5


def test_the_tutorial(require):
    require("verilator")
    shutil.copy(ROOT / "examples/make_recordings.py", ".")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    shown = ""
    for line in "".join(blocks(ROOT / "docs/tutorial.md", "sh")).splitlines():
        run = subprocess.run(
            shlex.split(line), env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert run.returncode == 0, f"{line}\n{run.stderr}"
        shown += run.stdout
    assert " 0 mismatches" in shown
    assert list(Path("bundle").rglob("*.v"))
