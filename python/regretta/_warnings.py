"""What the command prints as a warning."""

import inspect
import warnings

from . import _native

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


def doubts(
    game: _native.Tree | _native.Spot, options: _native.Options, stop: _native.Stop | None
) -> list[str]:
    """Why iterating may not bring the strategy to an equilibrium, or to the target."""
    found = []
    if not game.guarantees_equilibrium:
        found.append(
            "CFR has no guarantee of an equilibrium unless there are two players whose payoffs add up to a "
            "constant; NashConv says how far from one the result is"
        )
    elif options.strategy == "current":
        found.append("only the average strategy has a guarantee of an equilibrium")
    if stop is None:
        return found
    precision = options.precision or ("f32" if isinstance(game, _native.Spot) else "f64")
    share = stop.target_share(game)
    if precision in _RESOLUTIONS and share is not None and share < _RESOLUTIONS[precision]:
        found.append(f'the target is finer than precision {precision} resolves; use precision="f64"')
    advice = "" if stop.is_capped else "; the target may never be met, so consider iterations or time_limit"
    return [doubt + advice for doubt in found]
