from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from cocotb.triggers import ClockCycles, RisingEdge
from datapath_bench import drive, number, poke

from hdsim.model.memory import Field, Layout
from hdsim.rtl.lib.memory import PEEK_LATENCY, Store

FIELDS = (Field("code", 5, 7, signed=True), Field("flag", 1, 2))


async def write_and_peek(dut, rows, columns):
    for row, data in enumerate(rows):
        drive(dut, "access", row=row, data=data, write=1)
        await RisingEdge(dut.clk)
    drive(dut, "access", write=0)
    stored = [0] * len(rows)
    for row, column in np.ndindex(len(rows), columns):
        drive(dut, "access", row=row, column=column)
        await ClockCycles(dut.clk, PEEK_LATENCY + 1)
        stored[row] |= int(dut.access__peeked.value) << 32 * column
        assert dut.row.value == rows[row]
    return stored


async def poke_and_read(dut, image, latency):
    await poke(dut, "access", image)
    seen = []
    dut.busy.value = 1
    for row in range(len(image) + latency + 1):
        dut.enable.value, dut.address.value = row < len(image), row % len(image)
        await RisingEdge(dut.clk)
        seen.append([int(signal.value) for signal in (dut.row, dut.erased, dut.bad, dut.corrected)])
    return [(*now[:2], *later[2:]) for now, later in zip(seen[latency:], seen[latency + 1 :], strict=False)]


async def bench(dut, rows, columns, image, latency):
    return await write_and_peek(dut, rows, columns), await poke_and_read(dut, image, latency)


@pytest.mark.parametrize("protect", ["none", "parity", "secded"])
def test_stored_bits_and_their_reading_match_the_layout(simulate, protect):
    rng, one = np.random.default_rng(0), Layout(1, FIELDS, protect, 16)
    # Every single flip, every pair within a word, and some of three bits.
    flips = [(), *combinations(range(one.row_bits), 1), *combinations(one.words[1].stored, 2)]
    flips += [rng.choice(one.words[0].stored, 3, replace=False) for _ in range(60)]
    layout = replace(one, rows=len(flips))
    plain = replace(layout, protect="none")
    data = rng.integers(0, 2, (layout.rows, layout.data_bits), np.uint8)
    clean = layout.pack(plain.unpack(data))
    image = clean.copy()
    for row, bits in zip(image, flips, strict=True):
        row[list(bits)] ^= 1

    store = Store(layout)
    columns = -(-layout.row_bits // 32)
    stored, read = simulate(store, bench, [number(row) for row in data[:20]], columns, image, store.latency)

    assert stored == [number(row) for row in clean[:20]]
    table = layout.unpack(image)
    marks = np.hstack([table.erased.get(f.name, np.zeros_like(table[f.name], bool)) for f in FIELDS])
    erased = marks[:, [word.numbers[0] for word in layout.words]]
    assert [item[:3] for item in read] == [
        (number(row), number(bad), bad.any()) for row, bad in zip(plain.pack(table), erased, strict=True)
    ]
    repaired = [protect == "secded" and len(bits) % 2 == 1 for bits in flips] & ~erased.any(axis=1)
    assert [item[3] for item in read] == repaired.tolist()
