"""The sample stream's way in: only a frame of the right length, with a label in range, becomes a window."""

from typing import Any

from amaranth import Cat, Module, Mux, Signal
from amaranth.lib import data, stream, wiring
from amaranth.lib.wiring import In, Out

from hdsim.model.config import Config
from hdsim.rtl.bus.frames import TAG_SLOT, sample_slot
from hdsim.rtl.encoders.window import port_layout
from hdsim.rtl.hardware import Hardware

TAG = data.StructLayout({"label": TAG_SLOT, "domain": TAG_SLOT})
FAULTS = data.StructLayout({"short": 1, "long": 1, "label": 1})


class Framer(wiring.Component):
    """Passes a beat a cycle, one cycle late, and withholds a frame's last beat unless the frame is good.

    A good frame pulses `accepted` and leaves its last `tuser` in `tag`. A bad one pulses `abort` and one of
    `faults`; tags are checked only if `labelled`. No frame begins while `pause` is high, so unlike a true
    stream, `samples` may withdraw the offer of a first beat.
    """

    def __init__(self, config: Config, hardware: Hardware) -> None:
        self._config, self._beats = config, config.inputs * hardware.beats(config)
        self._learning = hardware.learning
        beat = port_layout(config, hardware)
        super().__init__(
            {
                "tdata": In(sample_slot(config) * hardware.samples_per_beat),
                **{"tuser": In(TAG.size), "tlast": In(1), "tvalid": In(1), "tready": Out(1)},
                **{"labelled": In(1), "pause": In(1), "samples": Out(stream.Signature(beat))},
                **{
                    "accepted": Out(1),
                    "tag": Out(TAG),
                    "abort": Out(1),
                    "faults": Out(FAULTS),
                    "busy": Out(1),
                },
            }
        )

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        config, samples = self._config, self.samples
        full = Signal()
        last = Signal()
        turn = Signal()
        in_range = Signal()
        tag = Signal(TAG)
        with m.If(self.tready):
            m.d.sync += full.eq(self.tvalid)
        with m.If(self.tready & self.tvalid):
            given = TAG(self.tuser)
            m.d.sync += [last.eq(self.tlast), tag.eq(given)]
            if self._learning:
                m.d.sync += in_range.eq((given.label < config.classes) & (given.domain < config.domains))
            m.d.sync += turn.eq(~turn)
        # Two registers take turns to listen to the bus, so that the handshake need not reach a whole beat.
        size, slots = config.port_bits, range(0, len(self.tdata), sample_slot(config))
        held = [Signal.like(samples.payload.as_value(), name=f"held{i}", reset_less=True) for i in range(2)]
        for number, register in enumerate(held):
            with m.If(turn == number):
                m.d.sync += register.eq(Cat(self.tdata[slot : slot + size] for slot in slots))
        m.d.comb += samples.payload.eq(Mux(turn, held[0], held[1]))

        beat = Signal(range(max(self._beats, 2)))
        inside = Signal()
        discarding = Signal()
        final = Signal(init=self._beats == 1)
        mislabelled = self.labelled & ~in_range
        good = (last == final) & ~(last & mislabelled)
        offered = full & ~discarding & ~self.abort & (inside | ~self.pause)
        taken = offered & samples.ready
        m.d.comb += [
            samples.valid.eq(offered & good),
            self.tready.eq(~full | discarding | taken),
            self.busy.eq(full | inside | discarding),
        ]
        m.d.sync += [
            self.accepted.eq(taken & good & last),
            self.abort.eq(taken & ~good),
            self.faults.short.eq(taken & last & ~final),
            self.faults.long.eq(taken & ~last & final),
            self.faults.label.eq(taken & last & final & mislabelled),
        ]
        with m.If(taken & (last | final)):
            m.d.sync += [beat.eq(0), final.eq(self._beats == 1), inside.eq(0)]
            m.d.sync += [discarding.eq(~last), self.tag.eq(tag)]
        with m.Elif(taken):
            m.d.sync += [beat.eq(beat + 1), final.eq(beat == max(self._beats - 2, 0)), inside.eq(1)]
        with m.If(discarding & full & last):
            m.d.sync += discarding.eq(0)
        return m
