"""Check bits for one stored word: adding them, and reading the word back through them."""

from typing import NamedTuple

from amaranth import Cat, Const, Value

from hdsim.model.protection import check_width, hamming_columns
from hdsim.rtl.lib.pipeline import Pipeline

DECODE_LATENCY = {"none": 0, "parity": 1, "secded": 2}


class Decoded(NamedTuple):
    data: Value
    bad: Value
    corrected: Value


def _parity(bits: Value, chosen: list[int]) -> Value:
    return (bits & sum(bit << place for place, bit in enumerate(chosen))).xor()


def _syndrome(bits: Value, columns: tuple[int, ...]) -> Value:
    places = range(max(columns).bit_length())
    return Cat(_parity(bits, [(column >> place) & 1 for column in columns]) for place in places)


def encode(protect: str, data: Value) -> Value:
    """`data` followed by its check bits."""
    if protect == "secded":
        columns = hamming_columns(len(data))
        # A data bit reaches the last check bit directly, and once more through each of its Hamming bits.
        overall = _parity(data, [1 - column.bit_count() % 2 for column in columns])
        return Cat(data, _syndrome(data, columns), overall)
    return Cat(data, data.xor()) if protect == "parity" else data


def decode(pipe: Pipeline, protect: str, stored: Value, width: int) -> Decoded:
    """The `width` data bits of a stored word, and their state, `DECODE_LATENCY` stages later."""
    if protect == "none":
        return Decoded(stored, Const(0), Const(0))
    data = pipe.register("data", stored[:width])
    odd = pipe.register("odd", stored.xor())
    if protect == "parity":
        return Decoded(data, odd, Const(0))
    columns = hamming_columns(width)
    hamming = tuple(1 << place for place in range(check_width(protect, width) - 1))
    syndrome = pipe.register("syndrome", _syndrome(stored[:-1], columns + hamming))
    # Every number up to the last data column is some bit's column.
    single = pipe.wire("single", odd & (syndrome <= columns[-1]))
    flips = Cat(syndrome == column for column in columns) & odd.replicate(width)
    return Decoded(
        data=pipe.register("repaired", data ^ flips),
        bad=pipe.register("bad", (odd | syndrome.any()) & ~single),
        corrected=pipe.register("corrected", single),
    )
