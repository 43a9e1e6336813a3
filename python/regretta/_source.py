"""Opens whatever stands for a game."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from numpy.typing import ArrayLike

from . import _matrix, _native, _openspiel_rules, _walk
from ._abstraction import Abstracted
from ._files import Path, reading
from ._game import Game, GameRules
from ._locks import Locked
from ._solution import Solution
from ._spot import Spot, warn_of
from ._warnings import warn

# So many take some minutes to walk.
_MOST_OPENSPIEL_HISTORIES = 50_000_000


class OpenSpielGame(Protocol):
    """A `pyspiel.Game`."""

    def new_initial_state(self) -> Any: ...


GameLike: TypeAlias = (
    Path | Spot | Game[Any, Any] | OpenSpielGame | Locked | Abstracted | Solution | ArrayLike
)


@dataclass(frozen=True)
class Source:
    """A game that is ready to compile.

    Attributes:
        given: What the user passed; for a solution, what its user did.
        seconds: The time that opening it took.
    """

    given: object
    game: _native.Tree | _native.Spot
    seconds: float

    @property
    def tree(self) -> _native.Tree:
        """For what takes no hold'em spot."""
        if isinstance(self.game, _native.Spot):
            raise TypeError("this takes a game with named infosets, and no hold'em spot")
        return self.game

    @property
    def warnings(self) -> list[str]:
        """A spot's own warnings. A job repeats them, though the user heard them when the spot was made."""
        return self.game.warnings() if isinstance(self.game, _native.Spot) else []


def open_and_warn(given: GameLike, options: _native.Options) -> Source:
    """For work that is no job, which would tell by itself that the game's infosets are not its rules' own."""
    source, _ = open_source(given, options)
    if isinstance(source.game, _native.Tree) and (message := source.game.about_infosets()):
        warn(message)
    return source


def open_source(given: GameLike, options: _native.Options) -> tuple[Source, _native.Solution | None]:
    """Also returns the solution that `given` stands for, if it does."""
    started = time.perf_counter()
    opened = _open(given, options)
    seconds = time.perf_counter() - started
    if isinstance(opened, _native.Solution):
        return Source(given.game if isinstance(given, Solution) else given, opened.game(), seconds), opened
    return Source(given, opened, seconds), None


def _open(given: GameLike, options: _native.Options) -> _native.Tree | _native.Spot | _native.Solution:
    if isinstance(given, Solution):
        return given._solution
    if isinstance(given, Spot):
        return given._spot
    if isinstance(given, Locked):
        game = _open(given.game, options)
        if isinstance(game, _native.Solution):
            raise TypeError("a solution cannot be locked; lock its game")
        if isinstance(game, _native.Spot):
            raise TypeError("a hold'em spot has no named infosets; lock it with `Spot.with_lock`")
        return game.with_locks(given._locks)
    if isinstance(given, str | os.PathLike):
        return _named(given, options)
    if isinstance(given, Abstracted):
        game = _open(given.game, options)
        if not isinstance(game, _native.Tree):
            raise TypeError(
                "an abstraction is of a game with named infosets, and no solution or hold'em spot"
            )
        return given._apply(game)
    if isinstance(given, Game):
        return _walk.tree(GameRules(given), options)
    if _openspiel_rules.is_game(given):
        limited = options.with_default_histories(_MOST_OPENSPIEL_HISTORIES)
        return _walk.tree(_openspiel_rules.OpenSpielRules(given), limited)
    if _matrix.is_matrix(given):
        return _matrix.tree(given, options)
    if isinstance(given, type) and issubclass(given, Game):
        raise TypeError(f"{given.__name__} is a class; pass an instance, as in {given.__name__}()")
    raise TypeError(
        "a game is a built-in game's name, a path, a regretta.Spot, a regretta.Game, a pyspiel.Game, a payoff "
        f"matrix or a regretta.Solution, not {type(given).__name__}"
    )


def _named(given: Path, options: _native.Options) -> _native.Tree | _native.Spot | _native.Solution:
    with naming(given) as text:
        opened = _native.open_source(text, options)
    if isinstance(opened, _native.Spot):
        warn_of(opened, text)
    return opened


@contextmanager
def naming(given: Path) -> Iterator[str]:
    """Gives the text by which the library opens a built-in game or a file."""
    text = os.fsdecode(given)
    if not _native.is_path(text):
        if isinstance(given, str):
            yield text
            return
        # A path object never means a built-in game.
        text = os.path.join(os.curdir, text)
    with reading(text):
        yield text
