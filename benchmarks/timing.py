"""What the benchmarks share: how a job is timed, and how a result is printed."""

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any

Job = Callable[[], Any]

THREADS = 2


def seconds(job: Job, budget: float = 1.0) -> float:
    """The median time of a job: after one run to warm up, at least 3, and more within `budget`.

    A job that takes over ten seconds is run only once.
    """
    time.sleep(0.2)  # lets the previous job's thread pool stop spinning
    start = time.perf_counter()
    job()
    if (first := time.perf_counter() - start) > 10:
        return first
    times: list[float] = []
    while len(times) < 3 or (sum(times) < budget and len(times) < 200):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def duration(value: float) -> str:
    for unit, size in (("s", 1), ("ms", 1e-3)):
        if value >= size:
            return f"{value / size:.3g} {unit}"
    return f"{value / 1e-6:.3g} µs"


def header(*columns: str) -> None:
    """Start a Markdown table."""
    print()
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def race_header() -> None:
    header("Job", "Ours", "Peers, fastest first", "Speed-up")


def race(name: str, ours: Job, peers: Mapping[str, Job], per: int = 1) -> None:
    """Time one job for us and each peer, and print a row. `per` divides the times."""
    own = seconds(ours) / per
    theirs = sorted((seconds(job) / per, peer) for peer, job in peers.items())
    listed = ", ".join(f"{peer} {duration(value)}" for value, peer in theirs)
    row(name, duration(own), listed, f"{theirs[0][0] / own:.1f}x")
