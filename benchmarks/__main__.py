"""Every timing, one after another, each in a process of its own."""

import os
import subprocess
import sys

DATA = f"dsads:{os.environ['HDSIM_DATA']}/dsads" if "HDSIM_DATA" in os.environ else "watch"
RUNS = (
    ["features"],
    ["reading"],
    ["encoding"],
    ["online"],
    ["cnn"],
    ["accord", "speed"],
    ["faults", DATA],
    ["simulators"],
    ["peak"],
    ["scaling"],
)

for name, *arguments in RUNS:
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *arguments], check=True)
