"""Stages of `states_type`. A list of them is a chain from the state to what the readout sees."""

from dataclasses import dataclass

from ._parameters import Parameters


class FeatureStage(Parameters):
    """Base of the stages. Each works on all the features that those before it have made."""


@dataclass(repr=False)
class StandardStates(FeatureStage):
    """Leaves the features as they are, so that the readout sees the states alone.

    Examples
    --------
    >>> esn = eg.ESN(10, states_type=eg.StandardStates(), tune=False).fit(np.arange(20.0))
    >>> np.array_equal(esn.transform([1, 2], features=True), esn.transform([1, 2]))
    True
    """


@dataclass(repr=False)
class ExtendedStates(FeatureStage):
    """Appends the standardised input, `(X - input_offset_) / input_scale_`.

    That is the raw input only with `standardize=False`. In a hybrid, the physical model's
    standardised prediction follows it. Fed-back outputs are not appended.

    Examples
    --------
    >>> esn = eg.ESN(10, states_type=eg.ExtendedStates(), tune=False).fit(np.arange(20.0))
    >>> last = esn.transform([7.0], features=True)[:, -1]
    >>> np.allclose(last, (7.0 - esn.input_offset_) / esn.input_scale_)
    True
    """


@dataclass(repr=False)
class SquaredStates(FeatureStage):
    """Appends the square of each feature, in the same order.

    Examples
    --------
    >>> stages = [eg.ExtendedStates(), eg.SquaredStates()]
    >>> esn = eg.ESN(0, states_type=stages, standardize=False).fit(np.eye(20, 2))
    >>> esn.transform([[2, 3]], features=True)
    array([[2., 3., 4., 9.]])
    """


@dataclass(repr=False)
class NLAT1(FeatureStage):
    """Replaces `x[i]` by `x[i]**2` for i = 0, 2, 4...

    Examples
    --------
    >>> stages = [eg.ExtendedStates(), eg.NLAT1()]
    >>> esn = eg.ESN(0, states_type=stages, standardize=False).fit(np.eye(20, 4))
    >>> esn.transform([[2, 3, 5, 7]], features=True)
    array([[ 4.,  3., 25.,  7.]])
    """


@dataclass(repr=False)
class NLAT2(FeatureStage):
    """Replaces `x[i]` by `x[i - 1] * x[i - 2]` for i = 2, 4, 6...

    Examples
    --------
    >>> stages = [eg.ExtendedStates(), eg.NLAT2()]
    >>> esn = eg.ESN(0, states_type=stages, standardize=False).fit(np.eye(20, 4))
    >>> esn.transform([[2, 3, 5, 7]], features=True)
    array([[2., 3., 6., 7.]])
    """


@dataclass(repr=False)
class NLAT3(FeatureStage):
    """Replaces `x[i]` by `x[i - 1] * x[i + 1]` for i = 2, 4, 6... where both exist.

    Examples
    --------
    >>> stages = [eg.ExtendedStates(), eg.NLAT3()]
    >>> esn = eg.ESN(0, states_type=stages, standardize=False).fit(np.eye(20, 4))
    >>> esn.transform([[2, 3, 5, 7]], features=True)
    array([[ 2.,  3., 21.,  7.]])
    """


@dataclass(repr=False)
class Delays(FeatureStage):
    """Appends the features of earlier steps, the most recent first.

    They are part of the model's state, so they are zero before a series that starts from zero.

    Parameters
    ----------
    count
        How many earlier steps are appended.
    stride
        How far apart they are.

    Examples
    --------
    >>> stages = [eg.ExtendedStates(), eg.Delays(2)]
    >>> esn = eg.ESN(0, states_type=stages, standardize=False).fit(np.arange(20.0))
    >>> esn.transform([1, 2, 3], features=True, initial_state=0)
    array([[1., 0., 0.],
           [2., 1., 0.],
           [3., 2., 1.]])
    """

    count: int = 1
    stride: int = 1


@dataclass(repr=False)
class Polynomial(FeatureStage):
    """Appends products of the features: by degree, and within a degree in lexical order.

    For features a and b, `order=2` gives a, b, a², ab, b².

    Parameters
    ----------
    order
        The highest degree, at least 2.

    Examples
    --------
    >>> stages = [eg.ExtendedStates(), eg.Polynomial(2)]
    >>> esn = eg.ESN(0, states_type=stages, standardize=False).fit(np.eye(20, 2))
    >>> esn.transform([[2, 3]], features=True)
    array([[2., 3., 4., 6., 9.]])
    """

    order: int = 2
