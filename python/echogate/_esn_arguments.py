"""The arguments of an ESN's calls, as C++ takes them. A `form` describes a fitted model."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ._arrays import Array, as_columns, as_weights, column_names
from ._parameters import Record, to_record
from ._series import Batch, as_batch, as_rows, target_names


def training_data(
    X: Any, y: Any, sample_weight: Any, context: Any, known: Record | None = None
) -> tuple[tuple[Any, ...], bool]:
    """The data as C++ takes it, and whether it came as many series. `known` describes a fit."""
    names = known or {}
    inputs = as_batch(X, "X", names.get("input_names"))
    targets = None if y is None else as_batch(y, "y", names.get("output_names"), inputs.many)
    if targets and inputs.many and not targets.many and len(inputs.arrays) > 1:
        raise ValueError(
            f"X holds {len(inputs.arrays)} series, so y needs a series for each, with a target at "
            f"every step; got shape {targets.arrays[0].shape}. For one target a series, make it "
            "NaN at all steps but the last, or use ESNClassifier for labels"
        )
    weights = (
        None if sample_weight is None else as_batch(sample_weight, "sample_weight", (), inputs.many)
    )
    schema = {
        "input_names": list(inputs.names),
        "output_names": target_names(X if targets is None else y, targets or inputs),
        "flat_output": (targets or inputs).flat,
        "context_names": names.get("context_names", column_names(context)),
    }
    rows = context_rows(context, names.get("context_names", ()), len(inputs.arrays))
    data = (inputs.arrays, targets and targets.arrays, weights and weights.arrays, rows, schema)
    return data, inputs.many


def row_weights(sample_weight: Any, inputs: Batch) -> list[Array]:
    """A vector for each series of `inputs`, with a weight for each of its rows."""
    weights = [
        rows.ravel() for rows in as_batch(sample_weight, "sample_weight", (), inputs.many).arrays
    ]
    given, expected = ([len(rows) for rows in part] for part in (weights, inputs.arrays))
    if given != expected:
        raise ValueError(f"X's series have {expected} rows, but sample_weight's have {given}")
    return [as_weights(rows, len(rows)) for rows in weights]


def context_rows(context: Any, names: Sequence[str], series: int) -> Array | None:
    """The context as a table. A vector is a row for one series, and a column for many."""
    if context is None:
        return None
    rows = as_columns(context, "context", names)
    return as_rows(rows[:, None] if rows.ndim == 1 and series > 1 else rows, "context")


def start_of(
    form: Record, batch: Batch, initial_state: Any, context: Any, initial_outputs: Any = None
) -> tuple[Any, ...]:
    if initial_state is not None and np.ndim(initial_state) == 0:
        initial_state = np.full(form["state_size"], initial_state)
    rows = context_rows(context, form["context_names"], len(batch.arrays))
    if initial_outputs is not None:
        names = form["output_names"]
        initial_outputs = as_batch(initial_outputs, "initial_outputs", names, batch.many).arrays
    return as_rows(initial_state, "initial_state"), rows, initial_outputs


def known_inputs(exogenous: Any, form: Record) -> Batch:
    """Reads `exogenous`: the inputs that no output is named after or, without names, the last."""
    inputs, outputs = form["input_names"], form["output_names"]
    given = as_batch(exogenous, "exogenous")
    if len(given.names) == len(inputs):  # with feedback, all may be known
        expected = inputs
    elif outputs and set(outputs) <= set(inputs):
        expected = [name for name in inputs if name not in outputs]
    elif inputs and outputs and not given.names and len(inputs) > given.width:
        raise ValueError(
            f"the outputs {outputs} are not among the inputs {inputs}: name y after the columns "
            "that it feeds, or pass exogenous as a data frame"
        )
    else:
        expected = inputs[form["outputs"] :]
    return as_batch(exogenous, "exogenous", expected)


def closed_loop_of(
    form: Record, prime: Any, exogenous: Any, initial_state: Any, context: Any
) -> tuple[tuple[Any, ...], Batch]:
    """How a closed loop starts, as C++ takes it, and the batch whose form its results have."""
    primes = None if prime is None else as_batch(prime, "prime", form["input_names"])
    known = None if exogenous is None else known_inputs(exogenous, form)
    batch = primes or known or Batch([], many=False)
    start = start_of(form, batch, initial_state, context)
    return (primes and primes.arrays, known and known.arrays, start), batch


def spectrum_options(n_exponents: int, n_steps: int, dt: float) -> Record:
    return {"n_exponents": to_record(n_exponents), "n_steps": to_record(n_steps), "dt": float(dt)}
