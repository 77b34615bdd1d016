"""Every timing, one after another, each in a process of its own."""

import subprocess
import sys
from functools import partial

from benchmarks.common import duration, timed

RUNS = (
    "features",
    "reading",
    "encoding",
    "online",
    "cnn",
    "accord speed",
    "faults",
    "simulators",
    "peak",
    "scaling",
)

for run in RUNS:
    command = [sys.executable, "-m", *f"benchmarks.{run}".split()]
    print(
        f"benchmarks.{run} took {duration(timed(partial(subprocess.run, command, check=True)))}\n", flush=True
    )
