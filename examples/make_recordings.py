"""Write the embedded smartwatch data as a logger would: python make_recordings.py [FOLDER].

FOLDER/labelled/ gets one CSV file for each of nine people, with pauses between exercises and a few
lost readings. FOLDER/new.csv is a tenth person's session without labels, and FOLDER/new_labels.csv
says what they were doing. FOLDER/worn/ and FOLDER/day.csv are the same people with the watch left on:
the exercises follow each other, with unlabelled rests between them. The exercises' readings are real;
the clock times, pauses, rests and losses are made up.
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd

from hdsim import load_data

EXERCISES = {
    "PEN": "pendulum",
    "ABD": "abduction",
    "FEL": "forward elevation",
    "IR": "internal rotation",
    "ER": "external rotation",
    "TRAP": "trapezius extension",
    "ROW": "upright row",
}

folder = Path(sys.argv[1] if len(sys.argv) > 1 else "recordings")
(folder / "labelled").mkdir(parents=True, exist_ok=True)
(folder / "worn").mkdir(exist_ok=True)
rng, fidgets = np.random.default_rng(0), np.random.default_rng(1)


def with_rests(sets, channels):
    """The sets without a gap: after each, the arm stays where it was and fidgets for some seconds."""
    parts = []
    for rows in sets:
        noise = pd.DataFrame(fidgets.normal(0, 0.1, (fidgets.integers(300, 900), 6)), columns=channels)
        posture = rows[channels].tail(10).mean() * [1, 1, 1, 0, 0, 0]
        posture /= np.linalg.norm(posture)  # At rest, an accelerometer reads 1 g.
        parts += [rows, (noise.ewm(span=20).mean() + posture).assign(subject=rows.subject.iloc[0])]
    log = pd.concat(parts, ignore_index=True)
    return log.assign(timestamp=pd.date_range(log.timestamp[0], periods=len(log), freq="20ms"))


# Windows that do not overlap join up into the recordings again, and ten groups are the ten people.
data = load_data("watch", window=64, hop=64, groups=10)
for person in range(1, 11):
    own = data.subset(data.domains == person)
    clock, sets = pd.Timestamp(2024, 3, person, 9), []
    for recording in rng.permutation(np.unique(own.recordings)):
        windows = own.subset(own.recordings == recording)
        rows = pd.DataFrame(np.hstack(windows.X).T, columns=data.channels)
        rows = rows.mask(rng.random(rows.shape) < 0.0002)
        rows.insert(0, "timestamp", pd.date_range(clock, periods=len(rows), freq="20ms"))
        rows.insert(1, "subject", f"p{person:02}")
        rows.insert(2, "label", EXERCISES[windows.y[0]])
        clock = rows.timestamp.iloc[-1] + pd.Timedelta(seconds=int(rng.integers(20, 60)))
        sets.append(rows)
    log, worn = pd.concat(sets), with_rests(sets, list(data.channels))
    if person < 10:
        worn.to_csv(folder / "worn" / f"p{person:02}.csv", index=False, float_format="%.4f")
        log.to_csv(folder / "labelled" / f"p{person:02}.csv", index=False, float_format="%.4f")
    else:
        log.drop(columns=["subject", "label"]).to_csv(folder / "new.csv", index=False, float_format="%.4f")
        worn.drop(columns=["subject", "label"]).to_csv(folder / "day.csv", index=False, float_format="%.4f")
        spans = [(rows.timestamp.iloc[0], rows.timestamp.iloc[-1], rows.label.iloc[0]) for rows in sets]
        pd.DataFrame(spans, columns=["from", "to", "label"]).to_csv(folder / "new_labels.csv", index=False)
print(f"Wrote labelled/ and worn/ (nine people), and new.csv and day.csv (a tenth), in {folder}")
