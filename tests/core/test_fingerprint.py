import pickle
import sys
import threading
from types import ModuleType

import pytest

from hdsim.core.fingerprint import Fingerprint, package_digest

SOURCE = """
import enum, functools, typing
from dataclasses import dataclass, field
import numpy as np
from sklearn.base import BaseEstimator

TABLE = np.array([{table}])

class Mode(enum.Enum):
    ONE = {member}

class Pair(typing.NamedTuple):
    first: int = {default}

@functools.cache
def helper(n):
    return {helper} if n in {{"a", "b", "c"}} else helper(n - 1)

def scaled(by):
    return lambda x: by * x

class Base(BaseEstimator):
    width = {attribute}

    @property
    def inherited(self):
        return [{inherited} for _ in range(2)]

@dataclass
class Mine(Base):
    sizes: list = field(default_factory=lambda: [])
    scale = staticmethod(scaled({closure}))

    def fit(self, X, y):
        import beside
        return super().inherited, helper(1), TABLE, Mode.ONE, Pair(), beside.VALUE

def unrelated():
    return {unrelated}
"""
PLACES = ("table", "member", "default", "helper", "attribute", "inherited", "closure", "beside")


@pytest.fixture
def instance(monkeypatch):
    def instance(**changes):
        values = dict.fromkeys((*PLACES, "unrelated"), 1) | changes
        for name, source in (("mine", SOURCE), ("beside", "VALUE = {beside}")):
            monkeypatch.setitem(sys.modules, name, module := ModuleType(name))
            exec(source.format(**values), vars(module))
        return sys.modules["mine"].Mine()

    return instance


@pytest.mark.parametrize("place", PLACES)
def test_a_change_to_any_code_that_an_object_reaches_shows(instance, place):
    assert Fingerprint(instance()).digest == Fingerprint(instance()).digest
    assert Fingerprint(instance()).digest != Fingerprint(instance(**{place: 2})).digest


def test_other_code_and_use_do_not_show(instance):
    before = Fingerprint(instance())
    mine = instance(unrelated=2)
    pickle.dumps(mine), mine.get_params(), type(mine).__annotations__
    assert Fingerprint(mine).digest == before.digest
    assert {"mine", "beside"} <= before.local


def test_an_installed_package_goes_by_its_files(tmp_path, monkeypatch):
    (package := tmp_path / "site-packages/plugin").mkdir(parents=True)
    (package / "__init__.py").write_text("class Mine: pass")
    monkeypatch.syspath_prepend(package.parent)
    mine = __import__("plugin").Mine()

    def digest(source):
        (package / "lazy.py").write_text(source)
        package_digest.cache_clear()
        return Fingerprint(mine).digest

    assert digest("A = 1") == digest("A = 1") != digest("A = 2")
    del sys.modules["plugin"]


def test_what_cannot_be_hashed_is_never_taken_for_the_same():
    lock = threading.Lock()
    assert Fingerprint(lock).digest != Fingerprint(lock).digest
