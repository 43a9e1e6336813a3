"""Cursors, which move through a solution and read any of its nodes."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native, _records
from ._arrays import Array, frozen, real
from ._ranges import COMBOS
from ._records import InfosetStrategy, record

Seat: TypeAlias = int | str

_SEATS: dict[Seat, int] = {0: 0, 1: 1, "oop": 0, "ip": 1}
_ROWS = (-1, len(COMBOS))


class Cursor:
    """A node of a solved hold'em spot. It comes from `Solution.cursor`, and never changes: a step gives a new one.

    A `player` is 0 or `"oop"`, or 1 or `"ip"`. Each array is computed when it is asked for, is read-only, and has a
    column for each of the 1,326 `COMBOS`. A cursor keeps its solution's memory alive.
    """

    __slots__ = ("_cursor",)
    _cursor: _native.Cursor

    def __init__(self) -> None:
        raise TypeError("a cursor comes from Solution.cursor")

    @property
    def kind(self) -> str:
        """`"decision"`, `"chance"`, `"fold"` or `"showdown"`. After an all-in, a showdown's board may lack cards."""
        return self._cursor.kind()

    @property
    def player(self) -> int | None:
        """Who acts at a decision: 0 for OOP, 1 for IP."""
        return self._cursor.player()

    @property
    def line(self) -> str:
        """The actions and cards from the root, with amounts in chips."""
        return self._cursor.line()

    @property
    def board(self) -> tuple[str, ...]:
        """The cards so far."""
        return tuple(self._cursor.board())

    @property
    def pot(self) -> float:
        """The pot, with the bets so far."""
        return self._cursor.pot()

    @property
    def pot_value(self) -> float:
        """What that pot is worth. It is `pot` except in a tournament."""
        return self._cursor.pot_value()

    @property
    def committed(self) -> Array:
        """What OOP and IP have put in since the root."""
        return frozen(self._cursor.committed())

    @property
    def actions(self) -> tuple[str, ...]:
        """The name of each action of a decision."""
        return tuple(self._cursor.actions())

    @property
    def cards(self) -> tuple[str, ...]:
        """The cards that chance can deal here."""
        return tuple(self._cursor.cards())

    @property
    def flops(self) -> tuple[str, ...]:
        """Where the flop comes, those that were solved. Each can be played in any suits that the ranges treat alike."""
        return tuple(self._cursor.flops())

    @property
    def reach(self) -> float:
        """The probability that play comes here, with the chances of the line's cards."""
        return self._cursor.reach()

    @property
    def local_loss_pct_pot(self) -> float:
        """What the player would gain by each hand's best action here, in per cent of this node's pot."""
        return self._cursor.local_loss_pct_pot()

    @property
    def refined(self) -> bool:
        """Whether this node comes from a subgame that was solved afresh, since the solve left it badly trained."""
        return self.refined_from is not None

    @property
    def refined_from(self) -> str | None:
        """The line to the start of that subgame."""
        return self._cursor.refined_from()

    @property
    def needs_resolving(self) -> bool:
        """Whether this decision is badly trained and too large to refine. Solve its `Solution.subgame` instead."""
        return self._cursor.needs_resolving()

    @property
    def solved_on_demand(self) -> bool:
        """Whether this river was left out of a file, and has been solved again."""
        return self._cursor.solved_on_demand()

    @property
    def parent(self) -> Cursor | None:
        """The node one step back. The root has none."""
        parent = self._cursor.parent()
        return parent and wrap(parent)

    def play(self, line: str) -> Cursor:
        """Plays one or more actions and cards from here, such as `"bet 33%, call, Qh"`.

        Raises:
            ValueError: If a step does not exist. The message lists what could come.
        """
        return wrap(self._cursor.follow(line))

    def children(self) -> Iterator[Cursor]:
        """Yields the node after each of the `actions`, `cards` or `flops`."""
        for step in self.actions or self.cards or self.flops:
            yield wrap(self._cursor.follow(step))

    def combos(self, player: Seat) -> tuple[str, ...]:
        """Lists the combos of the player's range at the root that the board leaves."""
        return tuple(self._cursor.combos(seat(player)))

    def range(self, player: Seat) -> Array:
        """Returns each combo's weight at the root times the probabilities of its actions on the way."""
        return np.frombuffer(self._cursor.range(seat(player)))

    def probabilities(self, player: Seat) -> Array:
        """Returns the chance that the player holds each combo here, given both ranges."""
        return np.frombuffer(self._cursor.probabilities(seat(player)))

    def strategy(self) -> Array:
        """Returns a row for each action, with the probability that each combo takes it."""
        return np.frombuffer(self._cursor.strategy()).reshape(_ROWS)

    def frequencies(self) -> Array:
        """Returns how often each action is taken, over all hands."""
        return np.frombuffer(self._cursor.frequencies())

    def values(self, player: Seat) -> Array:
        """Returns each combo's value: chips from the pot less those put in since the root, or prize money.

        It is NaN for a combo that was not solved for or is blocked, and if the opponent comes here with no hand
        that it can meet.
        """
        return np.frombuffer(self._cursor.values(seat(player)))

    def action_values(self, player: Seat) -> Array:
        """Returns a row for each action, with the player's `values` after it, whoever takes it."""
        return np.frombuffer(self._cursor.action_values(seat(player))).reshape(_ROWS)

    def equity(self, player: Seat) -> Array:
        """Returns each combo's chance to win plus half its chance to tie. It is NaN where `values` is."""
        return np.frombuffer(self._cursor.equity(seat(player)))

    def locked(self) -> NDArray[np.bool_]:
        """Returns whether each combo's strategy here was fixed, and not solved for."""
        return np.frombuffer(self._cursor.locked(), dtype=np.bool_)

    def mean(self, player: Seat, array: ArrayLike) -> float:
        """Averages 1,326 numbers by the player's `probabilities`, without those that are NaN."""
        numbers = real(array, "the array")
        if numbers.ndim != 1:
            raise ValueError(f"the array must be one row of 1,326 numbers, and has the shape {numbers.shape}")
        return self._cursor.mean(seat(player), numbers.tobytes())

    def __repr__(self) -> str:
        return f"<Cursor at the {self.kind} after {self.line!r}>"


