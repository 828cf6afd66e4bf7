"""scikit-learn's conventions for estimators, kept without importing it until it asks."""

from __future__ import annotations

import copy
import inspect
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array
from ._extras import import_extra
from ._parameters import Parameters
from ._series import holds_series
from .errors import NotFittedError

if TYPE_CHECKING:
    from typing_extensions import Self

#: The methods to which scikit-learn routes metadata, such as `sample_weight`.
_ROUTED = ("fit", "partial_fit", "predict", "predict_proba", "transform", "score")


def _metadata_names(estimator_type: type, method: str) -> list[str]:
    """The named arguments of a method, apart from its data and its target."""
    if not inspect.isfunction(function := getattr(estimator_type, method, None)):
        return []
    others = list(inspect.signature(function).parameters.values())[2:]
    return [p.name for p in others if p.name != "y" and not str(p).startswith("*")]


def _request_setter(method: str) -> Callable[..., Estimator]:
    def set_request(self: Estimator, **aliases: bool | str | None) -> Estimator:
        """Say which metadata scikit-learn's pipelines and searches should pass to this method.

        Parameters
        ----------
        **aliases
            For each argument of the method: True to receive it, False not to, another name under
            which the caller gives it, or None to make passing it an error.

        Returns
        -------
        self
            This estimator.

        Examples
        --------
        >>> import sklearn
        >>> with sklearn.config_context(enable_metadata_routing=True):
        ...     model = eg.ESNClassifier().set_fit_request(sample_weight=True)
        >>> model.get_metadata_routing().fit.requests
        {'sample_weight': True}
        """
        if not import_extra("sklearn", "sklearn").get_config()["enable_metadata_routing"]:
            raise RuntimeError("call sklearn.set_config(enable_metadata_routing=True) first")
        names = _metadata_names(type(self), method)
        if unknown := sorted(aliases.keys() - names):
            raise TypeError(f"{method} takes {', '.join(names)}, but not {', '.join(unknown)}")
        changed = copy.copy(self)
        changed._requests += tuple((method, *request) for request in aliases.items())
        changed.get_metadata_routing()  # This refuses a bad alias.
        self._requests = changed._requests
        return self

    set_request.__name__ = set_request.__qualname__ = f"set_{method}_request"
    return set_request


class Estimator(Parameters):
    """Base of all that has `fit`. It gives tags, metadata routing and `set_output`.

    Each method with arguments beyond `X` and `y` gets its `set_{method}_request`.
    """

    _estimator_type: ClassVar[str] = "regressor"

    # Both are plain data, so that a pickle opens without scikit-learn. They are replaced and never
    # changed in place, since copies of a model share them.
    _requests: tuple[tuple[str, str, bool | str | None], ...] = ()
    _output: str | None = None

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for method in _ROUTED:
            if _metadata_names(cls, method) and not hasattr(cls, f"set_{method}_request"):
                setattr(cls, f"set_{method}_request", _request_setter(method))

    def get_metadata_routing(self) -> Any:
        """Tell scikit-learn which arguments each method takes, and which were requested.

        Returns
        -------
        sklearn.utils.metadata_routing.MetadataRequest
            The requests of each method.

        Examples
        --------
        >>> eg.ESNClassifier().get_metadata_routing().fit.requests
        {'sample_weight': None}
        """
        routing = import_extra("sklearn.utils.metadata_routing", "sklearn")
        request = routing.MetadataRequest(owner=type(self).__name__)
        unset = [(m, name, None) for m in _ROUTED for name in _metadata_names(type(self), m)]
        for method, name, alias in (*unset, *self._requests):
            getattr(request, method).add_request(param=name, alias=alias)
        return request

    def set_output(self, *, transform: str | None = None) -> Self:
        """Choose what `transform` returns. An estimator without that method is unaffected.

        Parameters
        ----------
        transform
            "pandas" or "polars" for a data frame, "default" for an array, or None for no change.
            Many series give a list of frames. Until this is set, scikit-learn's global
            `transform_output` decides.

        Returns
        -------
        self
            This estimator.

        Examples
        --------
        >>> esn = eg.ESN(3, tune=False).set_output(transform="pandas")
        >>> list(esn.fit_transform(np.sin(np.arange(50))).columns)
        ['esn0', 'esn1', 'esn2']
        """
        if transform not in (None, "default", "pandas", "polars"):
            raise ValueError(
                f'transform must be "default", "pandas", "polars" or None, got {transform!r}'
            )
        self._output = transform or self._output
        return self

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        """The columns of the data frame that the model was fitted on."""
        if not (self.__sklearn_is_fitted__() and (names := self._input_names())):
            raise AttributeError("this model has not been fitted on data with column names")
        return np.array(names, dtype=object)

    def _input_names(self) -> list[str]:
        return []

    def __sklearn_is_fitted__(self) -> bool:
        raise NotImplementedError

    def __sklearn_clone__(self) -> Self:
        from sklearn.base import clone

        params = self.get_params(deep=False)
        other = type(self)(**{name: clone(value, safe=False) for name, value in params.items()})
        other._requests, other._output = self._requests, self._output
        return other

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, RegressorTags, Tags, TargetTags, TransformerTags

        regressor = self._estimator_type == "regressor"
        y = inspect.signature(self.fit).parameters.get("y")  # type: ignore[attr-defined]
        return Tags(
            estimator_type=self._estimator_type,
            target_tags=TargetTags(y is not None and y.default is y.empty, multi_output=regressor),
            transformer_tags=TransformerTags() if isinstance(self, Transformer) else None,
            regressor_tags=RegressorTags() if regressor else None,
            classifier_tags=None if regressor else ClassifierTags(),
        )


