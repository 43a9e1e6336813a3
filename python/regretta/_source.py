"""Opens whatever stands for a game."""

from __future__ import annotations

import os
import time
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike

from . import _matrix, _native, _openspiel_rules, _spot
from ._files import Path, reading
from ._game import Game, GameRules
from ._locks import Locked
from ._options import Changes
from ._solution import Solution
from ._spot import Spot

_GAMBIT_SUFFIXES = (".efg", ".nfg")


class OpenSpielGame(Protocol):
    """A `pyspiel.Game`."""

    def new_initial_state(self) -> Any: ...


GameLike: TypeAlias = Path | Spot | Game[Any, Any] | OpenSpielGame | Locked | Solution | ArrayLike


@dataclass(frozen=True)
class Source:
    """A game that is ready to compile.

    Attributes:
        given: What the user passed; for a solution, what its user did.
        seconds: The time that opening it took.
    """

    given: object
    game: _native.Tree | _native.Spot
    options: _native.Options
    seconds: float


def open_source(
    given: GameLike, base: _native.Options, changes: Changes
) -> tuple[Source, _native.Solution | None]:
    """Also returns the solution that `given` stands for, if it does. Its options then replace `base`."""
    started, options = time.perf_counter(), base.changed(changes)
    name, solution = given.game if isinstance(given, Solution) else given, _solution(given, options)
    if solution is None:
        game = _game(given, options)
    else:
        game, options = solution.game(), solution.options().changed(changes)
    return Source(name, game, options, time.perf_counter() - started), solution


def _solution(given: GameLike, options: _native.Options) -> _native.Solution | None:
    if isinstance(given, Solution):
        return given._solution
    if isinstance(given, str | os.PathLike) and _native.is_solution_file(given):
        with reading(given):
            return _native.Solution.load(given, options)
    return None


def _game(given: GameLike, options: _native.Options) -> _native.Tree | _native.Spot:
    if isinstance(given, Spot):
        return given._spot
    if isinstance(given, Locked):
        game = _game(given.game, options)
        if isinstance(game, _native.Spot):
            raise TypeError("a hold'em spot has no named infosets; lock it with `Spot.with_lock`")
        return game.with_locks(given._locks)
    if isinstance(given, str | os.PathLike):
        return _named(given, options)
    if isinstance(given, Game):
        return _native.Tree.from_rules(GameRules(given), options)
    if _openspiel_rules.is_game(given):
        return _native.Tree.from_rules(_openspiel_rules.OpenSpielRules(given), options)
    if _matrix.is_matrix(given):
        return _matrix.tree(given, options)
    if isinstance(given, type) and issubclass(given, Game):
        raise TypeError(f"{given.__name__} is a class; pass an instance, as in {given.__name__}()")
    raise TypeError(
        "a game is a built-in game's name, a path, a regretta.Spot, a regretta.Game, a pyspiel.Game, a payoff "
        f"matrix or a regretta.Solution, not {type(given).__name__}"
    )


def _named(given: Path, options: _native.Options) -> _native.Tree | _native.Spot:
    text = os.fsdecode(given)
    if _native.is_spot_file(text):
        return _spot.read(text, options)
    if isinstance(given, str) and not text.lower().endswith(_GAMBIT_SUFFIXES):
        return _native.Tree.load(text, options)
    # A path object never means a built-in game.
    with reading(text):
        return _native.Tree.load(text if isinstance(given, str) else os.path.join(os.curdir, text), options)