class TreeCursor:
    """A history of a solved game tree. It comes from `Solution.tree_cursor`, and a step gives a new one.

    Attributes:
        kind: `"decision"`, `"chance"` or `"terminal"`.
        player: Who acts at a decision, from 0.
        steps: The names of the actions from the root, chance's included.
        actions: The name of each action of the player or of chance.
        frequencies: The probability of each.
        payoffs: Each player's payoff at a terminal.
        reach: The probability that play comes to this history.
    """

    kind: str
    player: int | None
    steps: tuple[str, ...]
    actions: tuple[str, ...]
    frequencies: Array
    payoffs: Array | None
    reach: float
    _cursor: _native.TreeCursor

    def __init__(self) -> None:
        raise TypeError("a cursor comes from Solution.tree_cursor")

    @property
    def parent(self) -> TreeCursor | None:
        """The history one step back. The root has none."""
        parent = self._cursor.parent()
        return parent and wrap_tree(parent)

    def play(self, line: str) -> TreeCursor:
        """Plays one or more actions from here, such as `"K, Q, bet"`.

        Raises:
            ValueError: If an action does not exist. The message lists what could come.
        """
        return wrap_tree(self._cursor.follow(line))

    def children(self) -> Iterator[TreeCursor]:
        """Yields the history after each of the `actions`."""
        for action in range(len(self.actions)):
            yield wrap_tree(self._cursor.child(action))

    def infoset(self) -> InfosetStrategy | None:
        """Returns the infoset of a decision. Its values are those of all its histories together."""
        fields = self._cursor.infoset()
        return None if fields is None else _records.infoset(fields)

    def __repr__(self) -> str:
        return f"<TreeCursor at the {self.kind} after {', '.join(self.steps)!r}>"


def wrap(native: _native.Cursor) -> Cursor:
    cursor = object.__new__(Cursor)
    cursor._cursor = native
    return cursor


def wrap_tree(native: _native.TreeCursor) -> TreeCursor:
    cursor = object.__new__(TreeCursor)
    fields = native.history()
    vars(cursor).update(record(dict, fields), _cursor=native)
    # An empty list of names would pass for one of numbers.
    cursor.steps = tuple(fields["steps"])
    cursor.actions = tuple(fields["actions"])
    return cursor


def seat(player: Seat) -> int:
    try:
        return _SEATS[player]
    except KeyError:
        raise ValueError(f"a spot's player is 0 or 'oop', or 1 or 'ip', not {player!r}") from None
