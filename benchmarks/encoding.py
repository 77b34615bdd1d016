"""The golden ngram encoder at D=4096 against several ways to write the same encoding in Torchhd.

Torchhd starts from levels and stops at the raw sums, which are checked to be equal. hdsim's time also covers
scaling the input, finding the levels and the scale stage. Both use all threads.
"""

from collections.abc import Callable
from functools import partial

import numba
import numpy as np
import torch
import torchhd

from benchmarks.common import data_sets, duration, race
from hdsim import BaselineHD
from hdsim.report.tables import TextTable, print_table

Encode = Callable[[torch.Tensor], torch.Tensor]
PEER_WINDOWS, WINDOWS = 16, 2048


def torchhd_ways(levels: np.ndarray, signatures: np.ndarray) -> dict[str, Encode]:
    """Functions from (sensors, samples) levels to the bundle for those sensors, given their signatures."""
    floats, bytes_ = (torchhd.MAPTensor(torch.tensor(levels, dtype=t)) for t in (torch.float32, torch.int8))
    rotated = [torchhd.permute(bytes_, shifts=shifts) for shifts in (2, 1, 0)]
    binary = [torchhd.BSCTensor(table.as_subclass(torch.Tensor) < 0) for table in rotated]

    def bound(tables: list[torch.Tensor], index: torch.Tensor) -> torch.Tensor:
        spans = (index[:, :-2], index[:, 1:-1], index[:, 2:])
        a, b, c = (
            torch.nn.functional.embedding(span, table) for span, table in zip(spans, tables, strict=True)
        )
        return torchhd.bind(torchhd.bind(a, b), c)

    def count(index: torch.Tensor) -> torch.Tensor:
        negative = bound(binary, index).as_subclass(torch.Tensor).view(torch.uint8)
        return index.shape[1] - 2 - 2 * negative.sum(1, dtype=torch.uint8).short()

    # A sensor's sum over at most 127 positions fits 8 bits.
    sensors: dict[str, Encode] = {
        "ngrams, float32": lambda index: torchhd.ngrams(floats[index], n=3),
        "rotated tables, int8": lambda index: bound(rotated, index).sum(1, dtype=torch.int8),
        "rotated tables, binary": count,
    }
    keys = torchhd.MAPTensor(torch.tensor(signatures, dtype=torch.int16))

    def encode(per_sensor: Encode, together: int, windows: torch.Tensor) -> torch.Tensor:
        rows = torch.cat([per_sensor(part) for part in windows.flatten(0, 1).split(together)])
        return torchhd.multiset(torchhd.bind(keys, rows.unflatten(0, windows.shape[:2])))

    return {
        f"{name}, {together} sensors a call": partial(encode, way, together)
        for name, way in sensors.items()
        for together in (2, 6, 24)
    }


def main() -> None:
    torch.set_num_threads(numba.get_num_threads())
    rows = []
    for name, data in data_sets().items():
        X = data.X[np.random.default_rng(0).permutation(len(data))[:WINDOWS]]
        model = BaselineHD(epochs=0).fit(X, np.arange(WINDOWS) % 2)
        table, trace = model.model_.tables["encoder"], model.trace(X[:PEER_WINDOWS])
        levels = np.where(np.arange(32)[:, None] < table["switch"][:, -1], -1, 1)
        windows = torch.from_numpy(trace["front"]).long()
        with torch.inference_mode():
            ways = {
                key: partial(way, windows)
                for key, way in torchhd_ways(levels, 1 - 2 * table["negate"].T).items()
            }
            assert all(np.array_equal(way().numpy(), trace["raw"]) for way in ways.values())
            trials = race(ways, turns=2)
            best = min(trials, key=trials.__getitem__)
            times = race({"peer": ways[best], "hdsim": partial(model.transform, X)}, turns=15)
        peer, ours = min(times["peer"], trials[best]) / PEER_WINDOWS, times["hdsim"] / WINDOWS
        rows.append([name, duration(ours), duration(peer), f"{peer / ours:.0f}x", best])
    title = f"ngram encoding, a window, {numba.get_num_threads()} threads"
    print_table(TextTable(["data", "hdsim", "Torchhd", "ratio", "Torchhd's fastest way"], rows, title))


if __name__ == "__main__":
    main()
