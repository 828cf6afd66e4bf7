"""What an ESN's fit chose, as parameters that `set_params` takes."""

import copy
from typing import Any

from ._parameters import Parameters, Record, from_record
from .initializers import rand_sparse, scaled_rand

#: Each slot that may hold "auto", and the setting that fills it.
_SETTINGS = {
    "reservoir": "radius",
    "input_layer": "input_scaling",
    "bias": "bias_scaling",
    "reservoir_driver": "leak",
    "feedback": "feedback_scaling",
}


def chosen_parameters(model: Parameters, options: Record, settings: Record) -> Record:
    """A value for each "auto" among the `options` that `model` was fitted with."""
    chosen: Record = {}
    for slot, setting in _SETTINGS.items():
        value, given = from_record(settings[setting]), getattr(model, slot)
        layers = options[slot] if isinstance(options[slot], list) else [options[slot]]
        names = [_automatic_field(layer) for layer in layers]
        if not any(names) or options["res_size"] == 0:
            continue
        if slot == "feedback" and value == 0:
            chosen[slot] = None
        elif not isinstance(given, Parameters | list | tuple):  # it is "auto" itself
            chosen[slot] = rand_sparse(value) if slot == "reservoir" else scaled_rand(value)
        elif len(set(names)) == 1:
            chosen[f"{slot}__{names[0]}"] = value
        else:  # some layers were given
            chosen[slot] = [
                copy.copy(layer).set_params(**{name: value}) if name else layer
                for layer, name in zip(getattr(model, slot), names, strict=True)
            ]
    return chosen


def _automatic_field(record: Any) -> str | None:
    fields = record.items() if isinstance(record, dict) else ()
    return next((name for name, value in fields if value == "auto"), None)
