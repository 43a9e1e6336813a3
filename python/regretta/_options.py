"""From Python's values to a job of the library."""

import os
from collections.abc import Iterable, Mapping
from datetime import timedelta
from typing import Any, TypeAlias

from . import _native

Time: TypeAlias = float | str | timedelta

_WORDS = ("target", "rule", "updates", "strategy", "precision", "recall", "device")


def job(keywords: Mapping[str, Any], options: _native.Options | None = None) -> _native.Job:
    """Makes a job of those keywords of `solve` that a function has. A solver that exists gives its `options`."""
    given = keywords.get
    words = {
        **{name: _word(given(name)) for name in _WORDS},
        "iterations": optional_whole(given("iterations"), "iterations"),
        "history_limit": optional_whole(given("history_limit"), "history_limit"),
        "threads": optional_whole(given("threads"), "threads", least=1),
        "time_limit": _time(given("time_limit")),
        "checkpoint_every": _time(given("checkpoint_every")),
        "memory_limit": _size(given("memory_limit")),
        "gpu_memory_limit": _size(given("gpu_memory_limit")),
        "out": None if given("out") is None else os.fspath(keywords["out"]),
        "overwrite": bool(given("overwrite")),
    }
    return _native.Job(words, options)


def optional_whole(value: float | None, what: str, least: int = 0) -> int | None:
    return None if value is None else whole(value, what, least)


def whole(value: float, what: str, least: int = 0) -> int:
    """Checks a count, which may also be written as 1e6."""
    if isinstance(value, bool) or not (isinstance(value, float) or hasattr(value, "__index__")):
        raise TypeError(f"{what} must be a whole number, not {value!r}")
    if not (least <= value < 2**63 and value == int(value)):
        raise ValueError(f"{what} must be a whole number from {least} up, not {value!r}")
    return int(value)


def ascending(iterations: Iterable[float], done: int) -> list[int]:
    """Checks the totals of iterations at which a solve is to be recorded."""
    totals = [whole(total, "an iteration to record", least=done) for total in iterations]
    if totals != sorted(set(totals)):
        raise ValueError("the iterations to record must ascend")
    return totals


def _word(value: object) -> str | None:
    return None if value is None else str(value)


def _size(value: float | str | None) -> str | None:
    return f"{value:.0f}" if isinstance(value, float) else _word(value)


def _time(value: Time | None) -> str | None:
    return _word(value.total_seconds() if isinstance(value, timedelta) else value)
