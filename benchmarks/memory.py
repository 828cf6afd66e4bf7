"""By how much a fit raises the peak memory of a process that already holds the data."""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor

import numpy as np
from timing import THREADS, header, row

import echogate as eg


def in_fresh_process(function, *arguments):
    """A child of the fork server does not inherit this process's peak."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as pool:
        return pool.submit(function, *arguments).result()


def peak_megabytes():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def added_by_fit(steps, reg):
    series = np.random.default_rng(0).normal(size=steps)
    before = peak_megabytes()
    eg.ESN(500, readout=eg.StandardRidge(reg), n_threads=THREADS, random_state=0).fit(series)
    return peak_megabytes() - before


def main():
    header("Steps, 500 units", "Added with `reg=1e-6`", 'Added with `reg="auto"`')
    for steps in (200_000, 2_000_000):
        added = (in_fresh_process(added_by_fit, steps, reg) for reg in (1e-6, "auto"))
        row(f"{steps:,}", *(f"{megabytes:.0f} MB" for megabytes in added))


if __name__ == "__main__":
    main()
