import shutil
import subprocess
import sys

from hdsim.core import kernel

MODULE = """
from hdsim.core.kernel import kernel
from hdsim.{source} import {name}

@kernel()
def {own}():
    return {value}
"""


def test_a_cached_kernel_follows_a_change_two_imports_away(tmp_path):
    package = tmp_path / "hdsim"
    (package / "core").mkdir(parents=True)
    (package / "__init__.py").touch()
    shutil.copy(kernel.__file__, package / "core")
    (package / "inner.py").write_text(MODULE.format(source="width", name="BITS", own="inner", value="BITS"))
    (package / "outer.py").write_text(
        MODULE.format(source="inner", name="inner", own="outer", value="inner()")
    )

    def value_and_hits(bits):
        (package / "width.py").write_text(f"BITS = {bits}")
        code = "from hdsim.outer import outer; print(outer(), len(outer.stats.cache_hits))"
        return subprocess.check_output([sys.executable, "-Bc", code], cwd=tmp_path, text=True).strip()

    assert [value_and_hits(bits) for bits in (8, 8, 9)] == ["8 0", "8 1", "9 0"]
