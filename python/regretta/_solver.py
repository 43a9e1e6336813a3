"""Solving, at once or in steps."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from . import _listener, _native, _options, _ranges, _solution, _spot
from ._arrays import Array, real
from ._files import Path
from ._listener import Listener
from ._options import Time
from ._policies import tree_policy
from ._ranges import Ranges
from ._records import Progress, Record, record
from ._solution import Solution
from ._source import GameLike, Source, open_source
from ._warnings import warn, warn_once


def solve(
    game: GameLike,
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
    callback: Callable[[Progress], object] | None = None,
    out: Path | None = None,
    checkpoint_every: Time | None = None,
    overwrite: bool = False,
) -> Solution:
    """Solves a game. The keywords are the options of `regretta solve`; `Solver` and `Solver.run` explain them.

    With none of `target`, `iterations` and `time_limit`, it stops at 0.01% or after 100,000 iterations.

    Args:
        game: One of these:

            - A built-in game's name, such as `"liars_dice(dice_sides=4)"`.
            - The path of a spot (`.toml`) or a Gambit file (`.efg`, `.nfg`).
            - A `Spot`, a `Game` or a `pyspiel.Game`.
            - A matrix: the row player's payoffs in a zero-sum game. It may be sparse, or a `DataFrame`.
            - A tuple with each player's array of payoffs, such as `(A, B)`. Axis i is player i's action.
            - A `Solution` or the path of one (`.rgt`), to resume. The file changes only if `out` names it.

    Raises:
        ValueError: If the game or an option is not valid, or `out` is not to be replaced or is in use.
        MemoryError: If the game is past a limit.
        OSError: If a file is missing or cannot be written.
        RuntimeError: If a GPU that was asked for is missing or fails.
    """
    # A slip in the keywords should not cost the time that a large game takes to load.
    job = _options.job(locals())
    job.check_saving()
    on_progress = _listener.callback(callback, Progress)
    source, solution = open_source(game, job.options(None))
    options = job.options(solution)
    # These are the library's steps of a job, one by one, so that Ctrl-C need not wait for the compiling.
    prepared, solution = job.prepare(solution or source.game)
    with closing(prepared):
        solver = object.__new__(Solver)
        solver._compile(source, options, solution)
        # This also closes its file, which some file systems cannot replace while it is open.
        del solution
        return solver._run(prepared, Listener(on_progress, solver._tell), out)


class _Declared(NamedTuple):
    """The spot that a solver was made for, with its `hands` and `symmetry`."""

    spot: _native.Spot
    hands: Sequence[_native.Range | None]
    symmetry: bool


class Solver:
    """A compiled game and what has been learned about it. Each run or step continues the one before.

    After Ctrl-C or an exception in a callback it keeps the iterations that it has done. While it runs, any use
    from another thread or from its callback raises `RuntimeError`.

    Args:
        game: As for `solve`. A solution brings its options as the defaults.
        rule: The update rule, such as `"cfr+"` or `"dcfr(gamma=3)"`. The default is `"auto"`.
        updates: `"alternating"`, the default, or `"simultaneous"`.
        strategy: Which is evaluated and reported: `"average"`, the default, or `"current"`.
        precision: `"f64"`, `"f32"`, or for a spot `"16"`. The default is `"f64"`; a spot takes as few bits
            as serve, and widens if rounding would stall it.
        device: `"auto"`, the default, `"cpu"`, `"cuda"`, `"cuda:N"` or `"reference"`.
        threads: The most CPU threads. The default is the cores that the process may use.
        memory_limit: Bytes, or a size such as `"8GB"`. The default is what the process may use.
        gpu_memory_limit: The most to put on the GPU, likewise. The CPU takes the rest of a flop or a turn. The
            default is the card's memory less 1.5 GB.
        recall: Where a player forgets: `"refine"` lets them remember, and `"keyed"` does not. By default a Gambit
            file is refused, and any other game is refined.
        history_limit: The most histories of a tree. For a `pyspiel.Game` the default is 50 million.
        hands: For a spot: a range for `"oop"`, `"ip"` or both, with the hands that later ranges may add.
        symmetry: For a spot: False if later ranges may tell apart suits that the present ones treat alike.
    """

    _declared: _Declared | None
    _goal: _native.Stop | None
    _options: _native.Options
    _seconds: dict[str, float]

    def __init__(
        self,
        game: GameLike,
        *,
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
        hands: Ranges | None = None,
        symmetry: bool = True,
    ) -> None:
        job = _options.job(locals())
        source, solution = open_source(game, job.options(None))
        self._compile(source, job.options(solution), solution, hands, symmetry)

    @property
    def game(self) -> object:
        """The game as it was given. After new `ranges` it is the new `Spot`."""
        return self._source.given

    @property
    def iterations(self) -> int:
        """How many have been run in all."""
        return self._solver.iterations()

    @property
    def payoffs(self) -> Array:
        """Not of a spot: a copy of the payoffs, with a row for each terminal in depth-first order."""
        tree = self._source.game
        if isinstance(tree, _native.Tree):
            return np.frombuffer(tree.payoffs(), dtype=np.float64).reshape(-1, tree.players)
        raise AttributeError("a hold'em spot has no table of payoffs")

    def run(
        self,
        *,
        target: float | str | None = None,
        iterations: float | None = None,
        time_limit: Time | None = None,
        callback: Callable[[Progress], object] | None = None,
        out: Path | None = None,
        checkpoint_every: Time | None = None,
        overwrite: bool = False,
    ) -> Solution:
        """Iterates until the first of the conditions holds.

        With no condition it stops at 0.01% or after 100,000 iterations. A target alone has no cap. With
        neither `target` nor `iterations`, a saved solve that was cut short runs to the goal that it had.

        Args:
            target: An exploitability: in payoff units, or as `"0.1%"` of a spot's pot or of another game's
                highest payoff less its lowest.
            iterations: The total, with those already run.
            time_limit: For this run: seconds, a `timedelta`, or text such as `"5m"`.
            callback: Gets a `Progress` about twenty times a second. If it returns True, the run ends with
                `stopped_by == "interrupt"`.
            out: A `.rgt` file to save to at the end, and before Ctrl-C or a callback's exception is raised.
                If it holds a solve of the same game and method that is further along, the solver resumes
                that; should that fail, the solver is back at iteration 0. Any other solution is refused, unless
                it is an earlier stage of this one.
            checkpoint_every: How often to save to `out` on the way.
            overwrite: Replace `out` whatever it holds, and do not resume it.
        """
        job = _options.job(locals(), self._options)
        listener = Listener(_listener.callback(callback, Progress), self._tell)
        prepared, further = self._solver.prepare(job, self._goal)
        with closing(prepared):
            if further is not None:
                self._catch_up(further)
            # This also closes its file, as in `solve`.
            del further
            return self._run(prepared, listener, out)

    def step(self, iterations: float = 1) -> None:
        """Runs this many more iterations, without evaluating the strategy.

        With `device="auto"` steps stay where the solve is; only `run` moves it.
        """
        count = _options.whole(iterations, "iterations")
        for message in self._step_warnings:
            self._tell(message)
        started = time.perf_counter()
        try:
            self._solver.step(count)
        finally:
            self._seconds["solve"] += time.perf_counter() - started

    def solution(self) -> Solution:
        """Evaluates the strategy so far.

        A solution shares the solver's memory, and gets a copy of its own if it is still alive when the solver
        iterates again. To spare that copy of a large spot, drop the solution first.
        """
        native = self._solver.solution()
        for message in native.warnings():
            self._tell(message)
        return _solution.wrap(native, self.game, dict(self._seconds))

    def record(self, iterations: Iterable[float]) -> tuple[Record, ...]:
        """Steps to each of these totals of iterations in turn, and evaluates the strategy there.

        The times count from this call, and leave the evaluations out.
        """
        seconds = 0.0
        records = []
        for total in _options.ascending(iterations, self.iterations):
            before = self._seconds["solve"]
            self.step(total - self.iterations)
            seconds += self._seconds["solve"] - before
            records.append(record(Record, {**self._solver.evaluate(), "seconds": seconds}))
        return tuple(records)

    def start_from(self, policy: Any) -> None:
        """Not of a spot: goes back to iteration 0, which then plays a policy, as `evaluate` takes it.

        Regret matching has no regrets yet, and so moves on at once. Mirror descent goes on from there step by step.
        """
        self._solver.start_from(tree_policy(self._source, policy, self._options))
        self._seconds["solve"] = 0.0
        self._goal = None

    def reset(self) -> None:
        """Goes back to iteration 0, without compiling again."""
        self._solver.reset()
        self._seconds["solve"] = 0.0
        self._goal = None

    def retarget(
        self, game: GameLike | None = None, *, ranges: Ranges | None = None, payoffs: ArrayLike | None = None
    ) -> str | None:
        """Starts again from iteration 0 on another game, and keeps what was compiled if it can.

        Args:
            game: A whole game, such as a new matrix or `Spot`.
            ranges: Or, for a spot: a new range for `"oop"`, for `"ip"` or for both.
            payoffs: Or, for any other game: new payoffs, in the shape of `Solver.payoffs`.

        Returns:
            None, or why it had to compile again. The reason is a `RegrettaWarning` too.
        """
        if sum(new is not None for new in (game, ranges, payoffs)) != 1:
            raise TypeError("retarget takes one of `game`, `ranges` and `payoffs`")
        started = time.perf_counter()
        if game is not None:
            source = open_source(game, self._options)[0]
        elif ranges is not None:
            source = _with_ranges(self._source, ranges)
        else:
            source = _with_payoffs(self._source, payoffs, self._options)
        loaded = time.perf_counter()
        reason = self._solver.retarget(source.game)
        self._begin(replace(source, seconds=loaded - started), time.perf_counter() - loaded)
        if reason is not None:
            warn(f"the solver compiled the game again: {reason}")
        return reason

    def warm_start(self, solution: Solution) -> None:
        """Of a spot: starts again from a solution of a similar spot, which counts as 4 iterations.

        That spot may have other ranges, locks and amounts. After a small change a run then meets its target
        sooner, and after a large one about as soon. Its strategy is not that of a cold start, and repeats for
        the same solution.

        Raises:
            ValueError: If the solution holds a strategy only, or has another rule, another board or a betting
                tree of another shape.
        """
        if not isinstance(solution, Solution):
            raise TypeError(f"a warm start takes a regretta.Solution, not {type(solution).__name__}")
        started = time.perf_counter()
        self._solver.warm_start(solution._solution)
        self._seconds["solve"] = time.perf_counter() - started
        self._goal = None

    def _compile(
        self,
        source: Source,
        options: _native.Options,
        solution: _native.Solution | None,
        hands: Ranges | None = None,
        symmetry: bool = True,
    ) -> None:
        started = time.perf_counter()
        self._options = options
        self._declared = None
        if solution is None and isinstance(source.game, _native.Spot):
            self._declared = _Declared(
                source.game, _ranges.pair({} if hands is None else hands, "hands"), symmetry
            )
        elif hands is not None or not symmetry:
            raise ValueError("`hands` and `symmetry` are for a new solve of a hold'em spot")
        if solution is None:
            self._solver = self._new_solver(source)
        else:
            self._solver = _native.Solver.resume(solution, options, None)
        self._told: set[str] = set()
        self._begin(source, time.perf_counter() - started)
        self._goal = solution and solution.remaining()

    def _new_solver(self, source: Source) -> _native.Solver:
        if isinstance(source.game, _native.Tree):
            return _native.Solver.of_tree(source.game, self._options)
        return _native.Solver.of_spot(source.game, self._options, self._declared)

    @cached_property
    def _solver(self) -> _native.Solver:
        """This is called only after `_catch_up` has freed the solver and has failed to resume another."""
        return self._new_solver(self._source)

    def _catch_up(self, further: _native.Solution) -> None:
        started = time.perf_counter()
        # There may be no memory for two engines.
        del self._solver
        self._solver = _native.Solver.resume(further, self._options, self._declared)
        self._seconds["compile"] += time.perf_counter() - started

    def _run(self, prepared: _native.Prepared, listener: Listener, out: Path | None) -> Solution:
        started = time.perf_counter()
        saving = None
        try:
            native, saving = self._solver.run(prepared, listener)
        finally:
            self._seconds["solve"] += time.perf_counter() - started - (saving or 0.0)
        solution = _solution.wrap(native, self.game, dict(self._seconds))
        if saving is not None:
            solution.out = out
            solution.seconds["save"] = saving
        return solution

    def _begin(self, source: Source, compile_seconds: float) -> None:
        self._source = source
        self._goal = None
        self._seconds = {"load": source.seconds, "compile": compile_seconds, "solve": 0.0}
        self._step_warnings = self._solver.step_warnings()
        self._told.update(source.warnings)

    def _tell(self, message: str) -> None:
        warn_once(message, self._told)


def _with_ranges(old: Source, ranges: Ranges) -> Source:
    if not isinstance(old.game, _native.Spot):
        raise TypeError("only a hold'em spot has ranges; give this game new `payoffs`")
    spot = _spot.wrap(old.game).with_ranges(ranges)
    return replace(old, given=spot, game=spot._spot)


def _with_payoffs(old: Source, payoffs: object, options: _native.Options) -> Source:
    if not isinstance(old.game, _native.Tree):
        raise TypeError("a hold'em spot has no table of payoffs; give it new `ranges`")
    table = real(payoffs, "payoffs")
    shape = (old.game.terminals, old.game.players)
    if table.shape != shape:
        raise ValueError(
            f"payoffs need a row for each terminal and a column for each player: the shape {shape}, not "
            f"{table.shape}; a new matrix is a whole game, as in retarget(matrix)"
        )
    return replace(old, game=old.game.with_payoffs(table.tobytes(), options))
