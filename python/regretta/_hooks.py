"""What goes on beside a run: the user's callback, and saving."""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import numpy as np

from . import _native, _options
from ._files import Path
from ._options import Time
from ._records import Progress
from ._warnings import warn


class Hooks:
    """The keywords of `Solver.run`, checked and as the native run asks for them."""

    def __init__(
        self,
        callback: Callable[[Progress], object] | None,
        out: Path | None,
        every: Time | None,
        overwrite: bool,
    ) -> None:
        if callback is not None and not callable(callback):
            raise TypeError(f"callback must be a function, not {callback!r}")
        if every is not None and out is None:
            raise ValueError("`checkpoint_every` needs `out`, the file to save to")
        if overwrite and out is None:
            raise ValueError("`overwrite` needs `out`, the file to save to")
        self.overwrite = overwrite
        self.callback = None if callback is None else _listener(callback)
        if out is not None:
            # It raises TypeError for anything but a path.
            os.fspath(out)
        self.out = out
        self.checkpoint_seconds = math.inf if every is None else _native.seconds(_options.time(every))
        self.warn: Callable[[str], None] = warn

    @contextmanager
    def claim(self, game: _native.Tree | _native.Spot) -> Iterator[_native.Output | None]:
        """Keeps other solves off `out`, if there is one."""
        if self.out is None:
            yield None
        else:
            with closing(_native.Output(self.out, game, self.overwrite)) as output:
                yield output


def _listener(callback: Callable[[Progress], object]) -> Callable[[int, float, float | None, str], bool]:
    def listen(iterations: int, seconds: float, exploitability: float | None, device: str) -> bool:
        progress = Progress(
            iterations=iterations, seconds=seconds, exploitability=exploitability, device=device
        )
        answer = callback(progress)
        # Not just any true value: a callback may end in a call such as `file.write`.
        return answer is True or answer is np.True_

    return listen
