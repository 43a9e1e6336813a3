"""Plain results. Their arrays are read-only, and a value that is undefined is NaN."""

from dataclasses import dataclass, field
from typing import Any, TypeVar

from . import _native, _ranges
from ._arrays import Array, frozen

Kind = TypeVar("Kind")


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class Evaluation:
    """How good a strategy is. Arrays have an entry for each player.

    Attributes:
        iteration: How many iterations the solver had run; 0 for a policy of your own.
        values: Each player's expected payoff.
        best_response_values: The most that each player could expect by changing strategy alone.
        nash_conv: The sum over the players of best-response value less value.
        exploitability: `nash_conv` over the number of players.
    """

    iteration: int
    values: Array
    best_response_values: Array
    nash_conv: float
    exploitability: float


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class Record(Evaluation):
    """One point of a curve of convergence.

    Attributes:
        seconds: The time that the iterations up to here have taken since recording began.
    """

    seconds: float


@dataclass(frozen=True, kw_only=True, slots=True)
class Progress:
    """How far a run has come.

    Attributes:
        iterations: How many have been run in all.
        seconds: The time that this run has taken.
        exploitability: That of the strategy when it was last evaluated, if it has been.
        device: Where the solve is running.
    """

    iterations: int
    seconds: float
    exploitability: float | None
    device: str


@dataclass(frozen=True, kw_only=True, slots=True)
class ReportProgress:
    """How far `solve_boards` has come.

    Attributes:
        solved: How many boards have a row, with those that were resumed.
        total: How many boards can come.
        seconds: The time since the first board was begun.
    """

    solved: int
    total: int
    seconds: float


@dataclass(frozen=True, kw_only=True, slots=True)
class Infoset:
    """Where a policy is asked for a probability for each action.

    Attributes:
        player: Who moves, from 0.
        name: No other infoset of the player has it.
        actions: The name of each action.
        key: The name that the rules gave it. Only the parts of an infoset that was refined have another.
    """

    player: int
    name: str
    actions: tuple[str, ...]
    key: str = ""


@dataclass(frozen=True, kw_only=True, slots=True)
class Decision:
    """Where a hold'em policy is asked for a row of probabilities for each combo.

    Attributes:
        line: The actions and cards from the root, as in `"check, bet 66, call, Qh"`.
        player: Who moves: 0 for OOP, 1 for IP.
        board: The cards so far.
        actions: The name of each action.
        combos: The hands that the player may hold.
    """

    line: str
    player: int
    board: tuple[str, ...]
    actions: tuple[str, ...]
    combos: tuple[str, ...] = field(repr=False)


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class InfosetStrategy:
    """What a player does at one infoset.

    Attributes:
        player: Who moves, from 0.
        name: No other infoset of the player has it.
        actions: The name of each action.
        frequencies: The probability of each action.
        reach: The probability that play comes here.
        action_values: The player's expected payoff after each action, given that play has come here.
        value: The same under the strategy.
        locked: Whether the strategy here was fixed, and not solved for.
    """

    player: int
    name: str
    actions: tuple[str, ...]
    frequencies: Array
    reach: float
    action_values: Array
    value: float
    locked: bool


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class HandStrategy:
    """What one hand does at a hold'em `Node`.

    Attributes:
        weight: Its weight in the player's range there.
        probability: The chance that the player holds it, given both ranges.
        strategy: The probability of each action.
        action_values: The hand's value after each action: chips from the pot less those put in since the root.
        value: Its value under the strategy. In a tournament, values are prize money.
        chips: In a tournament, that value as `Spot.in_chips` gives it.
        equity: Its chance to win plus half the chance to tie, against the opponent's range there.
        locked: Whether its strategy was fixed, and not solved for.
        untrained: Whether its strategy loses over 5% of the pot, as that of a hand which seldom comes here may. Go by
            its `action_values` then.
    """

    weight: float
    probability: float
    strategy: Array
    action_values: Array
    value: float
    chips: float | None = None
    equity: float
    locked: bool
    untrained: bool


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class Node:
    """What a player does at one decision of a hold'em spot.

    Attributes:
        line: The actions and cards from the root.
        player: Who moves: 0 for OOP, 1 for IP.
        board: The cards so far.
        pot: The pot, with the bets so far.
        pot_value: What that pot is worth. It is `pot` except in a tournament.
        committed: What OOP and IP have put in since the root.
        actions: The name of each action.
        frequencies: How often the player takes each action, over all hands.
        ranges: The weights with which `"oop"` and `"ip"` come here, in the order of `COMBOS`.
        hands: By combo, spelled as in `COMBOS`: `"AhKh"`, `"AsAh"`.
        reach: The probability that play comes here.
        local_loss_pct_pot: What the player would gain by each hand's best action, in per cent of `pot`.
        refined: Whether it comes from a subgame that was solved afresh, since the solve left that badly trained.
        refined_from: The line to the start of that subgame.
        needs_resolving: Whether it is badly trained and too large to refine. Solve its `Solution.subgame` instead.
        solved_on_demand: Whether this river was left out of a file, and has been solved again.
        locked: Whether any of the hands is locked.
    """

    line: str
    player: int
    board: tuple[str, ...]
    pot: float
    pot_value: float
    committed: Array
    actions: tuple[str, ...]
    frequencies: Array
    ranges: dict[str, Array] = field(repr=False)
    hands: dict[str, HandStrategy] = field(repr=False)
    reach: float
    local_loss_pct_pot: float
    refined: bool
    refined_from: str | None
    needs_resolving: bool
    solved_on_demand: bool
    locked: bool


def record(kind: type[Kind], fields: dict[str, Any]) -> Kind:
    """Makes a record of what the native module gives, with tuples for names and arrays for numbers."""
    return kind(**{name: _packed(name, value) for name, value in fields.items()})


def infosets_of(tree: _native.Tree) -> list[Infoset]:
    return [
        Infoset(player=player, name=name, actions=tuple(actions), key=key)
        for player, name, actions, _, key in tree.infosets()
    ]


def infoset(fields: dict[str, Any]) -> InfosetStrategy:
    fields["name"] = fields.pop("infoset")
    return record(InfosetStrategy, fields)


def node(fields: dict[str, Any], ranges: list[_native.Range]) -> Node:
    hands = {combo: record(HandStrategy, hand) for combo, hand in reversed(fields["hands"].items())}
    return record(Node, {**fields, "hands": hands, "ranges": _ranges.arrays(ranges)})


def _packed(name: str, value: object) -> object:
    if not isinstance(value, list | tuple):
        return value
    # An empty board would pass for a list of numbers.
    return tuple(value) if name == "board" or (value and isinstance(value[0], str)) else frozen(value)
