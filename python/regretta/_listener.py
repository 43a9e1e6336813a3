"""The functions that hear a job's progress and warnings."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ._records import Progress, ReportProgress

Kind = TypeVar("Kind", Progress, ReportProgress)


class Listener(NamedTuple):
    """The native job calls `callback` with the fields of its progress, and stops if that returns True."""

    callback: Callable[[tuple[Any, ...]], bool] | None
    warn: Callable[[str], None]


def callback(
    function: Callable[[Kind], object] | None, kind: type[Kind]
) -> Callable[[tuple[Any, ...]], bool] | None:
    """Checks a user's callback, which takes a record of this kind, and adapts it for a `Listener`."""
    if function is None:
        return None
    if not callable(function):
        raise TypeError(f"callback must be a function, not {function!r}")
    names = [field.name for field in fields(kind)]

    def listen(values: tuple[Any, ...]) -> bool:
        answer = function(kind(**dict(zip(names, values, strict=True))))
        # Not just any true value: a callback may end in a call such as `file.write`.
        return answer is True or answer is np.True_

    return listen
