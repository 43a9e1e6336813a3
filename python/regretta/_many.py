"""Solving many games at once."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable

from . import _native, _options, _solution
from ._options import Changes, Time
from ._solution import Solution
from ._source import GameLike, Source, open_source
from ._warnings import warn


def solve_many(
    games: Iterable[GameLike],
    *,
    target: float | str | None = None,
    iterations: float | None = None,
    time_limit: Time | None = None,
    rule: str | None = None,
    updates: str | None = None,
    strategy: str | None = None,
    precision: str | int | None = None,
    device: str | None = None,
    threads: int | None = None,
    memory_limit: float | str | None = None,
) -> list[Solution | Exception]:
    """Solves each game as `solve` would. Small games run side by side, and rivers share the GPU's launches.

    The keywords are those of `solve`, and hold for each game. All the solutions must fit in memory together.

    Returns:
        For each game, in order, its solution or the exception that `solve` would have raised. The seconds to
        compile and to solve are the batch's, shared evenly.

    Raises:
        ValueError: If an option is not valid.
    """
    changes = _options.changes(locals())
    if isinstance(games, str | os.PathLike):
        raise TypeError("solve_many takes a list of games; `solve` takes one")
    stop = _options.stop(target, iterations, time_limit) or _native.Stop(None, None, None)
    options = _native.Options().changed(changes)
    opened = [_open(game, changes) for game in games]
    sources = [source for source in opened if isinstance(source, Source)]
    _warn_once(doubt for source in sources for doubt in _native.doubts(source.game, options, stop))

    started = time.perf_counter()
    spots, spot_seconds = _native.solve_spots(
        [source.game for source in sources if isinstance(source.game, _native.Spot)], options, stop
    )
    trees, tree_seconds = _native.solve_trees(
        [source.game for source in sources if isinstance(source.game, _native.Tree)], options, stop
    )
    compiling, count = spot_seconds + tree_seconds, max(len(sources), 1)
    shares = {"compile": compiling / count, "solve": (time.perf_counter() - started - compiling) / count}
    queues, warnings = {_native.Spot: iter(spots), _native.Tree: iter(trees)}, []

    def result(source: Source) -> Solution | Exception:
        native = next(queues[type(source.game)])
        if isinstance(native, Exception):
            return native
        warnings.extend(native.warnings())
        return _solution.wrap(native, source.given, {"load": source.seconds, **shares})

    results = [result(source) if isinstance(source, Source) else source for source in opened]
    _warn_once(warnings)
    return results


def _open(game: GameLike, changes: Changes) -> Source | Exception:
    try:
        source, solution = open_source(game, _native.Options(), changes)
    except Exception as error:  # noqa: BLE001 - A user's rules may raise anything.
        return error
    return (
        source if solution is None else ValueError("a batch starts afresh; go on with a solution in `solve`")
    )


def _warn_once(messages: Iterable[str]) -> None:
    for message in dict.fromkeys(messages):
        warn(message)
