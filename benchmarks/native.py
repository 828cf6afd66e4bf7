"""Times from C++, with no Python in the way: builds benchmarks/cpp for this CPU, and runs it."""

import subprocess
from pathlib import Path

import cmake
import eigency
from timing import THREADS, duration, header, row

SOURCE = Path(__file__).resolve().parent / "cpp"
BUILD = SOURCE.parent.parent / "build" / "benchmark"


def build() -> None:
    program = Path(cmake.CMAKE_BIN_DIR) / "cmake"
    eigen = Path(eigency.__file__).parent / "eigen"
    settings = [
        "-DCMAKE_BUILD_TYPE=Release",
        "-DECHOGATE_ARCH=native",
        f"-DECHOGATE_EIGEN_DIR={eigen}",
    ]
    for arguments in (
        ["-S", SOURCE, "-B", BUILD, *settings],
        ["--build", BUILD, "-j", str(THREADS)],
    ):
        subprocess.run([program, *arguments], check=True, stdout=subprocess.DEVNULL)


def table(which: str, *columns: str) -> None:
    header(*columns)
    for line in subprocess.check_output([BUILD / "benchmark", which], text=True).splitlines():
        name, *times = line.split("\t")
        row(name, *(duration(float(value)) for value in times))


def main() -> None:
    build()
    table("steps", "Stream step from C++, density 0.1", "Median", "99th percentile")
    table("jobs", "Job from C++ (ESNs: density 0.1, reg 1e-6)", "1 thread", "2 threads")


if __name__ == "__main__":
    main()
