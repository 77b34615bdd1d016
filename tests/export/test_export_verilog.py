"""The Verilog bundle under plain Icarus, Verilator and a C compiler."""

import re
import shutil
import subprocess

import pytest

from hdsim.cosim.simulators import find_simulator
from hdsim.export import export_model
from hdsim.methods.base import hardware_model
from hdsim.model.encoders import ENCODERS
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.top import cycles

LOADER = """#include <stdio.h>
#include "hdsim_images.h"
int main(void) {
    uint32_t core[64] = {HDSIM_ID, HDSIM_BUILD - 1};
    for (int attempt = 0; attempt < 2; attempt++, HDSIM_REGISTER(core, BUILD)++) {
        printf("%d ", hdsim_model_load(core));
        printf("%08x ", HDSIM_REGISTER(core, DATA));
    }
}
"""


@pytest.fixture(scope="session")
def simulate(make, require):
    def simulate(simulator, folder, *arguments):
        tools = find_simulator(require(simulator)).path.parent
        paths = [f"{program.upper()}={tools / program}" for program in ("iverilog", "vvp", "verilator")]
        return make(folder, simulator, *paths, *arguments)

    return simulate


@pytest.fixture
def check(simulate, tmp_path):
    """Exports a model, and asserts that its bench passes in the stated number of cycles."""

    def check(model, simulator="icarus", **options):
        result = export_model(model, tmp_path, **options)
        status, output = simulate(simulator, tmp_path)
        latency = cycles(hardware_model(model, options.get("decide")).config, Hardware(**result.hardware))
        assert f"PASS: {result.windows} windows match the golden model, in {latency} cycles" in output, output
        assert status == 0

    return check


@pytest.fixture(scope="module", params=["icarus", "verilator"])
def built(request, simulate, trained, tmp_path_factory):
    """A simulator, and a bundle that it has compiled and passed."""
    folder = tmp_path_factory.mktemp("a bundle" if request.param == "icarus" else "bundle")
    export_model(trained("smore", encoder="rbf", dim=12), folder, windows=4)
    status, output = simulate(request.param, folder)
    assert status == 0 and "PASS: 4 windows" in output, output
    return request.param, folder


@pytest.fixture
def bench(built, simulate, tmp_path):
    """Runs a copy of `built` in the test's folder."""
    simulator, folder = built
    shutil.copytree(folder, tmp_path, dirs_exist_ok=True)
    return lambda *arguments: simulate(simulator, tmp_path, *arguments)


def failed(run, complaint):
    status, output = run
    return status != 0 and complaint in output and "PASS" not in output


@pytest.mark.parametrize(
    ("name", "index", "bit"),
    [
        ("vectors/results", 0, 0),
        ("vectors/results", -1, 0),
        ("vectors/results", 0, 63),
        ("vectors/samples", 5, 11),
        *((f"images/{name}", 0, 3) for name in ("encoder", "class", "descriptor")),
        *((f"images/{name}", 0, 10) for name in ("features", "calibration")),
        ("images/threshold", 0, 15),
    ],
)
def test_one_wrong_bit_fails_the_bench(bench, flip, tmp_path, name, index, bit):
    flip(tmp_path / f"{name}.hex", index, bit)
    assert failed(bench(), "windows differ")


@pytest.mark.parametrize("name", ["images/class.hex", "vectors/results.hex"])
def test_a_short_or_missing_file_fails_the_bench(bench, tmp_path, name):
    path = tmp_path / name
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:-1]))
    assert failed(bench(), "cut short")
    path.unlink()
    assert failed(bench(), "missing")


def test_a_core_that_hangs_fails_the_bench(simulate, trained, tmp_path):
    export_model(trained(), tmp_path)
    core = tmp_path / "hdsim_core.v"
    core.write_text(re.sub(r"assign m_axis_tvalid = .*", "assign m_axis_tvalid = 0;", core.read_text()))
    assert failed(simulate("icarus", tmp_path), "stopped answering")


def test_the_bench_runs_fewer_windows_but_never_none(bench):
    assert "PASS: 1 windows" in bench("WINDOWS=1")[1]
    assert failed(bench("WINDOWS=0"), "from 1 to 4")


@pytest.mark.parametrize(
    ("method", "params", "options"),
    [
        ("accord", {}, {}),
        ("domino", {"bits": 1}, {"lanes": 5, "learning": True}),
        ("baseline", {"bits": 3, "datapath": {"input_bits": 7}}, {"lanes": 6, "samples_per_beat": 3}),
    ],
)
def test_each_method_passes(check, trained, method, params, options):
    check(trained(method, **params), windows=4, **options)


def test_a_wrong_bit_fails_the_bench_even_if_protection_corrects_it(check, simulate, trained, flip, tmp_path):
    check(trained(datapath={"protect": "secded"}), windows=2)
    flip(tmp_path / "images/class.hex", 0)
    assert failed(simulate("icarus", tmp_path), "CORRECTED")
    flip(tmp_path / "images/class.hex", 0, 1)
    assert failed(simulate("icarus", tmp_path), "marks its result as bad")


def test_a_core_that_hides_a_bad_word_fails_the_bench(check, simulate, trained, tmp_path):
    check(trained(datapath={"protect": "parity"}), windows=1)
    core = tmp_path / "hdsim_core.v"
    core.write_text(re.sub(r"\.distrust\(.*\)", ".distrust(1'b0)", core.read_text()))
    assert failed(simulate("icarus", tmp_path), "does not mark")


def test_the_host_code_is_checked(make, trained, flip, tmp_path):
    if not shutil.which("cc"):
        pytest.skip("no C compiler is installed")
    export_model(trained("smore"), tmp_path)
    status, output = make(tmp_path, "host", "CFLAGS=-pedantic -Wall -Wextra -Werror")
    assert status == 0 and "PASS" in output, output
    for name in ("vectors/samples.hex", "images/descriptor.hex"):
        flip(tmp_path / name, -1)
        assert failed(make(tmp_path, "host"), "FAIL")
        flip(tmp_path / name, -1)


def test_the_loader_refuses_another_build(trained, tmp_path):
    if not shutil.which("cc"):
        pytest.skip("no C compiler is installed")
    export_model(trained(), tmp_path)
    (tmp_path / "load.c").write_text(LOADER)
    subprocess.run(["cc", "load.c", "-o", "load"], cwd=tmp_path, check=True)
    last = (tmp_path / "images/class.hex").read_text().split()[-1]
    assert subprocess.check_output(tmp_path / "load", text=True) == f"-1 00000000 0 {last} "


@pytest.mark.verify
@pytest.mark.parametrize("encoder", list(ENCODERS))
@pytest.mark.parametrize(("method", "protect"), [("baseline", "parity"), ("smore", "none")])
def test_any_bits_in_the_images_pass(check, trained, scrambled, simulator, encoder, method, protect):
    model = trained(method, (5, 33), encoder=encoder, bits=16, datapath={"protect": protect})
    check(scrambled(model), simulator)


def test_a_core_with_a_decision_stage_passes_its_bench(check, trained, make, tmp_path):
    model = trained("accord", rounds=1, datapath={"protect": "parity"})
    model.stage_.tables["policy"]["price"][:] = 500
    check(model, decide=True, windows=16)
    assert make(tmp_path, "host")[0] == 0
