"""What a learning core knows of its memories: which of them fit together, and what training has seen."""

from typing import Any

from amaranth import Cat, Module, Signal, Value
from amaranth.lib import data, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import Config
from hdsim.rtl.bus.framing import TAG
from hdsim.rtl.bus.registers import COMMAND_BITS, WRITERS, Command, accumulator_rows

#: The memories that make a hypervector. Every other memory is learned from hypervectors.
ENCODING = ("features", "encoder", "calibration")


def among(command: Value, *commands: Command) -> Value:
    return command.matches(*map(int, commands))


def memory_flags(config: Config) -> data.StructLayout:
    """A bit for each memory of the model."""
    return data.StructLayout(dict.fromkeys(config.memories, 1))


class ModelRecord(wiring.Component):
    """Follows the model's memories as `command` runs from `start` to `done`, and as they are `loaded`.

    A memory is `stale` from power-up, while a command writes it, and once a memory that it was measured
    through has changed. `redrawn` says that selected dimensions await their calibration. `locked` says that
    the class memory has been written since the last UNLOCK. Like the memories, all of these outlast a reset.
    """

    def __init__(self, config: Config) -> None:
        self._names = [name for name in config.memories if name in WRITERS]
        super().__init__(
            {"command": In(COMMAND_BITS), "selected": In(1), "start": In(1), "done": In(1)}
            | {"loaded": In(memory_flags(config)), "stale": Out(memory_flags(config))}
            | {"redrawn": Out(1), "locked": Out(1)}
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        stale = {name: Signal(name=f"{name}_is_stale", init=1, reset_less=True) for name in self._names}
        is_redrawn = Signal(reset_less=True)
        is_locked = Signal(reset_less=True)
        m.d.comb += [self.stale[name].eq(flag) for name, flag in stale.items()]
        m.d.comb += [self.redrawn.eq(is_redrawn), self.locked.eq(is_locked)]

        reencoding = among(self.command, *(WRITERS[name] for name in ENCODING))
        in_part = self.selected & among(self.command, Command.REGENERATE, Command.CALIBRATE)
        for name, flag in stale.items():
            written = (self.command == WRITERS[name]) & ~in_part
            if name == "calibration":
                outdated = reencoding & ~in_part
            else:
                outdated = written if name in ENCODING else written | reencoding
            with m.If(self.start & outdated):
                m.d.sync += flag.eq(1)
            with m.If(self.done & written | self.loaded[name]):
                m.d.sync += flag.eq(0)

        with m.If(self.start & in_part):
            m.d.sync += is_redrawn.eq(1)
        with m.If(self.done & (self.command == Command.CALIBRATE) | self.loaded["calibration"]):
            m.d.sync += is_redrawn.eq(0)
        with m.If(self.start & (self.command == Command.UNLOCK)):
            m.d.sync += is_locked.eq(0)
        with m.If(self.done & (self.command == Command.QUANTIZE) | self.loaded["class"]):
            m.d.sync += is_locked.eq(1)
        return m


class TrainingRecord(wiring.Component):
    """Follows the accumulators as commands `start`, windows are `accepted` and the host makes a `poke`.

    `taught` says that the domain models began from known contents, and have since learned every class, with
    the present encoder, in a domain that is `sized`. `averaged` says that the ensemble is theirs, and that
    they are fit to quantize. `described` says that DESCRIBE has had a window of every domain. `stepping`
    says that ARGUMENT moves an accumulator at all. The outputs follow within three cycles.
    """

    def __init__(self, config: Config) -> None:
        self._config = config
        rows = range(accumulator_rows(config)["descriptors"].stop)
        poke = data.StructLayout({"valid": 1, "row": rows, "first": 1, "last": 1, "nonzero": 1})
        super().__init__(
            {"command": In(COMMAND_BITS), "selected": In(1), "start": In(1), "stepping": In(1)}
            | {"accepted": In(1), "tag": In(TAG), "sized": In(config.domains)}
            | {"loaded": In(memory_flags(config)), "poke": In(poke)}
            | {"taught": Out(1), "averaged": Out(1), "described": Out(1)}
        )

    def _starts(self, *commands: Command) -> Value:
        return self.start & among(self.command, *commands)

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, poke, tag = self._config, self.poke, self.tag
        replaced = Signal()  # The host has brought a model that the accumulators know nothing of.
        reencoded = Signal()
        learning = Signal()
        patching = Signal()  # Only selected dimensions of taught models have changed, so BUNDLE* mends them.
        m.d.comb += [
            replaced.eq(
                Cat(self.loaded[name] for name in config.memories if name in (*ENCODING, "class")).any()
            ),
            reencoded.eq(self._starts(*(WRITERS[name] for name in ENCODING))),
            learning.eq(self.accepted & among(self.command, Command.BUNDLE, Command.TRAIN, Command.REGRESS)),
        ]
        seen = Signal(config.domains * config.classes)
        by_class = [seen[label :: config.classes] for label in range(config.classes)]
        with m.If(reencoded):
            m.d.sync += patching.eq(self.selected & (patching | Cat(rows.any() for rows in by_class).all()))
        with m.If(replaced | self._starts(Command.REGRESS)):
            m.d.sync += patching.eq(0)

        known = Signal()
        restored = poke.valid & poke.last & (poke.row == config.domains * config.classes - 1)
        with m.If(
            self._starts(Command.REGRESS) | self._starts(Command.REGENERATE) & ~self.selected | restored
        ):
            m.d.sync += known.eq(1)
        with m.If(replaced):
            m.d.sync += known.eq(0)

        forgetting = Signal()
        teaching = Signal()
        covers = (self.command != Command.BUNDLE) | ~self.selected | patching
        m.d.sync += [
            forgetting.eq(replaced | reencoded | self._starts(Command.REGRESS)),
            teaching.eq(learning & known & covers & (self.stepping | (self.command == Command.REGRESS))),
        ]
        for row, flag in enumerate(seen):
            domain, label = divmod(row, config.classes)
            with m.If(teaching & (tag.domain == domain) & (tag.label == label)):
                m.d.sync += flag.eq(1)
            with m.If(poke.valid & (poke.row == row)):
                m.d.sync += flag.eq(poke.nonzero | flag & ~poke.first)
        with m.If(forgetting):
            m.d.sync += seen.eq(0)
        m.d.sync += self.taught.eq(known & Cat((rows & self.sized).any() for rows in by_class).all())

        current = Signal()
        with m.If(self._starts(Command.ENSEMBLE)):
            m.d.sync += current.eq(1)
        with m.If(forgetting | learning | poke.valid):
            m.d.sync += current.eq(0)
        m.d.comb += self.averaged.eq(current)
        if config.head.keeps_domains:
            self._follow_domains(m, learning, current)
        return m

    def _follow_domains(self, m: Module, learning: Value, current: Value) -> None:
        """SMORE deploys the domain models, which must be normalised, and a descriptor of each domain."""
        unnormalised = Signal()
        with m.If(learning):
            m.d.sync += unnormalised.eq(1)
        with m.If(self._starts(Command.NORMALISE)):
            m.d.sync += unnormalised.eq(0)
        domains = Signal(self._config.domains)
        with m.If(self.accepted & self.stepping):
            m.d.sync += domains.eq(domains | Cat(self.tag.domain == k for k in range(len(domains))))
        with m.If(self.start):
            m.d.sync += domains.eq(0)
        m.d.comb += [self.averaged.eq(current & ~unnormalised), self.described.eq(domains.all())]
