"""Training on the RTL with the golden model following each step."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from hdsim.cosim.comparison import Tally
from hdsim.cosim.driver import Driver
from hdsim.cosim.engine import RtlEngine
from hdsim.engine.cpu import CpuEngine
from hdsim.model.trained import InputScaling, Model
from hdsim.rtl.bus.frames import image_words


class _Both(NamedTuple):
    golden: Any
    rtl: Any


class Lockstep:
    """An `Engine` that gives each operation to both engines, tallies how they differ, and answers as the RTL.

    Reading the memories is slow, so they are compared only by `model`, unless `watchful`: then after every
    operation up to the first that leaves a difference.
    """

    def __init__(self, core: Driver, scaling: InputScaling, tally: Tally, *, watchful: bool = False) -> None:
        self.config, self._tally, self._watchful, self._steps = core.config, tally, watchful, 0
        self.golden, self.rtl = CpuEngine(core.config, scaling), RtlEngine(core, scaling)

    def windows(self, X: np.ndarray, labels: np.ndarray, domains: np.ndarray) -> _Both:
        return _Both(self.golden.windows(X, labels, domains), self.rtl.windows(X, labels, domains))

    def __getattr__(self, name: str) -> Callable[..., Any]:
        def operation(*args: Any) -> Any:
            golden, rtl = (
                getattr(engine, name)(*(arg[side] if isinstance(arg, _Both) else arg for arg in args))
                for side, engine in enumerate((self.golden, self.rtl))
            )
            self._steps += 1
            step = f"{name} (operation {self._steps})"
            if golden is not None:
                axes = tuple(f"axis {axis}" for axis in range(np.ndim(golden)))
                self._tally.compare(f"the result of {step}", golden, rtl, axes)
            if self._watchful and not self._tally.mismatches:
                self.compare_memories(f"after {step}")
            return rtl

        return operation

    def compare_memories(self, when: str) -> None:
        core, compare = self.rtl.driver, self._tally.compare
        for name, image in self.golden.model().images().items():
            compare(f"{name} memory {when}", image_words(image), core.read_memory(name), ("row", "column"))
        compare(
            f"accumulators {when}",
            self.golden.models,
            self.rtl.accumulators(),
            ("domain", "class", "dimension"),
        )
        compare(
            f"ensemble {when}", self.golden.combined, self.rtl.rows("ensemble")[0], ("class", "dimension")
        )

    def model(self) -> Model:
        self.compare_memories("at the end")
        return self.rtl.model()
