"""Refusing commands whose inputs are missing, which would write nonsense into the model."""

from typing import Any

from amaranth import Cat, Module, Value
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import STEP_LIMIT
from hdsim.rtl.bus.registers import COMMAND_BITS, SAMPLE_WINDOWS, Command
from hdsim.rtl.learn.calibration import LOG_WINDOWS
from hdsim.rtl.lib.operators import bit_length
from hdsim.rtl.lib.pipeline import registered

WINDOW_COUNT = range(2 * SAMPLE_WINDOWS)


def among(command: Value, *commands: Command) -> Value:
    return command.matches(*map(int, commands))


class Referee(wiring.Component):
    """`in_order` says, a cycle late, whether `proposed` may follow `command`, which has taken `windows`.

    `sized` says that some domain has a size. `log_windows` keeps the logarithm of the last SUM's windows.
    """

    def __init__(self) -> None:
        super().__init__(
            {"command": In(COMMAND_BITS), "proposed": In(COMMAND_BITS), "argument": In(32)}
            | {
                "windows": In(WINDOW_COUNT),
                "sized": In(1),
                "in_order": Out(1),
                "log_windows": Out(LOG_WINDOWS),
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        command, windows = self.command, self.windows
        length = bit_length(m, "length", windows[1:])
        with m.If(command == Command.SUM):
            m.d.sync += self.log_windows.eq(length)
        complete = registered(m, "complete", windows == 1 << self.log_windows)
        surveyed = registered(m, "surveyed", (windows > self.argument) & (windows <= SAMPLE_WINDOWS))
        conditions = {
            (Command.DEVIATE,): (command == Command.SUM) & complete,
            (Command.PREPARE, Command.CALIBRATE): (command == Command.DEVIATE) & complete,
            (Command.BUNDLE, Command.TRAIN, Command.DESCRIBE): self.argument <= STEP_LIMIT,
            (Command.ENSEMBLE,): self.sized,
            (Command.STORE_DESCRIPTORS,): command == Command.DESCRIBE,
            (Command.SET_THRESHOLD,): (command == Command.SURVEY) & surveyed,
        }
        breaches = (among(self.proposed, *commands) & ~met for commands, met in conditions.items())
        m.d.sync += self.in_order.eq(~Cat(breaches).any())
        return m
