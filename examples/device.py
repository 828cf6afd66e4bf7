"""Fit a model of a pump's pressure, export it as one C header, and run that in a C program.

The sensor drops out for a while, and later the pump starts to knock. It needs a C compiler, and the
plot extra. Give a path to save the picture.
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

import echogate as eg

t = np.arange(3400)
pressure = 5 + np.sin(t / 6) + 0.5 * np.sin(t / 3 + 1) + 0.4 * np.sin(t / 17)
pressure += np.random.default_rng(0).normal(0, 0.02, t.size)
pressure[3300::19] += 0.4  # the knock

esn = eg.ESN(100, dtype="float32", random_state=0).fit(pressure[:3001])
truth = pressure[3000:]
readings = truth.copy()
readings[100:160] = np.nan  # the dropout

with tempfile.TemporaryDirectory() as folder:
    esn.export_c(Path(folder, "pump.h"))
    source, program = Path(__file__).with_suffix(".c"), Path(folder, "device")
    compiler = os.environ.get("CC", "cc")
    subprocess.run(
        [compiler, "-std=c99", "-O2", "-I", folder, source, "-o", program, "-lm"], check=True
    )
    printed = subprocess.check_output(program, input="\n".join(map(str, readings)), text=True)
predicted, novelty = np.loadtxt(printed.splitlines(), unpack=True)

errors = np.abs(predicted[:-1] - truth[1:])
print(f"mean error: {errors[:100].mean():.3f} with readings, {errors[100:160].mean():.3f} without")
print(
    f"greatest novelty: {novelty[:300].max():.1f} before the knock, {novelty[300:].max():.1f} in it"
)

upper, lower = eg.plots.new_axes(2, (9, 4.2))
upper.plot(truth, color="0.75", linewidth=3, label="true pressure")
upper.plot(np.arange(1, len(truth)), predicted[:-1], linewidth=1, label="predicted in C")
upper.axvspan(100, 160, color="C1", alpha=0.15, linewidth=0, label="no readings")
upper.axvspan(300, 400, color="C3", alpha=0.1, linewidth=0, label="the pump knocks")
upper.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=4, frameon=False)
upper.set(ylabel="pressure, bar", xlim=(0, len(truth)))
lower.plot(novelty, linewidth=1)
lower.axhline(1, color="0.4", linestyle=":")
lower.set(xlabel="step", ylabel="novelty")
if len(sys.argv) > 1:
    upper.figure.savefig(sys.argv[1], dpi=100)
