"""An encoder of your own: each dimension counts the samples of one channel that lie above one level."""

from dataclasses import dataclass

import numpy as np
from amaranth import Cat, Module, signed

import hdsim
from hdsim.rtl.encoder import Encoder, Timing
from hdsim.rtl.encoders.buffer import BufferShape
from hdsim.rtl.encoders.window import within
from hdsim.rtl.lib.operators import count_latency, count_ones, running_sum
from hdsim.rtl.lib.ram import RAM_LATENCY
from hdsim.rtl.logic import Logic

CHOICE_BITS = 8


@hdsim.register_encoder
@dataclass(frozen=True)
class Above(hdsim.EncoderSpec):
    """The declaration. Faults can leave any bits in a row, so every value of a field means something."""

    name = "above"

    def fields(self, design):
        return hdsim.Field("choice", CHOICE_BITS), hdsim.Field("level", design.input_bits, signed=True)

    def raw_bits(self, design):
        return design.samples.bit_length() + 1

    def draw(self, design, seed, dims, generation):
        choice, level = (hdsim.draw(seed, dims[:, None], generation, index) for index in (0, 1))
        span = 1 << design.input_bits
        return {"choice": choice % (1 << CHOICE_BITS), "level": level % span - span // 2}


@Above.implemented("golden")
class GoldenAbove(hdsim.BaseEncoder):
    """This form is enough for every method, for campaigns, and for saving and loading."""

    def bind(self, dims):
        rows = self.tables["encoder"]
        channels = (rows["choice"][dims, 0] * self.design.channels) >> CHOICE_BITS
        return lambda samples: (samples[:, channels] > rows["level"][dims]).sum(axis=2, dtype=np.int32)


@Above.implemented("rtl")
class RtlAbove(Encoder):
    """Buffers the window. Each tick of a dimension then compares `lanes` samples with its level."""

    @staticmethod
    def timing(design, hardware):
        own_stages = 3  # address, above and total
        return Timing(hardware.words(design), RAM_LATENCY + count_latency(hardware.lanes) + own_stages)

    @staticmethod
    def buffers(design, hardware):
        size, words = hardware.samples_per_beat, hardware.words(design)
        parts, reads = hardware.lanes // size, design.dim * words
        return {"window": BufferShape(size * design.input_bits, parts, design.channels * words, reads)}

    @staticmethod
    def logic(design, hardware):
        return Logic(luts=hardware.lanes * design.input_bits)

    def elaborate(self, platform):
        m, design, lanes, tick = Module(), self.design, self.hardware.lanes, self.tick
        window = self.sample_buffer(m, "window", self.beat.samples)
        (choice,), (level,) = self.numbers("choice"), self.numbers("level")

        pipe = self.pipeline(m)  # It delays whichever operand is ready first.
        channel = (choice * design.channels).shift_right(CHOICE_BITS)
        address = pipe.register("address", channel * self.hardware.words(design) + tick.step)
        word = window.read(pipe, address, tick.valid)
        samples = (word.word_select(lane, design.input_bits).as_signed() for lane in range(lanes))
        real = within(tick.step, lanes, range(design.samples))
        above = pipe.register("above", Cat(sample > level for sample in samples) & real)
        count = count_ones(pipe, "count", above)
        self.deliver(pipe, running_sum(pipe, "total", count, tick.first, signed(design.scale.raw_bits)))
        return m


if __name__ == "__main__":
    data, model = hdsim.load_data("watch"), hdsim.Accord(encoder="above", dim=128)
    print(f"accuracy on people left out: {hdsim.evaluate(model, data).accuracy:.1%}")

    campaign = hdsim.run_campaign(model, data, holdout=5, bits=[8], rates=[0.01], trials=10)
    for row in campaign.rows:
        print(f"1% of the bits flipped in {row.memory}: {row.accuracy:.1%}")

    model.fit(data).save("above.hdsim")
    loaded = hdsim.load_model("above.hdsim")
    print(f"loaded {loaded!r}; same scores: {(loaded.scores(data) == model.scores(data)).all()}")

    result = hdsim.cosimulate(loaded, data, windows=20)
    print(f"the RTL against golden: {result.mismatches} mismatches in {result.compared:,} values")
