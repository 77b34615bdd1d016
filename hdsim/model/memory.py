"""Memories: the layout of their rows, their contents as numbers, and the exact stored bits."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from hdsim.model.protection import check_width, protect_words, recover_words


@dataclass(frozen=True)
class Field:
    """`count` numbers of `bits` bits each in every row; signed ones are two's complement."""

    name: str
    bits: int
    count: int = 1
    signed: bool = False

    @property
    def limits(self) -> tuple[int, int]:
        """The lowest and the highest number that it holds."""
        low = -(1 << self.bits - 1) if self.signed else 0
        return low, low + (1 << self.bits) - 1


class Word(NamedTuple):
    """A protected word: whole numbers taken in row order, then check bits."""

    numbers: range  #: which of the row's numbers it holds
    data: range  #: their bits within the row's data
    stored: range  #: its bits, check bits included, within the stored row


@dataclass
class Table:
    """A memory's contents: a (rows, count) array for each field.

    `erased` marks, in arrays of the same shapes, the numbers in words that protection found bad.
    """

    values: dict[str, np.ndarray]
    erased: dict[str, np.ndarray] = field(default_factory=dict)

    def __getitem__(self, name: str) -> np.ndarray:
        return self.values[name]

    def sound(self, name: str) -> np.ndarray:
        """A field, with 0 for each number in a bad word."""
        return np.where(self.erased[name], 0, self[name]) if self.erased else self[name]

    def erased_rows(self) -> np.ndarray:
        """Whether each row has a bad word."""
        rows = np.zeros(len(next(iter(self.values.values()))), bool)
        for marks in self.erased.values():
            rows |= marks.any(axis=1)
        return rows


@dataclass(frozen=True)
class Layout:
    """How a memory is stored, least significant bit first and with no padding, whatever the lanes."""

    rows: int
    fields: tuple[Field, ...]
    protect: str
    word_bits: int

    @cached_property
    def words(self) -> tuple[Word, ...]:
        """A row's protected words: each takes numbers while they fit in `word_bits`."""
        groups: list[list[int]] = [[]]
        for bits in (f.bits for f in self.fields for _ in range(f.count)):
            if groups[-1] and sum(groups[-1]) + bits > self.word_bits:
                groups.append([])
            groups[-1].append(bits)
        words, number, data, stored = [], 0, 0, 0
        for group in groups:
            width = sum(group)
            end = stored + width + check_width(self.protect, width)
            words.append(
                Word(range(number, number + len(group)), range(data, data + width), range(stored, end))
            )
            number, data, stored = number + len(group), data + width, end
        return tuple(words)

    @property
    def data_bits(self) -> int:
        """Bits in a row, without check bits."""
        return self.words[-1].data.stop

    @property
    def row_bits(self) -> int:
        """Bits in a row as stored."""
        return self.words[-1].stored.stop

    @property
    def bits(self) -> int:
        """Every stored bit of the memory."""
        return self.rows * self.row_bits

    def zeros(self, dtype: type = np.int32) -> Table:
        return Table({f.name: np.zeros((self.rows, f.count), dtype) for f in self.fields})

    def filled(self, fields: dict[str, ArrayLike], dtype: type = np.int32) -> Table:
        """Contents with these values, which broadcast to (rows, count) and are clamped to their fields."""
        table = self.zeros(dtype)
        for each in self.fields:
            table[each.name][:] = np.asarray(fields[each.name]).clip(*each.limits)
        return table

    def pack(self, table: Table) -> np.ndarray:
        """The image: a (rows, row_bits) array of 0 and 1."""
        parts = [(table[f.name][:, :, None] >> np.arange(f.bits) & 1).astype(np.uint8) for f in self.fields]
        data = np.hstack([part.reshape(len(part), -1) for part in parts])
        return np.hstack(
            [protect_words(self.protect, data[:, w.data.start : w.data.stop]) for w in self.words]
        )

    def unpack(self, image: np.ndarray) -> Table:
        """What inference reads from rows of an image, whatever their bits."""
        words = [
            recover_words(self.protect, image[:, w.stored.start : w.stored.stop], len(w.data))
            for w in self.words
        ]
        data = np.hstack([bits for bits, _ in words])
        bad = np.repeat(np.stack([bad for _, bad in words], 1), [len(w.numbers) for w in self.words], axis=1)
        table, bit, number = Table({}), 0, 0
        for f in self.fields:
            weights = 1 << np.arange(f.bits, dtype=np.int32)
            weights[-1] *= -1 if f.signed else 1
            table.values[f.name] = (
                data[:, bit : bit + f.bits * f.count].reshape(-1, f.count, f.bits) @ weights
            )
            if bad.any():
                table.erased[f.name] = bad[:, number : number + f.count]
            bit, number = bit + f.bits * f.count, number + f.count
        return table
