"""echogate's own exceptions. Each is also a standard one; bad input raises plain ValueError."""


class NotFittedError(ValueError, AttributeError):
    """A model was used before it was fitted."""


class NumericalError(FloatingPointError):
    """A computation diverged or did not converge."""


class FormatError(ValueError):
    """A model file is damaged, or of a kind or version that cannot be read."""
