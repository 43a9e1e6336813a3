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


def warn_once(message: str, told: set[str]) -> None:
    """Warns unless `told` has the message, and adds it."""
    if message not in told:
        warn(message)
        told.add(message)
