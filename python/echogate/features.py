"""Stages of `states_type`. A list of them is a chain from the state to what the readout sees."""

from dataclasses import dataclass

from ._parameters import Parameters


class FeatureStage(Parameters):
    """Base of the stages. Each works on all the features that those before it have made."""


@dataclass(repr=False)
class StandardStates(FeatureStage):
    """The features as they are."""


@dataclass(repr=False)
class ExtendedStates(FeatureStage):
    """Appends the input."""


@dataclass(repr=False)
class SquaredStates(FeatureStage):
    """Appends the square of each feature."""


@dataclass(repr=False)
class NLAT1(FeatureStage):
    """Replaces `x[i]` by `x[i]**2` for i = 0, 2, 4..."""


@dataclass(repr=False)
class NLAT2(FeatureStage):
    """Replaces `x[i]` by `x[i - 1] * x[i - 2]` for i = 2, 4, 6..."""


@dataclass(repr=False)
class NLAT3(FeatureStage):
    """Replaces `x[i]` by `x[i - 1] * x[i + 1]` for i = 2, 4, 6... where both exist."""


@dataclass(repr=False)
class Delays(FeatureStage):
    """Appends the features of `stride`, 2 `stride` ... `count` `stride` steps ago."""

    count: int = 1
    stride: int = 1


@dataclass(repr=False)
class Polynomial(FeatureStage):
    """Appends every product of 2 to `order` features: by degree, then in lexical order."""

    order: int = 2
