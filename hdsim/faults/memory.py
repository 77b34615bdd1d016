"""What inference reads from a memory with faults, at a cost that grows with the faults."""

from functools import cached_property
from itertools import accumulate

import numpy as np

from hdsim.core.kernel import kernel
from hdsim.model.memory import Layout, Table


class StoredMemory:
    """A memory's image, beside the numbers that it holds when it is sound."""

    def __init__(self, layout: Layout, table: Table) -> None:
        self.layout, self.table = layout, table
        self._numbers = np.hstack([table[field.name] for field in layout.fields]).astype(np.int32)
        each = [field for field in layout.fields for _ in range(field.count)]
        self._owner = np.repeat(np.arange(len(each)), [field.bits for field in each]).astype(np.uint32)
        # Inverting a sign bit also inverts the bits that extend it.
        self._toggle = np.array(
            [(-1 if f.signed and bit == f.bits - 1 else 1) << bit for f in each for bit in range(f.bits)],
            np.int32,
        )

    @cached_property
    def image(self) -> np.ndarray:
        return self.layout.pack(self.table)

    def read(self, positions: np.ndarray) -> Table:
        """The contents when the stored bits at these ascending `positions` are inverted."""
        numbers, erased = self._numbers.copy(), None
        if self.layout.protect == "none":
            _invert(numbers, positions, self._owner, self._toggle)
        elif len(positions):
            rows, columns = np.divmod(positions, self.layout.row_bits)
            struck, place = np.unique(rows, return_inverse=True)
            image = self.image[struck]
            image[place, columns] ^= 1
            part = self.layout.unpack(image)
            numbers[struck] = np.hstack(list(part.values.values()))
            if part.erased:
                erased = np.zeros(numbers.shape, bool)
                erased[struck] = np.hstack(list(part.erased.values()))
        return Table(self._by_field(numbers), {} if erased is None else self._by_field(erased))

    def changed_rows(self, table: Table) -> np.ndarray:
        """Whether each row of `table` reads otherwise than in the sound memory."""
        differs = [(table[name] != values).any(axis=1) for name, values in self.table.values.items()]
        return np.any([table.erased_rows(), *differs], axis=0)

    def _by_field(self, numbers: np.ndarray) -> dict[str, np.ndarray]:
        ends = accumulate(field.count for field in self.layout.fields)
        return {
            field.name: np.ascontiguousarray(numbers[:, end - field.count : end])
            for field, end in zip(self.layout.fields, ends, strict=True)
        }


@kernel()
def _invert(numbers: np.ndarray, positions: np.ndarray, owner: np.ndarray, toggle: np.ndarray) -> None:
    for position in positions:
        # A product finds the row several times faster than a division, and the half keeps it exact.
        row = np.uint64((position + 0.5) * (1 / len(owner)))
        column = np.uint64(position) - row * np.uint64(len(owner))
        numbers[row, owner[column]] ^= toggle[column]
