"""Runs the benchmarks, each in its own process, and prints Markdown tables.

python benchmarks/run.py [name ...]
"""

import os
import subprocess
import sys
from pathlib import Path

from timing import THREADS

NAMES = [
    "accuracy",
    "dynamics",
    "sequences",
    "versus_peers",
    "shapes",
    "ratios",
    "features",
    "memory",
    "interrupts",
    "grn",
    "forecast",
    "native",
]

if __name__ == "__main__":
    limits = {f"{library}_NUM_THREADS": str(THREADS) for library in ("OMP", "OPENBLAS", "MKL")}
    for name in sys.argv[1:] or NAMES:
        print(f"\n## {name}", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        subprocess.run([sys.executable, script], env=os.environ | limits, check=True)
