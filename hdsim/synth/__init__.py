"""Area and timing: Yosys and nextpnr on the whole core, and a cost model that needs neither."""

from hdsim.synth.cost import Cost, estimate
from hdsim.synth.flow import Synthesis, synthesise

__all__ = ["Cost", "Synthesis", "estimate", "synthesise"]
