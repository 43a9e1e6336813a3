"""Hold'em ranges, from text, dictionaries and arrays."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _native
from ._arrays import Array, frozen, real

COMBOS: tuple[str, ...] = tuple(_native.combos())
"""The 1,326 pairs of hole cards, in the order of a range's array, which is PioSOLVER's: `2d2c` up to `AsAh`."""

PLAYERS = ("oop", "ip")

RangeLike: TypeAlias = str | Mapping[str, float] | ArrayLike
Ranges: TypeAlias = Mapping[str, RangeLike]

_INDICES = {combo: index for index, combo in enumerate(COMBOS)}


def pair(ranges: Ranges, what: str) -> list[_native.Range | None]:
    """Reads OOP's range and IP's, with None for one that is left out."""
    check_keys(ranges, what)
    return [read(ranges[player], f"{what}.{player}") if player in ranges else None for player in PLAYERS]


def check_keys(ranges: Ranges, what: str) -> None:
    if not isinstance(ranges, Mapping):
        raise TypeError(f'{what} must be a dictionary, as in {{"oop": "QQ+,AKs", "ip": "99+"}}')
    for key in ranges:
        if key not in PLAYERS:
            raise ValueError(f"{what} has the key {key!r}; its keys are 'oop' and 'ip'")


def read(value: Any, what: str) -> _native.Range:
    try:
        if isinstance(value, str):
            return _native.Range.parse(value)
        if isinstance(value, list | tuple) and value and all(isinstance(item, str) for item in value):
            return _native.Range.parse(", ".join(value))
        weights = _by_combo(dict(value)) if _names_hands(value) else real(value, "the weights")
        if weights.shape != (len(COMBOS),):
            raise ValueError(f"a range has 1,326 weights in one row, and this has the shape {weights.shape}")
        return _native.Range.from_weights(weights.tobytes())
    except (TypeError, ValueError) as error:
        kind = TypeError if isinstance(error, TypeError) else ValueError
        raise kind(f"{what}: {error}") from None


def arrays(ranges: Sequence[_native.Range]) -> dict[str, Array]:
    return {player: frozen(each.weights()) for player, each in zip(PLAYERS, ranges, strict=True)}


def _names_hands(value: Any) -> bool:
    """A pandas series may go by hands or by position."""
    has_names = hasattr(value, "keys") and any(isinstance(key, str) for key in dict(value))
    return has_names or isinstance(value, Mapping)


def _by_combo(hands: Mapping[str, float]) -> Array:
    weights = np.zeros(len(COMBOS))
    owners: dict[int, str] = {}
    for name, weight in zip(hands, real(list(hands.values()), "the weights").tolist(), strict=True):
        for index in _indices(name):
            if owners.setdefault(index, name) != name and weights[index] != weight:
                raise ValueError(f"`{owners[index]}` and `{name}` give {COMBOS[index]} different weights")
            weights[index] = weight
    return weights


def _indices(name: str) -> list[int]:
    if name in _INDICES:
        return [_INDICES[name]]
    if not isinstance(name, str):
        raise TypeError(f"the key {name!r} must be text, such as 'AhKh' or 'QQ+'")
    weights = _native.Range.parse(name).weights()
    if not set(weights) <= {0.0, 1.0}:
        raise ValueError(f"the key `{name}` has a weight of its own; name only hands in a key")
    return [index for index, weight in enumerate(weights) if weight]
