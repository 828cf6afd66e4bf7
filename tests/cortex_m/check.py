"""Builds default 100-unit models for a Cortex-M4, and compares their outputs under qemu with
Python's. `.ci/cortex-m` installs the tools and runs this, with a folder to work in.
"""

import subprocess
import sys
from pathlib import Path

import numpy as np

import echogate as eg

HERE = Path(__file__).resolve().parent
BUILD = [
    "arm-none-eabi-gcc",
    *("-mcpu=cortex-m4", "-mthumb", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard", "-Os"),
    *("-std=c99", "-Wall", "-Wextra", "-Werror", "-Wdouble-promotion"),
    *("--specs=nano.specs", "-nostartfiles", "-Wl,--gc-sections", "-T", HERE / "memory.ld"),
    *("-I.", HERE / "firmware.c", "-lm", "-o", "firmware.elf"),
]
EMULATE = ["qemu-system-arm", "-M", "mps2-an386", "-nographic", "-nic", "none", "-semihosting"]


def check(name, inputs, targets, dtype, folder):
    def output_of(*command):
        return subprocess.check_output(command, cwd=folder, stdin=subprocess.DEVNULL, timeout=60)

    esn = eg.ESN(100, dtype=dtype, random_state=0).fit(inputs[:3000], targets[:3000])
    esn.export_c(folder / "model.h", dtype="float32")
    rows = inputs[3000:].astype(np.float32)
    rows[200:203] = np.nan
    rows.tofile(folder / "inputs.bin")
    output_of(*BUILD)
    output_of(*EMULATE, "-kernel", "firmware.elf")

    stream = esn.stream()
    expected = np.ravel([stream.coast(row) for row in rows])
    *outputs, stack = np.fromfile(folder / "outputs.bin", np.float32)
    error = np.abs(outputs - expected).max() / targets.std()
    text, data, bss = map(int, output_of("arm-none-eabi-size", "firmware.elf").split()[6:9])
    flash, ram = text + data, data + bss + int(stack)
    print(
        f"{name}, fitted in {dtype}: {flash} bytes of flash, {ram} of RAM with the stack; "
        f"differs from Python by {error:.1e} deviations at most"
    )
    assert flash < 40_000
    assert ram < 2_000
    magnified_rounding = 1e-5 + 5e-7 * np.linalg.norm(esn.coef_) / targets.std()
    assert error < min(magnified_rounding, 0.02)


if __name__ == "__main__":
    work = Path(sys.argv[1])
    work.mkdir(parents=True, exist_ok=True)
    flow, delayed = eg.datasets.lorenz(3501), eg.datasets.mackey_glass(3501)
    for precision in ("float32", "float64"):
        check("NARMA10", *eg.datasets.narma(3500), precision, work)
        check("Mackey-Glass", delayed[:-1], delayed[1:], precision, work)
        check("Lorenz", flow[:-1], flow[1:], precision, work)
