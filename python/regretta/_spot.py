"""Hold'em spots."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _config, _native, _ranges
from ._arrays import Array, frozen, real
from ._cursor import Seat, seat
from ._files import Path, reading
from ._locks import Strategy, frequencies
from ._ranges import Ranges
from ._warnings import warn

if TYPE_CHECKING:
    from ._leaks import Leak


class Spot:
    """A heads-up no-limit hold'em spot, from before the flop or from any street after. It never changes.

    The keywords are the keys of a spot file, with dictionaries for its tables.

        Spot(board="Ks 9d 7h 4c 2s", pot=100, stack=300,
             ranges={"oop": "AA,33", "ip": {"QQ": 1, "JhJd": 0.5}},
             river={"bet": ["50%", "allin"], "ip": {"raise": "2.5x"}})

    A range is text, a dictionary from hands to weights, or 1,326 weights in the order of `COMBOS`. `stack` may be
    each player's own, as in `{"oop": 300, "ip": 800}`. Player 0 is out of position (OOP), and player 1 is in
    position (IP). A spot with no `board` starts before the flop. `icm` makes it a tournament's, and `ranges` may
    have a list under `"folded"`. The attributes are those of `regretta info`.

    Raises:
        ValueError: If the spot is not valid. The message starts with the key.
    """

    def __init__(
        self,
        *,
        board: str | Sequence[str] | None = None,
        pot: float | None = None,
        stack: float | Mapping[str, float],
        ranges: Ranges | Mapping[str, object],
        posted: Mapping[str, float] | None = None,
        flops: int | str | Sequence[str] | Mapping[str, object] | None = None,
        icm: Mapping[str, object] | None = None,
        utility: Mapping[str, Sequence[Sequence[float]]] | None = None,
        preflop: Mapping[str, object] | None = None,
        flop: Mapping[str, object] | None = None,
        turn: Mapping[str, object] | None = None,
        river: Mapping[str, object] | None = None,
        chip: float | None = None,
        rake: Mapping[str, float | str] | None = None,
        isomorphism: bool | None = None,
        max_raises: int | None = None,
        add_allin: float | str | None = None,
        force_allin: float | str | None = None,
        add_lines: Sequence[str] | None = None,
        remove_lines: Sequence[str] | None = None,
        after: str | None = None,
        lock: Sequence[Mapping[str, object]] | None = None,
        leak: Sequence[Mapping[str, object]] | None = None,
    ) -> None:
        keys = {key: value for key, value in locals().items() if key != "self"}
        self._spot = _config.config(keys).build()
        for message in self._spot.warnings():
            warn(message)

    @classmethod
    def load(cls, path: Path) -> Spot:
        """Reads a spot file: one of ours, a configuration or a script of PioSOLVER, or an input of TexasSolver."""
        with reading(path):
            spot = _native.Config.load(path).build()
        warn_of(spot, path)
        return wrap(spot)

    def with_ranges(self, ranges: Ranges) -> Spot:
        """Returns the same spot with a new range for `"oop"`, for `"ip"` or for both."""
        pairs = zip(_ranges.pair(ranges, "ranges"), self._spot.ranges(), strict=True)
        return wrap(self._spot.with_ranges(*(new or old for new, old in pairs)))

    def with_lock(
        self,
        line: str,
        strategy: Strategy | ArrayLike | None = None,
        *,
        hands: Mapping[str, Strategy] | None = None,
    ) -> Spot:
        """Returns the same spot with a fixed strategy at the decision after `line`, in which `*` is every card.

            spot.with_lock("check, bet 66", "fold", hands={"QQ+": "call", "AK": {"fold": 0.5, "call": 0.5}})

        Args:
            strategy: For all hands: an action, or a dictionary from actions to frequencies. Or an array as
                `Cursor.strategy` gives it: a row for each action, with an entry for each of `COMBOS`. A combo that
                has only zeros there stays as it is.
            hands: From ranges to their strategies. A later one replaces an earlier. Other hands stay as they are.

        Raises:
            ValueError: If the line leads to no choice, an action does not exist, or frequencies do not add up to 1.
        """
        if strategy is None and not hands:
            raise TypeError("a lock needs a `strategy`, `hands` or both")
        native = self._spot
        locks: list[tuple[str | None, Strategy]] = []
        if isinstance(strategy, str | Mapping):
            locks.append((None, strategy))
        elif strategy is not None:
            native = native.with_array(line, _rows(strategy))
        locks += (hands or {}).items()
        spot = wrap(native.with_locks([(line, some, frequencies(play)) for some, play in locks]))
        for message in spot._spot.warnings()[len(self._spot.warnings()) :]:
            warn(message)
        return spot

    def with_leaks(self, *leaks: Leak) -> Spot:
        """Returns the same spot with leaks that need no baseline. The player is free in all else.

        Those are an action that no hand takes, which leaves the tree, and an incentive. `apply_leaks` takes the others.

        Raises:
            ValueError: If a leak is of another kind or fits no decision, or a lock takes an action that is removed.
        """
        from ._leaks import natives  # That module imports this one.

        return wrap(_native.with_leaks(self._spot, natives(leaks)))

    def without_locks(self) -> Spot:
        """Returns the same spot with no lock, and with nobody frozen. Incentives and removed actions stay as they are."""
        return wrap(self._spot.without_locks())

    @property
    def locks(self) -> int:
        """How many decisions of the betting tree have a lock, on any board and for any hand."""
        return self._spot.locks

    def to_dict(self) -> dict[str, Any]:
        """Returns the keys of this spot as plain data, with its locks: `Spot(**spot.to_dict())` is the same spot.

        Raises:
            ValueError: If it has strategies that were taken from a solution. `to_toml` and pickling do the same.
        """
        return self._spot.config().to_dict()

    def to_toml(self) -> str:
        """Returns the text of a spot file for this spot, which names no other file."""
        return self._spot.to_toml()

    def to_pio_script(self) -> str:
        """Returns a script that builds this tree in PioSOLVER. It leaves out any locks.

        Raises:
            ValueError: If the spot is a subgame or has bunching or incentives, or its amounts cannot be made whole.
        """
        text, scale = self._spot.to_pio_script()
        if scale != 1:
            warn(f"PioSOLVER counts whole chips, so all amounts are multiplied by {scale:g}")
        return text

    @property
    def board(self) -> tuple[str, ...]:
        """The three to five cards at the root, or none before the flop."""
        return tuple(self._summary["board"])

    @property
    def pot(self) -> float:
        """The pot at the root."""
        return float(self._summary["pot"])

    @property
    def pot_value(self) -> float:
        """What that pot is worth, to which a per cent of it refers. It is `pot` except in a tournament."""
        return float(self._summary["pot_value"])

    @property
    def risk_premiums(self) -> Array | None:
        """In a tournament, by how much more than half each player must win an all-in to do as well as by a split pot."""
        premiums = self._summary["risk_premiums"]
        return None if premiums is None else frozen(premiums)

    def in_chips(self, player: Seat, values: ArrayLike) -> Array:
        """Turns a player's values in a tournament into the chips that, won for sure and with no bounty, are as good."""
        array = real(values, "the values")
        return np.frombuffer(self._spot.in_chips(seat(player), array.tobytes())).reshape(array.shape)

    @property
    def stack(self) -> float:
        """The smaller stack at the root, by which the betting goes."""
        return float(self._summary["stack"])

    @property
    def ranges(self) -> dict[str, Array]:
        """The weights of `"oop"` and `"ip"` in the order of `COMBOS`, with 0 where the board blocks a combo."""
        return _ranges.arrays(self._spot.ranges())

    @property
    def combos(self) -> tuple[int, ...]:
        """How many combos of OOP and of IP the board leaves."""
        return tuple(self._summary["combos"])

    @property
    def decision_nodes(self) -> dict[str, int]:
        """The decisions on the `"flop"`, the `"turn"` and the `"river"`, and on any `"preflop"`. A deal counts once."""
        later = dict(zip(("flop", "turn", "river"), self._summary["decision_nodes"], strict=True))
        return later if self.board else {"preflop": self._summary["preflop_decision_nodes"], **later}

    @property
    def after(self) -> str:
        """In a subgame, the line that leads to the root. Otherwise it is empty."""
        return str(self._summary["after"])

    @property
    def root_player(self) -> int | None:
        """Who acts at the root. That can be IP before the flop and in a subgame, or None if a card comes first."""
        player: int | None = self._summary["root_player"]
        return player

    @property
    def root_actions(self) -> tuple[str, ...]:
        """What may be done at the root, as in `"bet 66"`."""
        return tuple(self._summary["root_actions"])

    @property
    def entries(self) -> int:
        """The pairs of a hand and an action, with which the time and the memory of a solve grow."""
        return int(self._summary["entries"])

    @property
    def memory_bytes(self) -> int:
        """An estimate of the host memory of a solve with the default options."""
        return int(self._summary["memory_bytes"])

    @property
    def suits_cfr(self) -> bool:
        """Whether CFR's proofs cover the spot, as they do in chips without rake and incentives."""
        return self._spot.suits_cfr

    @property
    def has_incentives(self) -> bool:
        """Whether some player's values include an incentive, and so are not just chips that are won."""
        return self._spot.has_incentives

    @cached_property
    def _summary(self) -> dict[str, Any]:
        return self._spot.summary()

    def __repr__(self) -> str:
        return f"<Spot {' '.join(self.board) or 'preflop'}, pot {self.pot:g}, stack {self.stack:g}>"

    def __reduce__(self) -> tuple[Callable[[str], Spot], tuple[str]]:
        return _unpickle, (self.to_toml(),)


def wrap(native: _native.Spot) -> Spot:
    spot = object.__new__(Spot)
    spot._spot = native
    return spot


def warn_of(spot: _native.Spot, path: Path) -> None:
    for message in spot.warnings():
        warn(f"{path}: {message}")


def _rows(strategy: object) -> list[bytes]:
    array = real(strategy, "a locked strategy that is no action and no dictionary")
    if array.ndim != 2:
        raise TypeError("a locked strategy is an action, a dictionary of frequencies, or an array with rows")
    return [row.tobytes() for row in array]


def _unpickle(text: str) -> Spot:
    """Stored pickles name this function, and hold a spot file's text."""
    return wrap(_native.Config.from_toml(text).build())
