import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from hdsim.core import kernel

MODULE = """
from hdsim.core.kernel import kernel
from hdsim.{source} import {name}

@kernel()
def {own}():
    return {value}
"""


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))


def test_a_cached_kernel_follows_a_change_two_imports_away(tmp_path):
    package = tmp_path / "hdsim"
    shutil.copytree(Path(kernel.__file__).parent, package / "core")
    (package / "__init__.py").touch()
    (package / "inner.py").write_text(MODULE.format(source="width", name="BITS", own="inner", value="BITS"))
    (package / "outer.py").write_text(
        MODULE.format(source="inner", name="inner", own="outer", value="inner()")
    )

    def value_and_hits(bits):
        (package / "width.py").write_text(f"BITS = {bits}")
        code = "from hdsim.outer import outer; print(outer(), len(outer.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-Bc", code], cwd=tmp_path, text=True).strip()

    assert [value_and_hits(bits) for bits in (8, 8, 9)] == ["8 0", "8 1", "9 0"]


def value_and_hits(**scope):
    """Defines and runs a kernel as a notebook would, with no file."""
    scope.setdefault("__name__", "__main__")
    exec("from hdsim.core.kernel import kernel\nown = kernel()(lambda: inner(STEP))", scope)
    return scope["own"](), len(scope["own"].stats.cache_hits)


def test_a_users_kernel_follows_the_values_and_kernels_that_it_reads():
    double, triple = kernel.kernel()(lambda x: 2 * x), kernel.kernel()(lambda x: 3 * x)
    runs = [(double, 1), (double, 1), (double, 2), (triple, 2), (double, 1)]
    found = [value_and_hits(inner=inner, STEP=step) for inner, step in runs]
    assert found == [(2, 0), (2, 1), (4, 0), (6, 0), (2, 1)]


def test_a_truncated_kernel_is_compiled_again(tmp_path):
    assert value_and_hits(inner=abs, STEP=-3) == (3, 0)
    (code,) = tmp_path.rglob("*.nbc")
    code.write_bytes(code.read_bytes()[:500])
    assert [value_and_hits(inner=abs, STEP=-3) for _ in range(2)] == [(3, 0), (3, 1)]


def test_a_kernel_runs_where_nothing_can_be_kept(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path / "file"))
    assert value_and_hits(inner=abs, STEP=-3) == (3, 0)


def test_a_kernel_outside_any_module_runs():
    assert value_and_hits(inner=abs, STEP=-3, __name__=None, output=sys.stdout)[0] == 3
