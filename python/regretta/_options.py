"""From Python's values to the words of the command's options."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Any, TypeAlias

from . import _native

Time: TypeAlias = float | str | timedelta
Changes: TypeAlias = dict[str, str | int | None]


def changes(keywords: Mapping[str, Any]) -> Changes:
    """What a function's keywords change in the default options, or in those of a saved solve."""
    threads, limit = keywords.get("threads"), keywords.get("memory_limit")
    return {
        **{
            name: _word(keywords.get(name)) for name in ("rule", "updates", "strategy", "precision", "device")
        },
        "threads": None if threads is None else whole(threads, "threads", least=1),
        "memory_limit": f"{limit:.0f}" if isinstance(limit, float) else _word(limit),
    }


def stop(
    target: float | str | None, iterations: float | None, time_limit: Time | None
) -> _native.Stop | None:
    """None if no condition is given."""
    if target is None and iterations is None and time_limit is None:
        return None
    count = None if iterations is None else whole(iterations, "iterations")
    return _native.Stop(_word(target), count, None if time_limit is None else time(time_limit))


def time(value: Time) -> str:
    return str(value.total_seconds() if isinstance(value, timedelta) else value)


def whole(value: float, what: str, least: int = 0) -> int:
    """Takes 1e6 too."""
    if isinstance(value, bool) or not (isinstance(value, float) or hasattr(value, "__index__")):
        raise TypeError(f"{what} must be a whole number, not {value!r}")
    if not (least <= value < 2**63 and value == int(value)):
        raise ValueError(f"{what} must be a whole number from {least} up, not {value!r}")
    return int(value)


def _word(value: object) -> str | None:
    return None if value is None else str(value)
