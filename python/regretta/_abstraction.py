"""Infosets that share one strategy."""

from __future__ import annotations

from collections.abc import Callable, Hashable
from typing import TYPE_CHECKING

from . import _native
from ._records import Infoset, infosets_of

if TYPE_CHECKING:
    from ._source import GameLike


class Abstracted:
    """A game in which a solve plays one strategy at all infosets of a player that have the same bucket.

        Abstracted("leduc_poker", lambda infoset: infoset.name.replace("h:", ":").replace("s:", ":"))

    They pool their regrets, so a bucket may forget anything. Best responses and exploitability stay those of the full game.

    Args:
        game: As for `solve`, but no solution and no hold'em spot.
        bucket: Gets an `Infoset`, and returns anything that can be hashed. The infosets of a bucket need the same actions.

    Attributes:
        game: The full game.
    """

    game: GameLike

    def __init__(self, game: GameLike, bucket: Callable[[Infoset], Hashable]) -> None:
        if not callable(bucket):
            raise TypeError(f"bucket must be a function of an Infoset, not {bucket!r}")
        self.game = game
        self._bucket = bucket

    def __repr__(self) -> str:
        return f"<Abstracted {self.game!r}>"

    def _apply(self, tree: _native.Tree) -> _native.Tree:
        numbers: dict[Hashable, int] = {}
        return tree.abstracted(
            [numbers.setdefault(self._bucket(infoset), len(numbers)) for infoset in infosets_of(tree)]
        )
