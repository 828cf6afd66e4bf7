"""Corrects how the API reference reads our docstrings and dataclasses."""

import itertools

import griffe


class Tidy(griffe.Extension):
    def on_object(self, *, obj, **_):
        if obj.name.startswith("__"):
            obj.public = obj.name == "__call__"
        if obj.is_class:
            for parameter in obj.parameters:
                parameter.default = without_lambda(parameter.default)
        for section in obj.docstring.parsed if obj.docstring else ():
            if section.kind is griffe.DocstringSectionKind.parameters:
                section.value = list(regrouped(section.value))


def without_lambda(default):
    """A field's `default_factory=lambda: x` is read as `(lambda: x)()`. Show `x`."""
    is_factory = isinstance(getattr(default, "function", None), griffe.ExprLambda)
    return default.function.body if is_factory else default


def regrouped(parameters):
    """Parameters that share a description stay one entry. The signature has types and defaults."""
    for description, group in itertools.groupby(parameters, lambda item: item.description):
        names = ", ".join(parameter.name for parameter in group)
        yield griffe.DocstringParameter(names, description=description)
