"""The counter-based generator, Threefry-2x32-20, at a round a cycle."""

from typing import Any

from amaranth import Array, Module, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.generator import KEY_PARITY, ROTATIONS, ROUNDS
from hdsim.rtl.lib.procedure import Procedure

WORD_BITS = 32
_GROUP_ROUNDS = 4  # The key is added again after each group of this many rounds.


class Generator(wiring.Component):
    """`done` pulses 27 cycles after `start`, and `word` then holds the draw for the steady inputs."""

    def __init__(self) -> None:
        inputs = dict.fromkeys(("seed", "generation", "dimension", "index"), In(WORD_BITS))
        super().__init__({"start": In(1), **inputs, "done": Out(1), "word": Out(WORD_BITS)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        x0 = self.word
        x1 = Signal(WORD_BITS)
        keys = [Signal(WORD_BITS, name=f"key{i}") for i in range(3)]
        group = Signal(range(ROUNDS // _GROUP_ROUNDS))
        turn = Signal(range(_GROUP_ROUNDS))
        tweaked = Signal(WORD_BITS)
        m.d.sync += tweaked.eq(keys[1] + group + 1)
        rotated = Array(x1.rotate_left(bits) for bits in ROTATIONS)[turn + _GROUP_ROUNDS * group[0]]

        p = Procedure(m, self.start)
        p.do(
            *(x0.eq(self.dimension + self.seed), x1.eq(self.index + self.generation)),
            *(keys[0].eq(self.generation), keys[1].eq(self.seed ^ self.generation ^ KEY_PARITY)),
            keys[2].eq(self.seed),
        )
        with p.each(group, ROUNDS // _GROUP_ROUNDS):
            with p.each(turn, _GROUP_ROUNDS):
                p.do(x0.eq(x0 + x1), x1.eq(rotated ^ (x0 + x1)))
            p.do(x0.eq(x0 + keys[0]), x1.eq(x1 + tweaked), *(keys[i - 1].eq(keys[i]) for i in range(3)))
        p.finish(self.done)
        return m
