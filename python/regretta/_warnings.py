"""What the command prints as a warning."""

import inspect
import warnings

from . import _native

_NO_GUARANTEE = (
    "CFR has no guarantee of an equilibrium unless there are two players whose payoffs add up to a constant; "
    "NashConv says how far from one the result is"
)
# A target under this share of the payoffs is likely to be lost in the rounding of a precision.
_RESOLUTIONS = {"f32": 1e-7, "16": 3e-4}


class RegrettaWarning(UserWarning):
    """The work goes on, but its result may not be what was meant."""


def warn(message: str) -> None:
    """Warns at the caller of the package."""
    level, frame = 1, inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    warnings.warn(message, RegrettaWarning, stacklevel=level)


def doubts(game: _native.Tree | _native.Spot, options: _native.Options) -> list[str]:
    """Why iterating may not lead to an equilibrium."""
    if not game.guarantees_equilibrium:
        return [_NO_GUARANTEE]
    return (
        ["only the average strategy has a guarantee of an equilibrium"]
        if options.strategy == "current"
        else []
    )


def target_doubts(game: _native.Tree | _native.Spot, stop: _native.Stop, precision: str) -> list[str]:
    """Why iterating may not reach the target."""
    share = stop.target_share(game) if precision in _RESOLUTIONS else None
    if share is not None and share < _RESOLUTIONS[precision]:
        return [f'the target is finer than precision {precision} resolves; use precision="f64"']
    return []
