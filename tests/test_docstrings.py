"""Every public callable has a docstring with its parameters, its result and an example that runs.

Examples may use `np` and `eg` without importing them, and may write to the working folder.
"""

import doctest
import importlib
import importlib.util
import inspect
import re
import sys

import numpy as np
import pytest

import echogate as eg

NO_RESULT = (None, "None", "NoReturn")

#: Users get these from a call, and never make them, so they need no parameters or example.
RESULTS = {"Backtest", "Forecast", "Forgetting", "Gradients", "MemoryCapacity", "Scores", "Stream"}


def public_modules():
    """The package, the modules that it exports, and those that a user imports by name."""
    exported = [name for name in eg.__all__ if inspect.ismodule(getattr(eg, name))]
    optional = ["torch"] if importlib.util.find_spec("torch") else []
    names = [*exported, "forecast", "nn", "sktime", "stream", *optional]
    return [eg, *(importlib.import_module(f"echogate.{name}") for name in names)]


def is_ours(item):
    return getattr(item, "__module__", "").startswith("echogate.")


def public_names(module):
    """Those in `__all__` or, without that, those that the module defines."""
    if hasattr(module, "__all__"):
        return module.__all__
    defined = (n for n, x in vars(module).items() if getattr(x, "__module__", 0) == module.__name__)
    return [name for name in defined if not name.startswith("_")]


def public_items():
    """Each class, function, method and property once, under the name of its definition."""
    items = [getattr(module, name) for module in public_modules() for name in public_names(module)]
    for owner in filter(inspect.isclass, list(items)):
        for base in filter(is_ours, owner.__mro__):
            items += [getattr(base, name) for name in vars(base) if not name.startswith("_")]
    found = {}
    for item in items:
        source = item.fget if isinstance(item, property) else item
        if (inspect.isclass(source) or inspect.isroutine(source)) and is_ours(source):
            found[f"{source.__module__}.{source.__qualname__}".removeprefix("echogate.")] = item
    return found


ITEMS = public_items()
EXAMPLES = [name for name, item in ITEMS.items() if ">>>" in (item.__doc__ or "")]


def section(text, title):
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^\w+\n-+$|\Z)", text, re.DOTALL | re.MULTILINE)
    return found[1] if found else ""


def what_is_missing(item):
    if not (text := inspect.getdoc(item)):
        return ["a docstring"]
    if not re.match(r"[^\n]+\.(\n\n|$)", text):
        return ["a summary of one line"]
    if isinstance(item, property) or item.__name__ in RESULTS:
        return []
    if inspect.isclass(item) and (issubclass(item, Exception) or is_a_base(item)):
        return []
    signature = inspect.signature(item)
    headings = " ".join(re.findall(r"^\S[^:\n]*", section(text, "Parameters"), re.MULTILINE))
    described = {"self", *re.findall(r"\w+", headings)}
    missing = [name for name in signature.parameters if name not in described]
    returns = not inspect.isclass(item) and signature.return_annotation not in NO_RESULT
    missing += ["Returns"] if returns and not section(text, "Returns") else []
    return missing + ([] if ">>>" in section(text, "Examples") else ["Examples"])


def is_a_base(item):
    return any(map(is_ours, item.__subclasses__())) and item.__name__ not in eg.__all__


def test_every_public_callable_is_documented():
    assert {"esn.ESN.fit", "stream.Stream.step", "_estimator.Estimator.set_output"} <= ITEMS.keys()
    missing = {name: gaps for name, item in ITEMS.items() if (gaps := what_is_missing(item))}
    assert not missing, "\n".join(f"{name}: {', '.join(gaps)}" for name, gaps in missing.items())


@pytest.mark.parametrize("name", EXAMPLES)
def test_the_example_of_a_docstring_runs(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    item = ITEMS[name]
    names = vars(sys.modules[getattr(item, "fget", item).__module__]) | {"np": np, "eg": eg}
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(item), names, name, None, 0)
    assert doctest.DocTestRunner(verbose=False).run(example).failed == 0
