"""ESNClassifier: how its cost grows, and its accuracy and time beside aeon's MiniRocket.

python benchmarks/sequences.py [folder]

The folder holds NAME/NAME_TRAIN.ts and NAME/NAME_TEST.ts for each set below, as they come from the
UCR (Dau et al.) and UEA (Bagnall et al.) archives at timeseriesclassification.com. Without it, only
the growth is measured.
"""

import sys
import time
from pathlib import Path

import numpy as np
from memory import in_fresh_process, peak_megabytes
from protocols import labelled_sequences
from timing import THREADS, duration, header, row, seconds

import echogate as eg

UCR = """
    ACSF1 ArrowHead Beef BirdChicken Car Coffee CricketX CricketZ DistalPhalanxOutlineAgeGroup
    DistalPhalanxTW ECGFiveDays EOGVerticalSignal FaceAll FacesUCR Fish GunPointAgeSpan
    GunPointOldVersusYoung Haptics HouseTwenty InsectEPGSmallTrain LargeKitchenAppliances
    Lightning7 MedicalImages MiddlePhalanxOutlineCorrect MoteStrain OliveOil PigAirwayPressure
    PigCVP PowerCons ProximalPhalanxOutlineCorrect RefrigerationDevices ScreenType ShapesAll
    SmoothSubspace SonyAIBORobotSurface2 SwedishLeaf ToeSegmentation1 Trace UMD WordSynonyms
    WormsTwoClass
"""
UEA = """
    ArticularyWordRecognition BasicMotions Epilepsy Handwriting Libras PenDigits StandWalkJump
"""


def ours():
    return eg.ESNClassifier(channels_first=True, n_threads=THREADS, random_state=0)


def minirocket():
    from aeon.classification.convolution_based import MiniRocketClassifier

    return MiniRocketClassifier(n_jobs=THREADS, random_state=0)


def read(folder, name, part):
    sequences, labels = labelled_sequences(name, part, folder)
    return np.ascontiguousarray(np.transpose(sequences, (0, 2, 1)), np.float32), np.array(labels)


def accuracy_and_time(make, sets):
    """The mean accuracy, and the total time to fit and predict, after one run to compile."""
    X, y, _, _ = sets[0]
    make().fit(X, y).predict(X)
    start = time.perf_counter()
    right = [np.mean(make().fit(X, y).predict(unseen) == truth) for X, y, unseen, truth in sets]
    return f"{np.mean(right):.3f}", duration(time.perf_counter() - start)


def archives(folder):
    ucr, uea = (
        [(*read(folder, name, "TRAIN"), *read(folder, name, "TEST")) for name in names.split()]
        for names in (UCR, UEA)
    )
    header("Sets", "Classifier", "Mean accuracy", "Fit and predict")
    row(f"{len(ucr)} of UCR", "ours", *accuracy_and_time(ours, ucr))
    row(f"{len(ucr)} of UCR", "MiniRocket", *accuracy_and_time(minirocket, ucr))
    row(f"{len(uea)} of UEA", "ours", *accuracy_and_time(ours, uea))


def noisy_tones(count, steps, classes):
    """Made a row at a time, so that the process's peak memory is the data's."""
    rng, labels = np.random.default_rng(0), np.arange(count) % classes
    X = rng.standard_normal((count, steps), np.float32)
    for sequence, label in zip(X, labels, strict=True):
        sequence += np.sin((0.2 + 0.8 * label / classes) * np.arange(steps) + rng.uniform(0, 6))
    return X, labels


def cost_of_fit(count, steps, classes):
    X, labels = noisy_tones(count, steps, classes)
    before = peak_megabytes()
    ours().fit(X, labels)
    added = peak_megabytes() - before
    return duration(seconds(lambda: ours().fit(X, labels), 0.5)), f"{added:.0f} MB"


def growth():
    header("Sequences", "Steps", "Classes", "Fit", "Memory beyond the data")
    sizes = [(count, 100, 4) for count in (100, 1000, 10_000, 100_000)]
    sizes += [(200, steps, 4) for steps in (100, 1000, 10_000)]
    sizes += [(2000, 100, classes) for classes in (4, 40, 400)]
    for size in sizes:
        row(*(f"{number:,}" for number in size), *in_fresh_process(cost_of_fit, *size))


if __name__ == "__main__":
    growth()
    if len(sys.argv) > 1:
        archives(Path(sys.argv[1]))
