"""Refusing commands that would spoil a model, or whose inputs are missing."""

from typing import Any

from amaranth import Cat, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import STEP_LIMIT, Config
from hdsim.rtl.bus.provenance import ENCODING, among, memory_flags
from hdsim.rtl.bus.registers import COMMAND_BITS, SAMPLE_WINDOWS, SELECTED, Command
from hdsim.rtl.learn.calibration import LOG_WINDOWS

WINDOW_COUNT = range(2 * SAMPLE_WINDOWS)
#: The inputs of the `Referee` that are outputs of a `ModelRecord`, and of a `TrainingRecord`.
OF_MODEL = ("stale", "redrawn", "locked")
OF_TRAINING = ("taught", "averaged", "described")


class Referee(wiring.Component):
    """`in_order` says, a cycle late, whether `proposed` may follow `command`, which has taken `windows`.

    `proposed` is a word for COMMAND. `log_windows` keeps the logarithm of the last SUM's windows.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        super().__init__(
            {"command": In(COMMAND_BITS), "proposed": In(SELECTED.bit_length()), "argument": In(32)}
            | {"windows": In(WINDOW_COUNT), "in_order": Out(1), "log_windows": Out(LOG_WINDOWS)}
            | dict.fromkeys((*OF_MODEL, *OF_TRAINING), In(1))
            | {"stale": In(memory_flags(config))}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        command, windows, selected = self.command, self.windows, self.proposed[-1]
        with m.If(command == Command.SUM):
            for place in LOG_WINDOWS:
                with m.If(windows[place] if place else 1):
                    m.d.sync += self.log_windows.eq(place)
        complete = Signal()
        surveyed = Signal()
        step_fits = Signal()
        m.d.sync += [
            complete.eq(windows == (1 << self.log_windows)),
            surveyed.eq((windows > self.argument) & (windows <= SAMPLE_WINDOWS)),
            step_fits.eq(self.argument <= STEP_LIMIT),
        ]

        def fresh(*names: str) -> Any:
            return ~Cat(self.stale[name] for name in names if name in self._config.memories).any()

        conditions = {
            (Command.DEVIATE,): (command == Command.SUM) & complete,
            (Command.PREPARE, Command.CALIBRATE): (command == Command.DEVIATE) & complete,
            (Command.PREPARE, Command.REGENERATE, Command.CALIBRATE): ~self.locked,
            (Command.REGENERATE,): ~selected | fresh("encoder"),
            (Command.CALIBRATE,): fresh("features", "encoder") & (~selected | fresh("calibration")),
            (Command.BUNDLE, Command.TRAIN, Command.REGRESS, Command.DESCRIBE): fresh(*ENCODING)
            & ~self.redrawn,
            (Command.BUNDLE, Command.TRAIN, Command.DESCRIBE): step_fits,
            (Command.ENSEMBLE,): self.taught,
            (Command.QUANTIZE,): self.averaged,
            (Command.STORE_DESCRIPTORS,): (command == Command.DESCRIBE) & self.described,
            (Command.SET_THRESHOLD,): (command == Command.SURVEY) & surveyed & fresh("descriptor"),
        }
        proposed = self.proposed[:COMMAND_BITS]
        breaches = (among(proposed, *commands) & ~met for commands, met in conditions.items())
        m.d.sync += self.in_order.eq(~Cat(breaches).any())
        return m