class Transformer(Estimator):
    """Base of estimators with `transform`, which passes its result through `_as_output`."""

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        """Name the columns of `transform`'s result: the class in lower case, and a number.

        Parameters
        ----------
        input_features
            Ignored, since every column depends on all inputs. Pipelines pass it.

        Returns
        -------
        ndarray of str
            A name for each column.

        Examples
        --------
        >>> eg.ESN(2, tune=False).fit(np.sin(np.arange(50))).get_feature_names_out()
        array(['esn0', 'esn1'], dtype=object)
        """
        return np.array(self._output_names(self._transformed_width()), dtype=object)

    def _transformed_width(self) -> int:
        raise NotImplementedError

    def _output_names(self, width: int) -> list[str]:
        return [f"{type(self).__name__.lower()}{column}" for column in range(width)]

    def _as_output(self, result: Any, X: Any) -> Any:
        """`result`, which `transform` made from `X`, in the form that `set_output` chose."""
        sklearn = sys.modules.get("sklearn")
        library = self._output or (sklearn.get_config()["transform_output"] if sklearn else None)
        if library in (None, "default"):
            return result
        if isinstance(result, np.ndarray) and result.ndim == 2:
            return self._frame(str(library), result, X)
        sources = X if holds_series(X) else [None] * len(result)
        return [self._frame(str(library), *pair) for pair in zip(result, sources, strict=True)]

    def _frame(self, library: str, rows: Array, source: Any) -> Any:
        frame_type = import_extra(library, library).DataFrame
        names = self._output_names(rows.shape[1])
        if library == "polars":
            return frame_type(rows, schema=names, orient="row")
        return frame_type(rows, source.index if hasattr(source, "iloc") else None, names)


def not_fitted(kind: str) -> NotFittedError:
    """An error that is scikit-learn's too, wherever a caller could be catching that one."""
    message = f"this {kind} is not fitted yet: call fit first"
    exceptions = sys.modules.get("sklearn.exceptions")
    if exceptions is None:
        return NotFittedError(message)
    members = {
        "__module__": NotFittedError.__module__,
        "__reduce__": lambda _: (not_fitted, (kind,)),
    }
    both = type("NotFittedError", (NotFittedError, exceptions.NotFittedError), members)
    error: NotFittedError = both(message)
    return error
