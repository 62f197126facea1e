class InputError(ValueError):
    """Data that cannot be used. The message names the place, the cause and the remedy."""

    __module__ = "numerus"


class UsageError(ValueError):
    """Keywords that are out of range, or make no sense together."""

    __module__ = "numerus"


class NumerusWarning(UserWarning):
    """A note on what was assumed or left out."""

    __module__ = "numerus"
