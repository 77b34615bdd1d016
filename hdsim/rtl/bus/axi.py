"""The AXI4-Lite handshakes, reduced to one access at a time."""

from typing import Any

from amaranth import Module, Mux, Signal
from amaranth.lib import wiring
from amaranth.lib.wiring import In, Out

from hdsim.rtl.bus.registers import ADDRESS_BITS

SLVERR = 2
#: The ports of an AXI4-Lite subordinate.
LITE = {
    **{"awaddr": In(ADDRESS_BITS), "awvalid": In(1), "awready": Out(1)},
    **{"wdata": In(32), "wstrb": In(4), "wvalid": In(1), "wready": Out(1)},
    **{"bresp": Out(2), "bvalid": Out(1), "bready": In(1)},
    **{"araddr": In(ADDRESS_BITS), "arvalid": In(1), "arready": Out(1)},
    **{"rdata": Out(32), "rresp": Out(2), "rvalid": Out(1), "rready": In(1)},
}
#: `start` pulses, and the request holds until `done` has pulsed, which is at least two cycles later.
#: A write is `whole` if it has every strobe, and `empty` if it has none.
ACCESS = wiring.Signature(
    {
        **{"start": Out(1), "write": Out(1), "address": Out(ADDRESS_BITS), "data": Out(32)},
        **{"whole": Out(1), "empty": Out(1)},
        **{"done": In(1), "refused": In(1), "value": In(32)},
    }
)


class LiteBridge(wiring.Component):
    """Every output is a register. Reads and writes take turns when both wait; a refusal gives SLVERR."""

    def __init__(self) -> None:
        super().__init__({**LITE, "access": Out(ACCESS)})

    def elaborate(self, platform: Any) -> Module:
        m = Module()
        access = self.access
        engaged = Signal()
        response = Signal(2)
        write = self.awvalid & self.wvalid & ~(self.arvalid & access.write)
        m.d.sync += access.start.eq(~engaged & (write | self.arvalid))
        m.d.sync += [self.awready.eq(~engaged & write), self.arready.eq(~engaged & ~write & self.arvalid)]
        m.d.comb += [self.wready.eq(self.awready), self.bresp.eq(response), self.rresp.eq(response)]
        with m.If(~engaged):
            m.d.sync += engaged.eq(write | self.arvalid)
            with m.If(write):
                m.d.sync += [access.write.eq(1), access.address.eq(self.awaddr)]
                m.d.sync += [access.data.eq(self.wdata), access.whole.eq(self.wstrb.all())]
                m.d.sync += access.empty.eq(~self.wstrb.any())
            with m.Elif(self.arvalid):
                m.d.sync += [access.write.eq(0), access.address.eq(self.araddr), access.empty.eq(0)]
        with m.If(access.done):
            m.d.sync += [self.bvalid.eq(access.write), self.rvalid.eq(~access.write)]
            m.d.sync += [response.eq(Mux(access.refused, SLVERR, 0)), self.rdata.eq(access.value)]
        with m.If(self.bvalid & self.bready | self.rvalid & self.rready):
            m.d.sync += [self.bvalid.eq(0), self.rvalid.eq(0), engaged.eq(0)]
        return m
