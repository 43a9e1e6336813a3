"""What the command prints as a warning."""

import inspect
import warnings


class RegrettaWarning(UserWarning):
    """The work continues, but its result may not be what was meant."""


def warn(message: str) -> None:
    """Warns at the caller of the package."""
    level = 1
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level += 1
        frame = frame.f_back
    warnings.warn(message, RegrettaWarning, stacklevel=level)
