"""Monte Carlo CFR, for games whose tree is too large to build."""

import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from . import _listener, _native, _openspiel_rules, _options, _walk
from ._arrays import Array, frozen
from ._files import Path, reading
from ._game import Game, GameRules
from ._listener import Listener
from ._options import Time
from ._records import Evaluation, Progress, Record, record
from ._solution import Solution, wrap
from ._source import GameLike, naming, open_source
from ._warnings import warn_once

# So many take under a minute to walk in Python.
_MOST_WALKED = 5_000_000


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class LowerBound:
    """What sampled responses gain against a strategy. The true NashConv may be far higher.

    Attributes:
        nash_conv: NashConv is at least this, with a confidence of 99%.
        gain: The mean of what the responses have gained, in sum.
        standard_error: That of the gain.
        values: Each player's mean payoff under the strategy itself.
        iterations: The fewest for which a response has learned. They are fewer than were asked for if memory ran out.
        hands: Those on which each response was measured.
    """

    nash_conv: float
    gain: float
    standard_error: float
    values: Array
    iterations: int
    hands: int


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class SampledInfoset:
    """What a sampler's player does at one infoset.

    Attributes:
        player: Who moves, from 0.
        name: The one that the rules give it. If its player forgets, each part of an infoset has the same.
        actions: The name of each action.
        frequencies: The probability of each action.
    """

    player: int
    name: str
    actions: tuple[str, ...]
    frequencies: Array


class Sampler:
    """A solve by Monte Carlo CFR. An iteration is one sampled traversal for each player, and each run continues the last.

    It repeats bit for bit, whatever the threads, and wherever it was stopped and resumed. It builds the game's tree if that
    fits, since sampling is then faster and exploitability exact. Without one, rules in Python run on one thread.

    Args:
        game: As for `solve`, but no hold'em spot. The path of a saved sampler resumes that, with its own method.
        sampling: `"external"`, the default, or `"outcome"`.
        seed: All draws follow from it. The default is 0.
        exploration: Under outcome sampling, the share of uniform play in the learner's moves. The default is 0.6.
        rule: `"cfr"`, the default, or `"lcfr"`.
        history_limit: The most histories of a tree that it builds. For rules in Python the default is 5 million.

    The other keywords are those of `Solver`.

    Attributes:
        game: The game as it was given.
    """

    game: object

    def __init__(
        self,
        game: GameLike,
        sampling: str | None = None,
        *,
        seed: int | None = None,
        exploration: float | None = None,
        rule: str | None = None,
        threads: int | None = None,
        memory_limit: float | str | None = None,
        recall: str | None = None,
        history_limit: float | None = None,
    ) -> None:
        job = _options.job(locals())
        self.game = game
        self._options = options = job.options(None)
        self._seconds = 0.0
        self._told: set[str] = set()
        scheme = (sampling, _options.optional_whole(seed, "seed"), exploration)
        if isinstance(game, str | os.PathLike):
            with naming(game) as text:
                self._sampler = _native.Sampler.open(text, scheme, job)
        elif isinstance(game, Game) or _openspiel_rules.is_game(game):
            rules = GameRules(game) if isinstance(game, Game) else _openspiel_rules.OpenSpielRules(game)
            with _walk.progress(rules.title) as show:
                self._sampler = _native.Sampler.of_rules(
                    rules, scheme, options.with_default_histories(_MOST_WALKED), show
                )
            if isinstance(rules, _openspiel_rules.OpenSpielRules):
                rules.forget_names()
        else:
            self._sampler = _native.Sampler.of_tree(open_source(game, options)[0].tree, scheme, options)

    @property
    def iterations(self) -> int:
        """How many have been run in all."""
        return self._sampler.figures()[0]

    @property
    def infosets_met(self) -> int:
        """How many its table has."""
        return self._sampler.figures()[1]

    @property
    def table_bytes(self) -> int:
        """The memory of its table."""
        return self._sampler.figures()[2]

    @property
    def has_tree(self) -> bool:
        """Whether the game's tree was built. A target, `evaluate`, `record` and `solution` need it."""
        return self._sampler.figures()[3]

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
    ) -> str:
        """Iterates as `Solver.run` does, or until its table has come to the memory limit.

        With no condition it stops after 100,000 iterations in all.

        Returns:
            What ended it: `"target"`, `"iterations"`, `"time"`, `"interrupt"` or `"memory"`.
        """
        job = _options.job(locals(), self._options)
        listener = Listener(
            _listener.callback(callback, Progress), lambda message: warn_once(message, self._told)
        )
        stopped_by, seconds = self._sampler.run(job, listener)
        self._seconds += seconds
        return stopped_by

    def evaluate(self) -> Evaluation:
        """Computes the values and the exact exploitability of the average strategy."""
        fields = self._sampler.evaluate()
        if fields is None:
            raise _no_tree()
        return record(Evaluation, fields)

    def record(self, iterations: Iterable[float]) -> tuple[Record, ...]:
        """Runs to each of these totals of iterations in turn, and evaluates the strategy there, as `Solver.record` does.

        It ends early if its table comes to the memory limit.
        """
        if not self.has_tree:
            raise _no_tree()
        before = self._seconds
        records = []
        for total in _options.ascending(iterations, self.iterations):
            if self.run(iterations=total) == "memory":
                break
            records.append(
                record(Record, {**(self._sampler.evaluate() or {}), "seconds": self._seconds - before})
            )
        return tuple(records)

    def solution(self) -> Solution:
        """Returns the average strategy as a solution, to read and export as any other."""
        native = self._sampler.solution()
        if native is None:
            raise _no_tree()
        return wrap(native, self.game, {"load": 0.0, "compile": 0.0, "solve": self._seconds})

    def lower_bound(self, iterations: float = 10_000, hands: float = 100_000) -> LowerBound:
        """Has each player learn a response to the average strategy for some `iterations`, and measures it on some `hands`.

        It needs no tree, and changes nothing. Compare bounds only at the same effort.
        """
        effort = _options.whole(iterations, "iterations"), _options.whole(hands, "hands")
        return record(LowerBound, self._sampler.lower_bound(*effort))

    def infosets(self, name: str | None = None) -> list[SampledInfoset]:
        """Returns the average strategy at each infoset with a choice that it has met, or at those that have this name.

        At any other infoset it is uniform.
        """
        return [
            SampledInfoset(player=player, name=own, actions=tuple(actions), frequencies=frozen(frequencies))
            for player, own, actions, frequencies in self._sampler.infosets(name)
        ]

    def save(self, path: Path, *, overwrite: bool = False) -> None:
        """Writes a `.rgt` file. It replaces an earlier stage of this solve, and any other file only with `overwrite`."""
        self._sampler.save(path, overwrite)

    def resume(self, path: Path) -> None:
        """Takes the state of a saved sampler of the same game and method in the place of its own."""
        with reading(path):
            self._sampler.resume(path)


def _no_tree() -> ValueError:
    return ValueError(
        "this takes the game's tree, which is past the limits; see `lower_bound` and `infosets`"
    )
