"""The Verilated core as a shared library, fed from NumPy."""

import ctypes
import os
from ctypes import c_char_p, c_double, c_int, c_int64, c_uint32, c_uint64, c_void_p
from pathlib import Path

import numpy as np

from hdsim.cosim.builds import build_native
from hdsim.cosim.transport import CoreError

_ARRAY = np.ctypeslib.ndpointer(flags="C")
_FUNCTIONS = {
    "bench_open": (c_void_p, c_char_p),
    "bench_close": (None, c_void_p, c_char_p),
    "bench_wait": (None, c_void_p, c_uint64, c_int),
    "bench_access": (c_int64, c_void_p, c_int, c_uint32, _ARRAY, c_int64),
    "bench_stream": (
        c_int64,
        c_void_p,
        _ARRAY,
        _ARRAY,
        *[c_int64] * 3,
        _ARRAY,
        _ARRAY,
        c_int64,
        c_double,
        c_int64,
    ),
}


class NativeTransport:
    """Implements `Transport`. `waveform` and `coverage` name files to write, at the cost of a build."""

    def __init__(
        self, verilog: str, *, optimisation: str, waveform: Path | None = None, coverage: Path | None = None
    ) -> None:
        path = build_native(
            verilog, trace=waveform is not None, coverage=coverage is not None, optimisation=optimisation
        )
        self._library, self._coverage = ctypes.CDLL(str(path)), coverage
        for name, (result, *arguments) in _FUNCTIONS.items():
            function = getattr(self._library, name)
            function.restype, function.argtypes = result, arguments
        self._bench = self._library.bench_open(os.fsencode(waveform or ""))
        self.wait(1, reset=True)

    def _access(self, write: bool, address: int, words: np.ndarray) -> int:
        refused = self._library.bench_access(self._bench, write, address, words, len(words))
        if refused < 0:
            raise CoreError(f"the core hung: it did not answer an access to 0x{address:02X}")
        return refused

    def write(self, address: int, words: np.ndarray) -> int:
        return self._access(True, address, words.astype(np.uint32))

    def read(self, address: int, count: int) -> tuple[np.ndarray, int]:
        words = np.zeros(count, np.uint32)
        return words, self._access(False, address, words)

    def stream(
        self, frames: np.ndarray, tags: np.ndarray, *, reply: int, stall: float, patience: int
    ) -> np.ndarray:
        words, lasts = np.zeros((len(frames), reply), np.uint64), np.zeros((len(frames), reply), bool)
        sent = np.ascontiguousarray(frames), tags.astype(np.uint16), *frames.shape
        if (
            self._library.bench_stream(self._bench, *sent, words, lasts, words.size, stall, patience)
            != words.size
        ):
            raise CoreError(f"the core hung: its streams stood still for {patience} cycles")
        if (lasts != (np.arange(reply) == reply - 1)).any():
            raise CoreError(f"a result frame was not {reply} words long")
        return words

    def wait(self, cycles: int, *, reset: bool = False) -> None:
        self._library.bench_wait(self._bench, cycles, reset)

    def close(self) -> None:
        self._library.bench_close(self._bench, os.fsencode(self._coverage or ""))
