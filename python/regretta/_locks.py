"""Strategies that are fixed, and not solved for."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, TypeAlias

from ._options import whole

if TYPE_CHECKING:
    from ._source import GameLike

Strategy: TypeAlias = str | Mapping[str, float]


class Locked:
    """A game with a fixed strategy at some infosets. The rest is solved against them.

        Locked("kuhn_poker", {"K": "bet", (1, "Q: bet"): {"fold": 0.25, "call": 0.75}})

    Args:
        game: As for `solve`, but no solution and no hold'em spot, which has `Spot.with_lock`.
        locks: By an infoset's name, or by its player and its name: an action, or a dictionary from actions to
            frequencies. They are checked against the game when it is solved.

    Attributes:
        game: The game without these locks.
    """

    game: GameLike

    def __init__(self, game: GameLike, locks: Mapping[Any, Strategy]) -> None:
        self.game = game
        self._locks = [(*_infoset(key), frequencies(strategy)) for key, strategy in locks.items()]

    def __repr__(self) -> str:
        return f"<Locked {self.game!r} at {len(self._locks)} infosets>"


def _infoset(key: object) -> tuple[int | None, str]:
    if isinstance(key, str):
        return None, key
    if isinstance(key, tuple) and len(key) == 2 and isinstance(key[1], str):
        return whole(key[0], "the player"), key[1]
    raise TypeError(f"an infoset is a name, or a player and a name, not {key!r}")


def frequencies(strategy: Strategy) -> list[tuple[str, float]]:
    if isinstance(strategy, str):
        return [(strategy, 1.0)]
    if not isinstance(strategy, Mapping):
        raise TypeError(f"a locked strategy is an action, or a dictionary of frequencies, not {strategy!r}")
    return [(str(action), float(share)) for action, share in strategy.items()]
