"""The compiled module for the best instruction set that this CPU runs, under one name."""

import importlib
import importlib.util
import os
from typing import Any, NamedTuple

from . import _probe

_LEVELS = {"v4": 4, "v3": 3, "baseline": 1}
_HOW_TO_BUILD_ALL = (
    "set ECHOGATE_LEVELS=all and install echogate again, with pip's --force-reinstall "
    "--no-cache-dir"
)


class CSR(NamedTuple):
    """A sparse matrix on its way to or from C++, which needs no SciPy."""

    data: Any
    indices: Any
    indptr: Any
    shape: tuple[int, int]


CSR.__module__ = "echogate.initializers"  # where pickles find it


def unpickle(class_name: str, record: dict[str, Any]) -> Any:
    """Rebuild a compiled model with this process's level. Pickles of release 0.1 name this."""
    return getattr(_module, class_name).from_record(record)


def _choose_level() -> str:
    usable = [
        name
        for name, needs in _LEVELS.items()
        if needs <= _probe.level and importlib.util.find_spec(f"{__name__}._echogate_{name}")
    ]
    if not usable:
        raise ImportError(f"echogate was built for a newer CPU than this one: {_HOW_TO_BUILD_ALL}")
    wanted = os.environ.get("ECHOGATE_LEVEL") or usable[0]
    if wanted not in usable:
        raise ImportError(
            f"ECHOGATE_LEVEL is {wanted!r}, but of the levels that this CPU runs, only {usable} "
            f"are built. To build the others, {_HOW_TO_BUILD_ALL}"
        )
    return wanted


level = _choose_level()
_module = importlib.import_module(f"{__name__}._echogate_{level}")
globals().update({name: item for name, item in vars(_module).items() if not name.startswith("_")})
