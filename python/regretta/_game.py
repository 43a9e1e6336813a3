"""Games whose rules are written in Python."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Generic, NamedTuple, TypeVar

from ._options import whole

State = TypeVar("State")
Action = TypeVar("Action")


class Game(ABC, Generic[State, Action]):
    """The rules of a finite game. They are walked once, and the solver never calls them.

    A `Sampler` plays by them if their tree is too large. Where a player forgets, the infosets are refined.

    A state is all that has happened so far, hidden parts included. States and actions may be any objects, and
    `str(action)` is an action's name. Write simultaneous moves as moves in turn that the later players do not
    see. Every method must give the same answer whenever it is asked the same question.

    Attributes:
        players: The number of players, without chance.
        title: The name of the game, which a solution file keeps.
    """

    players: int = 2
    title: str = ""

    @abstractmethod
    def root(self) -> State:
        """The state before any move."""

    def seeded_root(self, seed: int) -> State | None:
        """For a game that draws its own chance and cannot list it: the root, with all draws following from `seed`.

        Such a game has no tree, and only a `Sampler` solves it.
        """
        return None

    @abstractmethod
    def turn(self, state: State) -> Turn:
        """Who moves in `state` and what they may do, or the payoffs if the game is over."""

    @abstractmethod
    def play(self, state: State, action: Action) -> State:
        """The state that follows one of the actions that `turn` listed. It must leave `state` as it is."""

    @abstractmethod
    def infoset(self, state: State, player: int) -> str:
        """What `player`, who is to move, knows. States with the same text form one infoset."""


class _Answer(NamedTuple):
    player: int | None
    actions: Sequence[Any] | None
    numbers: Sequence[float]


class Turn:
    """What happens next in a state of a `Game`: a `decision`, `chance` (perhaps `uniform`) or a `terminal`."""

    __slots__ = ("_answer",)
    _answer: _Answer

    def __init__(self) -> None:
        raise TypeError("make a turn with Turn.decision, Turn.chance, Turn.uniform or Turn.terminal")

    @classmethod
    def decision(cls, player: int, actions: Iterable[object]) -> Turn:
        """A player, counted from 0, chooses. All states of an infoset list the actions in the same order."""
        return cls._of(whole(player, "the player"), tuple(actions), ())

    @classmethod
    def chance(cls, draws: Mapping[Any, float] | Iterable[tuple[object, float]]) -> Turn:
        """Chance draws an action. `draws` pairs each with its probability."""
        pairs = tuple(draws.items() if isinstance(draws, Mapping) else draws)
        return cls._of(None, [action for action, _ in pairs], [float(share) for _, share in pairs])

    @classmethod
    def uniform(cls, actions: Iterable[object]) -> Turn:
        """Chance draws one of these actions, all equally likely."""
        actions = tuple(actions)
        return cls.chance((action, 1 / len(actions)) for action in actions)

    @classmethod
    def terminal(cls, payoffs: Iterable[float]) -> Turn:
        """The game is over, with one payoff for each player."""
        return cls._of(None, None, [float(payoff) for payoff in payoffs])

    @classmethod
    def _of(cls, player: int | None, actions: Sequence[Any] | None, numbers: Sequence[float]) -> Turn:
        turn = object.__new__(cls)
        turn._answer = _Answer(player, actions, numbers)
        return turn

    def __eq__(self, other: object) -> bool:
        return self._answer == other._answer if isinstance(other, Turn) else NotImplemented

    def __repr__(self) -> str:
        player, actions, numbers = self._answer
        if actions is None:
            return f"Turn.terminal({numbers})"
        if player is None:
            return f"Turn.chance({list(zip(actions, numbers, strict=True))})"
        return f"Turn.decision({player}, {list(actions)})"


class GameRules:
    """A `Game` as the native walk asks for it."""

    # Each player takes memory before the walk can hold anything to a limit.
    _MOST_PLAYERS = 1_000_000

    def __init__(self, game: Game[Any, Any]) -> None:
        self._game = game
        self.players = whole(game.players, "a game's `players`", least=1)
        if self.players > self._MOST_PLAYERS:
            raise ValueError(f"a game may have at most {self._MOST_PLAYERS:,} players")
        self.title = self._checked(game.title, str, "`title` must be")

    def root(self) -> object:
        return self._game.root()

    def seeded_root(self, seed: int) -> object:
        return self._game.seeded_root(seed)

    def turn(self, state: object) -> _Answer:
        return self._checked(self._game.turn(state), Turn, "`turn` must return")._answer

    def names(self, state: object, actions: Sequence[object]) -> list[str]:
        return [str(action) for action in actions]

    def play(self, state: object, action: object) -> object:
        after = self._game.play(state, action)
        if after is state and isinstance(state, list | dict | set):
            raise ValueError("`play` returned the state that it was given; return a changed copy")
        return after

    def infoset(self, state: object, player: int) -> str:
        return self._checked(self._game.infoset(state, player), str, "`infoset` must return")

    def _checked(self, value: object, kind: type[State], demand: str) -> State:
        if not isinstance(value, kind):
            raise TypeError(f"{type(self._game).__name__}: {demand} a {kind.__name__}, not {value!r}")
        return value
