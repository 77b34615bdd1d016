"""Finding where the RTL and the golden model part."""

from dataclasses import dataclass, field

import numpy as np

from hdsim.core.threads import batches
from hdsim.cosim.driver import Driver
from hdsim.engine.decider import Decider
from hdsim.engine.predictor import Predictor
from hdsim.model.trained import Model


@dataclass(frozen=True)
class Mismatch:
    """A value that differs. `place` numbers it from 0, as in {"window": 3, "dimension": 17}."""

    stage: str
    place: dict[str, int]
    golden: int
    rtl: int

    def __str__(self) -> str:
        where = "".join(f", {axis} {number}" for axis, number in self.place.items())
        return f"{self.stage}{where}: golden has {self.golden}, the RTL {self.rtl}"


@dataclass
class Tally:
    """How many values were compared and how many differed, with the first difference of each comparison."""

    compared: int = 0
    mismatches: int = 0
    firsts: list[Mismatch] = field(default_factory=list)

    def compare(
        self, stage: str, golden: np.ndarray, rtl: np.ndarray, axes: tuple[str, ...], start: int = 0
    ) -> None:
        """`axes` names the arrays' axes, the first of which is numbered from `start`."""
        golden, rtl = np.asarray(golden), np.asarray(rtl)
        if golden.ndim != rtl.ndim:
            return self.compare(f"{stage} (its axes)", np.array(golden.ndim), np.array(rtl.ndim), ())
        if golden.shape != rtl.shape:
            return self.compare(
                f"{stage} (its shape)", np.array(golden.shape), np.array(rtl.shape), ("axis",)
            )
        differing = np.argwhere(golden != rtl)
        self.compared, self.mismatches = self.compared + golden.size, self.mismatches + len(differing)
        if len(differing):
            at = tuple(differing[0])
            place = {axis: int(i) + start * (axis == axes[0]) for axis, i in zip(axes, at, strict=True)}
            self.firsts.append(Mismatch(stage, place, int(golden[at]), int(rtl[at])))

    @property
    def first(self) -> Mismatch | None:
        """The earliest stage that differs, in the earliest window that has one."""
        return min(self.firsts, key=lambda mismatch: mismatch.place.get("window", -1), default=None)


def compare_inference(
    core: Driver, model: Model, X: np.ndarray, tally: Tally, restarts: np.ndarray | None = None
) -> None:
    """Compare every stage on the windows `X`, on a core that holds `model`.

    A decoder starts afresh at the first window, and at each that `restarts` marks.
    """
    predictor, config = Predictor(model), model.config
    decider = Decider(model) if config.decides else None
    restarts = (np.arange(len(X)) == 0) | (False if restarts is None else restarts)
    # The stages in the order computed, and what the values of one window are numbered by.
    stages = {"feature": "feature", "raw": "dimension", "element": "dimension"}
    stages |= {output.name: output.axis for output in config.head.outputs}
    stages |= {config.head.flag or "": "", "score": "class", "class": ""}
    stages |= {output.name: output.axis for output in config.outputs} | {"bad": ""}
    # Inference reads every row of every memory, but only one of the confidence table.
    damaged = any(table.erased_rows().any() for name, table in model.tables.items() if name != "confidence")
    for part in batches(len(X), max(X[0].size, config.dim)):
        golden = predictor.trace(X[part])
        results = core.classify(predictor.port(X[part]), restarts[part], trace=True)
        golden |= {"feature": golden["front"], "bad": np.full(len(golden["class"]), damaged)}
        if decider:
            _, verdicts = predictor.decide(X[part], restarts[part], decider)
            golden |= verdicts.outputs
            golden["bad"] |= model.tables["confidence"].erased_rows()[verdicts.bins]
        rtl = results.stages | {"score": results.scores, "class": results.labels, "bad": results.bad}
        rtl |= results.outputs
        for stage, axis in stages.items():
            if stage in rtl:
                axes = ("window", axis) if axis else ("window",)
                tally.compare(stage, golden[stage], rtl[stage], axes, part.start)
