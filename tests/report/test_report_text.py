import csv
import subprocess
import sys

from hdsim.core.kinds import PREDICTIONS
from hdsim.report.page import Folded, Picture, Section, write_page
from hdsim.report.plots import plot
from hdsim.report.tables import TextTable, percent, print_table, write_csv


def test_a_terminal_shows_text_as_it_is(capsys):
    text = "[bold]x[/nothing] :smile: " + "y" * 200
    print_table(TextTable([text], [[text], ["\x1b[2J"]], text, text))
    shown = capsys.readouterr().out
    assert shown.count(text) == 4
    assert "\x1b" not in shown


def test_csv_keeps_numbers_and_disarms_formulas(tmp_path):
    write_csv(tmp_path / "t.csv", [{"=a": "=1+1", "b": -0.5}, {"b": 'x,"y"\nz', "c": " @sum"}], PREDICTIONS)
    with (tmp_path / "t.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [
            ["'=a", "b", "c"],
            ["'=1+1", "-0.5", ""],
            ["", 'x,"y"\nz', "' @sum"],
        ]


def test_a_page_escapes_all_text_and_needs_no_other_file(tmp_path):
    text = '"><script>$\\bad{$'
    table = TextTable([text], [[text]], text, text)
    with plot() as (figure, (axes,)):
        axes.bar([text], [1])
    write_page(
        tmp_path / "p.html", text, [Section(text, [text, table, Folded(table), Picture(figure, text)])], text
    )
    page = (tmp_path / "p.html").read_text()
    assert "<script" not in page and page.count("&lt;script&gt;") == 15
    assert page.count("src=") == page.count('src="data:') == 1


def test_a_tiny_loss_is_not_minus_zero():
    assert percent(-1e-9) == "0.0%"


def test_tables_do_not_load_matplotlib():
    check = "import sys, hdsim.report.tables; sys.exit('matplotlib' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
