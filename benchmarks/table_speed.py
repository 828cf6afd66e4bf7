"""Time the table models at their defaults: float32, two threads.

python benchmarks/table_speed.py                     # at ten times each dimension, beside boosting
python benchmarks/table_speed.py FILE.csv TARGET     # beside the same networks in PyTorch
"""

import functools
import sys
import timeit
from pathlib import Path

import numpy as np
import pandas as pd
import threadpoolctl
from sklearn.ensemble import HistGradientBoostingClassifier
from timing import THREADS, duration, header, race, race_header, row, seconds

import echogate as eg

sys.path.append(str(Path(__file__).parents[1] / "tests" / "nn"))

#: Rows, columns, categories in each text column, and classes.
SHAPES = [
    (300, 10, 5, 2),
    (3000, 10, 5, 2),
    (30_000, 10, 5, 2),
    (300_000, 10, 5, 2),
    (3000, 100, 5, 2),
    (300, 1000, 5, 2),
    (30_000, 10, 5000, 2),
    (3000, 10, 5, 20),
]


def generated(rows: int, columns: int, categories: int, classes: int):
    """Half of the columns are text. The class follows from two numbers, a category and noise."""
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(rows, columns // 2))
    codes = rng.integers(categories, size=numbers.shape)
    text = pd.DataFrame(codes).astype(str).radd("kind ").add_prefix("text")
    signal = numbers[:, 0] * numbers[:, 1] + codes[:, 0] % 2 + 0.3 * rng.normal(size=rows)
    return pd.DataFrame(numbers).add_prefix("x").join(text), pd.qcut(signal, classes, False)


def shapes(chosen=SHAPES) -> None:
    header("Rows, columns, categories, classes", "Fit", "Predict all", "One row of a frame")
    for shape in chosen:
        X, y = generated(*shape)
        models = [(eg.GRNClassifier(random_state=0, progress=False), X)]
        if shape[2] <= 255:
            coded = X.astype(dict.fromkeys(X.filter(like="text"), "category"))
            models.append((HistGradientBoostingClassifier(random_state=0), coded))
        times = [
            [
                timeit.timeit(functools.partial(model.fit, frame, y), number=1),
                seconds(functools.partial(model.predict_proba, frame), budget=0.1),
                seconds(functools.partial(model.predict_proba, frame[:1]), budget=0.1),
            ]
            for model, frame in models
        ]
        row(shape, *(" / ".join(map(duration, pair)) for pair in zip(*times, strict=True)))


def codes(X: pd.DataFrame, record: dict) -> np.ndarray:
    """A value and a position for each column that the networks read."""
    parts = []
    for (_, cells), own in zip(X.items(), record["columns"], strict=True):
        if not own["tells_rows_apart"]:
            continue
        if knots := own["knots"]:
            place = np.interp(cells.astype(float), knots, range(len(knots)))
            value = ((cells.astype(float) - own["center"]) / own["scale"]).clip(-6, 6)
            parts += [value.fillna(0), np.nan_to_num(place, nan=-1)]
        else:
            place = pd.Index(own["categories"]).get_indexer(cells.fillna("").astype(str))
            parts += [place >= 0, place.clip(0)]
    return np.column_stack(parts).astype(np.float32)


def train_in_pytorch(modules, x, y, epochs: int, batch_size: int) -> None:
    """Our schedule: AdamW with clipping over one cycle, averaged weights and a held-out tenth."""
    import torch

    loss = torch.nn.functional.cross_entropy
    for module in modules:
        held_out, rows = torch.randperm(len(x)).tensor_split([len(x) // 10])
        batches = len(rows) // batch_size
        weights = list(module.parameters())
        means = [weight.detach().clone() for weight in weights]
        optimizer = torch.optim.AdamW(weights, fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(
            optimizer, 1e-2, epochs * batches, pct_start=0.1, cycle_momentum=False
        )
        for _ in range(epochs):
            for batch in rows[torch.randperm(len(rows))].split(batch_size)[:batches]:
                optimizer.zero_grad()
                loss(module(x[batch]), y[batch]).backward()
                torch.nn.utils.clip_grad_norm_(weights, 1.0, foreach=True)
                optimizer.step()
                schedule.step()
                with torch.no_grad():
                    torch._foreach_lerp_(means, weights, 1 / (1 + 0.1 * schedule.last_epoch))
            with torch.no_grad():
                loss(module(x[held_out]), y[held_out])


def against_pytorch(path: str, target: str, batch_size: int = 96) -> None:
    """PyTorch is given the table already coded. Our fit reads and codes it, and ranks columns."""
    import torch
    from torch_oracle import ReferenceTable

    torch.set_num_threads(THREADS)
    X = pd.read_csv(path)
    y = X.pop(target).factorize()[0]
    model = eg.GRNClassifier(batch_size=batch_size, random_state=0, progress=False).fit(X, y)
    record, epochs = model._native.to_record(), len(model.history_["loss"])
    layers = [eg._core.Layer32.from_record(network) for network in record["network"]]
    eager = [ReferenceTable(record["network"][0]["options"], x.state_dict(False)) for x in layers]
    peers = {"eager": eager, "compiled": [torch.compile(x, dynamic=False) for x in eager]}
    x = codes(X, record)
    data = torch.from_numpy(x), torch.from_numpy(y)

    @torch.inference_mode()
    def infer(modules, rows=data[0][:1]):
        return [module(rows) for module in modules]

    race_header()
    one_row = {name: functools.partial(infer, modules) for name, modules in peers.items()}
    first, cells = x[:1], X[:1].to_numpy().tolist()
    race("one coded row", lambda: [layer.infer(first, None) for layer in layers], one_row)
    race("one row, ours from a list of cells", lambda: model.predict_proba(cells), one_row)
    race("one row, ours from a frame", functools.partial(model.predict_proba, X[:1]), one_row)

    train_in_pytorch(peers["compiled"], *data, 1, batch_size)  # compiles
    ours = seconds(lambda: model.fit(X, y))
    theirs = {  # All epochs cost the same, so one is timed.
        name: epochs * seconds(functools.partial(train_in_pytorch, modules, *data, 1, batch_size))
        for name, modules in peers.items()
    }
    listed = ", ".join(
        f"{name} {duration(theirs[name])}" for name in sorted(theirs, key=theirs.get)
    )
    speed_up = f"{min(theirs.values()) / ours:.1f}x"
    row(f"training {len(layers)} networks, {epochs} epochs", duration(ours), listed, speed_up)


if __name__ == "__main__":
    threadpoolctl.threadpool_limits(THREADS)
    against_pytorch(*sys.argv[1:]) if sys.argv[1:] else shapes()
