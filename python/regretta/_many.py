"""Solving many games at once."""

from __future__ import annotations

import os
from collections.abc import Iterable

from . import _native, _options, _solution
from ._listener import Listener
from ._options import Time
from ._solution import Solution
from ._source import GameLike, Source, open_source
from ._warnings import warn_once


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
    gpu_memory_limit: float | str | None = None,
    recall: str | None = None,
    history_limit: float | None = None,
) -> list[Solution | Exception]:
    """Solves each game as `solve` would. Small games run side by side, and rivers share the GPU's launches.

    The keywords are those of `solve`, and hold for each game. All the solutions must fit in memory together.

    Returns:
        For each game, in order, its solution or the exception that `solve` would have raised. The seconds to
        compile and to solve are the batch's, shared evenly.

    Raises:
        ValueError: If an option is not valid.
        KeyboardInterrupt: On Ctrl-C. Its attribute `results` is the list that would have been returned. There, a
            game that was under way has `stopped_by == "interrupt"`, and one that was not begun a `RuntimeError`.
    """
    job = _options.job(locals())
    if isinstance(games, str | os.PathLike):
        raise TypeError("solve_many takes a list of games; `solve` takes one")
    given = list(games)
    sources: dict[int, Source] = {}
    ended: dict[int, tuple[_native.Solution, dict[str, float]] | Exception] = {}

    def result(index: int) -> Solution | Exception:
        end = ended.get(index, RuntimeError("interrupted before this game was begun"))
        if isinstance(end, Exception):
            return end
        native, seconds = end
        return _solution.wrap(native, sources[index].given, {**seconds, "load": sources[index].seconds})

    try:
        for index, game in enumerate(given):
            try:
                sources[index] = _open(game, job.options(None))
            except Exception as error:  # noqa: BLE001 - A user's rules may raise anything.
                ended[index] = error
        told = {message for source in sources.values() for message in source.warnings}
        opened = [(index, source.game) for index, source in sources.items()]
        _native.solve_many(opened, job, Listener(None, lambda message: warn_once(message, told)), ended)
        return [result(index) for index in range(len(given))]
    except BaseException as interrupt:
        # A signal's handler may raise anything, and so may a warning.
        vars(interrupt)["results"] = [result(index) for index in range(len(given))]
        raise


def _open(game: GameLike, options: _native.Options) -> Source:
    source, solution = open_source(game, options)
    if solution is not None:
        raise ValueError("a batch starts afresh; resume a solution in `solve`")
    return source
