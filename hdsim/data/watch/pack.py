"""Make watch.npz from the seglearn 1.2.5 wheel: python pack.py WHEEL."""

import hashlib
import io
import sys
import zipfile
from pathlib import Path

import numpy as np

SHA256 = "eb122f23cdf06ef6bd6c6c5312958ec5cf9d038e2e6d457b8081662c75a42537"
UNIT = np.float32(1 / 512)


def pack(wheel: str) -> None:
    with zipfile.ZipFile(wheel) as archive:
        pickled = archive.read("seglearn/data/watch_dataset.npy")
    if hashlib.sha256(pickled).hexdigest() != SHA256:
        sys.exit(f"{wheel} does not hold the recordings of seglearn 1.2.5")
    source = np.load(io.BytesIO(pickled), allow_pickle=True).item()
    order = np.lexsort((source["side"], source["y"], source["subject"]))
    recordings = [source["X"][index] for index in order]

    # Differences between samples, with the sign in the lowest bit and the bytes apart, deflate well.
    values = np.rint(np.concatenate(recordings).T / UNIT).astype(np.int16)
    steps = np.diff(values, prepend=np.int16(0))
    codes = (steps << 1 ^ steps >> 15).view(np.uint16)
    np.savez_compressed(
        Path(__file__).with_name("watch.npz"),
        planes=np.ascontiguousarray([codes & 255, codes >> 8], np.uint8),
        unit=UNIT,
        ends=np.cumsum([len(recording) for recording in recordings]),
        labels=np.array(source["y_labels"])[source["y"][order]],
        subjects=source["subject"][order],
        sides=np.where(source["side"][order] == 1, "right", "left"),
        channels=source["X_labels"],
    )


if __name__ == "__main__":
    pack(sys.argv[1])
