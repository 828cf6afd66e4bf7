"""Runs the benchmarks, each in its own process, and prints Markdown tables.

python benchmarks/run.py [--update] [name ...]

With --update, each table also replaces the one in docs/benchmarks.md that has the same header and
begins with the same job.
"""

import os
import re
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
    "growth",
    "memory",
    "interrupts",
    "grn",
    "tables",
    "table_speed",
    "forecast",
    "native",
]

PAGE = Path(__file__).resolve().parent.parent / "docs" / "benchmarks.md"
TABLE = re.compile(r"(?:^\|.*\n)+", re.MULTILINE)


def run(name):
    """Shows a script's lines as they come, and returns them."""
    limits = {f"{library}_NUM_THREADS": str(THREADS) for library in ("OMP", "OPENBLAS", "MKL")}
    command = [sys.executable, Path(__file__).with_name(f"{name}.py")]
    lines = []
    with subprocess.Popen(
        command, env=os.environ | limits, stdout=subprocess.PIPE, encoding="utf-8"
    ) as process:
        for line in process.stdout:
            print(line, end="", flush=True)
            lines.append(line)
    if process.returncode:
        sys.exit(f"{name} failed")
    return "".join(lines)


def identity(table):
    header, _, first_row = table.splitlines()[:3]
    return header, first_row.split("|")[1]


def update_page(output):
    fresh = {identity(table): table for table in TABLE.findall(output)}
    page = TABLE.sub(lambda old: fresh.pop(identity(old[0]), old[0]), PAGE.read_text("utf-8"))
    PAGE.write_text(page, "utf-8")
    for header, _ in fresh:
        print(f"Not in {PAGE.name}: {header}")


if __name__ == "__main__":
    for name in [word for word in sys.argv[1:] if word != "--update"] or NAMES:
        print(f"\n## {name}", flush=True)
        output = run(name)
        if "--update" in sys.argv:
            update_page(output)
