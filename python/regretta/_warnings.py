"""What the command prints as a warning."""

import inspect
import warnings


class RegrettaWarning(UserWarning):
    """The work goes on, but its result may not be what was meant."""


def warn(message: str) -> None:
    """Warns at the caller of the package."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, RegrettaWarning, stacklevel=level)
