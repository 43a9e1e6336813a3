"""Solving many games at once."""

from __future__ import annotations

import os
import time
from collections.abc import Iterable

from . import _native, _options, _solution
from ._options import Time
from ._solution import Solution
from ._source import GameLike, Source, open_source
from ._warnings import warn

_NOT_BEGUN = "interrupted before this game was begun"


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
        KeyboardInterrupt: On Ctrl-C. Its attribute `results` is the list that would have been returned. There, a
            game that was under way has `stopped_by == "interrupt"`, and one that was not begun a `RuntimeError`.
    """
    job = _options.job(locals())
    if isinstance(games, str | os.PathLike):
        raise TypeError("solve_many takes a list of games; `solve` takes one")
    batch = _Batch(list(games))
    try:
        batch.solve(job)
        results = batch.results()
        _warn_once(batch.warnings())
    except BaseException as interrupt:
        # A signal's handler may raise anything, and so may a warning.
        vars(interrupt)["results"] = batch.results()
        raise
    return results


class _Batch:
    """The games of `solve_many`, which have results wherever the work is broken off."""

    def __init__(self, games: list[GameLike]) -> None:
        self._games = games
        self._opened: list[Source | Exception] = []
        self._spots: list[_native.Solution | Exception] = []
        self._trees: list[_native.Solution | Exception] = []
        self._seconds = {"compile": 0.0, "solve": 0.0}

    def solve(self, job: _native.Job) -> None:
        options = job.options(None)
        self._opened.extend(_open(game, options) for game in self._games)
        sources = [source for source in self._opened if isinstance(source, Source)]
        games = [source.game for source in sources]
        told = {message for source in sources for message in source.warnings}
        _warn_once(message for game in games for message in job.warnings(game) if message not in told)

        spots = [game for game in games if isinstance(game, _native.Spot)]
        trees = [game for game in games if isinstance(game, _native.Tree)]
        started = time.perf_counter()
        compiling = 0.0
        try:
            compiling += _native.solve_spots(spots, job, self._spots)
            compiling += _native.solve_trees(trees, job, self._trees)
        finally:
            count = max(len(games), 1)
            solving = time.perf_counter() - started - compiling
            self._seconds = {"compile": compiling / count, "solve": solving / count}

    def results(self) -> list[Solution | Exception]:
        queues = {_native.Spot: iter(self._spots), _native.Tree: iter(self._trees)}

        def result(source: Source | Exception) -> Solution | Exception:
            if isinstance(source, Exception):
                return source
            native = next(queues[type(source.game)], None) or RuntimeError(_NOT_BEGUN)
            if isinstance(native, Exception):
                return native
            return _solution.wrap(native, source.given, {"load": source.seconds, **self._seconds})

        unopened = [RuntimeError(_NOT_BEGUN) for _ in self._games[len(self._opened) :]]
        return [result(source) for source in [*self._opened, *unopened]]

    def warnings(self) -> list[str]:
        solved = [native for native in self._spots + self._trees if isinstance(native, _native.Solution)]
        return [warning for native in solved for warning in native.warnings()]


def _open(game: GameLike, options: _native.Options) -> Source | Exception:
    try:
        source, solution = open_source(game, options)
    except Exception as error:  # noqa: BLE001 - A user's rules may raise anything.
        return error
    return source if solution is None else ValueError("a batch starts afresh; resume a solution in `solve`")


def _warn_once(messages: Iterable[str]) -> None:
    for message in dict.fromkeys(messages):
        warn(message)
