"""accord's update: the least-mean-squares rule. The `Learner` forms the dot products, and adds the steps."""

from typing import Any

from amaranth import Module, Mux, Shape
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import STEP_BITS, STEP_LIMIT, VIEW_BITS, Config
from hdsim.rtl.lib.pipeline import Pipeline


class Regressor(wiring.Component):
    """The `step` of a class, from its `dot` product with a window and whether it is the window's `own`.

    `step` is valid once both have been steady for `LATENCY` cycles.
    """

    LATENCY = 2

    def __init__(self, config: Config, dot: Shape) -> None:
        self._config = config
        super().__init__({"dot": In(dot), "own": In(1), "step": Out(range(-STEP_LIMIT, STEP_LIMIT + 1))})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, goal = self._config, self._config.regression_goal
        pipe = Pipeline(m)
        pipe.steady(self.own, self.dot)
        target = pipe.register("target", Mux(self.own, (config.classes - 1) * goal, -goal))
        error = pipe.register("error", target - self.dot).shift_left(
            config.accumulator_bits - VIEW_BITS + STEP_BITS
        )
        wanted = pipe.wire("wanted", error.shift_right(config.regression_shift))
        step = Mux(wanted > STEP_LIMIT, STEP_LIMIT, Mux(wanted < -STEP_LIMIT, -STEP_LIMIT, wanted))
        m.d.comb += self.step.eq(pipe.at(self.LATENCY, step))
        return m
