"""The host's side of the core, written once for every simulator."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from hdsim.core.progress import track
from hdsim.cosim.buses import CocotbTransport
from hdsim.cosim.native import NativeTransport
from hdsim.cosim.simulators import find_simulator
from hdsim.cosim.transport import CoreError, Transport
from hdsim.model.config import Config
from hdsim.rtl.bus import frames
from hdsim.rtl.bus.registers import SELECTED, Command, Error, Register, checksum, regions
from hdsim.rtl.hardware import Hardware
from hdsim.rtl.top import core_verilog, cycles

_BATCH_CYCLES = 100_000  # About this much is simulated between chances to show progress or be interrupted.


class Driver:
    """Talks to one core. Both streams idle at random for the share `stall` of the time."""

    def __init__(self, transport: Transport, config: Config, hardware: Hardware, *, stall: float = 0) -> None:
        self.transport, self.config, self.hardware, self.stall = transport, config, hardware, stall
        self.regions = regions(config, hardware)
        self._window_cycles = cycles(config, hardware)
        if self.get(Register.BUILD) != checksum(config, hardware):
            raise CoreError("the core was built for another configuration")

    def _check(self, register: Register, refused: int) -> None:
        if refused:
            errors = Error(int(self.transport.read(Register.ERRORS.offset, 1)[0][0]))
            raise CoreError(f"the core refused an access to {register.name}; its errors are {errors.name}")

    def _read(self, register: Register, count: int) -> np.ndarray:
        words, refused = self.transport.read(register.offset, count)
        self._check(register, refused)
        return words

    def get(self, register: Register) -> int:
        return int(self._read(register, 1)[0])

    def put(self, register: Register, words: ArrayLike) -> None:
        """Write one word, or several in turn."""
        self._check(register, self.transport.write(register.offset, np.ravel(words).astype(np.uint32)))

    def write_memory(self, name: str, words: ArrayLike, row: int = 0) -> None:
        """Write whole rows of 32-bit words, from `row` on."""
        self.put(Register.MEMORY, self.regions[name].number)
        self.put(Register.ROW, row)
        self.put(Register.DATA, words)

    def read_memory(self, name: str, rows: range | None = None) -> np.ndarray:
        """Consecutive `rows`, or all, as (rows, columns) words."""
        region = self.regions[name]
        rows = range(region.rows) if rows is None else rows
        self.put(Register.MEMORY, region.number)
        self.put(Register.ROW, rows.start)
        return self._read(Register.DATA, len(rows) * region.columns).reshape(len(rows), -1)

    def load(self, images: dict[str, np.ndarray]) -> None:
        """Store these memory images bit for bit."""
        for name, image in images.items():
            self.write_memory(name, frames.image_words(image))

    def images(self) -> dict[str, np.ndarray]:
        """The stored bits of every memory that inference reads."""
        layouts = self.config.memories.items()
        return {name: frames.words_image(self.read_memory(name), layout.row_bits) for name, layout in layouts}

    def settle(self) -> None:
        """Wait until the core is idle."""
        config, pause, waited = self.config, 16, 0
        words = (config.domains + 2) * config.classes + config.memories["encoder"].data_bits
        limit = 4 * self._window_cycles + 100 * (words + 10) * (config.dim + 10)
        while self.get(Register.STATUS):
            if waited > limit:
                raise CoreError(f"the core hung: it was still busy after {waited} cycles")
            self.transport.wait(pause)
            waited, pause = waited + pause, min(pause + pause // 2, _BATCH_CYCLES)

    def command(self, command: Command, argument: int | None = None, *, selected: bool = False) -> None:
        """Run a command to its end."""
        if argument is not None:
            self.put(Register.ARGUMENT, argument)
        self.put(Register.COMMAND, command + SELECTED * selected)
        self.settle()

    def send(self, samples: np.ndarray, tags: np.ndarray | None = None, *, reply: int = 0) -> np.ndarray:
        """Stream integer windows with their `tuser`, and return the `reply` signed words of each."""
        config, count = self.config, len(samples)
        tags = np.zeros(count, int) if tags is None else tags
        effort = (
            self._window_cycles + reply + 2 * config.classes * (config.dim + 100) * self.hardware.learning
        )
        size, patience = max(1, _BATCH_CYCLES // effort), int(4 * effort / (1 - self.stall)) + 1000
        parts = [slice(first, first + size) for first in range(0, count, size)]
        replies = [
            self.transport.stream(
                frames.sample_frames(config, self.hardware, samples[part]),
                tags[part],
                reply=reply,
                stall=self.stall,
                patience=patience,
            )
            for part in track(parts, "simulating")
        ]
        self.settle()
        if errors := self.get(Register.ERRORS):
            raise CoreError(f"the core reported {Error(errors).name}")
        return np.concatenate(replies).astype(f"i{frames.result_bits(config) // 8}").astype(np.int64)

    def classify(
        self, samples: np.ndarray, restarts: np.ndarray | None = None, *, trace: bool = False
    ) -> frames.Results:
        """The results for integer windows (windows, channels, samples). By default each stands alone."""
        self.command(Command.TRACE if trace else Command.CLASSIFY)
        restarts = np.ones(len(samples), bool) if restarts is None else restarts
        tags = restarts * frames.RESTART * self.config.decides
        words = self.send(samples, tags, reply=frames.result_words(self.config, trace=trace))
        return frames.parse_results(self.config, words)


@contextmanager
def simulated_core(
    config: Config,
    hardware: Hardware,
    simulator: str,
    *,
    stall: float = 0,
    waveform: Path | None = None,
    optimisation: str = "-O1",
    verilog: str | None = None,
) -> Iterator[Driver]:
    """Build a core, or find it in the cache, and yield its driver.

    `waveform` names a VCD file to write. `optimisation` is the C++ compiler's; "-O0" suits short runs.
    `verilog` stands in for the generated core.
    """
    find_simulator(simulator)
    verilog = verilog or core_verilog(config, hardware)
    transport: Transport
    if simulator == "native":
        transport = NativeTransport(verilog, optimisation=optimisation, waveform=waveform)
    else:
        transport = CocotbTransport(verilog, simulator, optimisation=optimisation, waveform=waveform)
    with closing(transport):
        yield Driver(transport, config, hardware, stall=stall)
