"""From the keywords of a spot to the library's config."""

import os
from collections.abc import Mapping
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from . import _native, _ranges


def config(keys: Mapping[str, Any]) -> _native.Config:
    """Ranges go to the library as weights, in place of any two cards. Only a range's file is left to its reader."""
    table = keys.get("ranges", {})
    folded = table.get("folded") if isinstance(table, Mapping) else None
    if isinstance(table, Mapping):
        table = {key: value for key, value in table.items() if key != "folded"}
    _ranges.check_keys(table, "ranges")
    given = {player: value for player, value in table.items() if not _is_file(value)}
    ranges = [*_ranges.pair(given, "ranges")]
    written = {**table, **dict.fromkeys(given, "any")}
    if folded is not None:
        folded = [folded] if isinstance(folded, str | Mapping) else list(folded)
        ranges += [None if _is_file(value) else _ranges.read(value, "ranges.folded") for value in folded]
        written["folded"] = [value if _is_file(value) else "any" for value in folded]
    return _native.Config(_plain_table("", {**keys, "ranges": written}), ranges)


def _is_file(value: object) -> bool:
    return isinstance(value, Mapping) and "file" in value


def _plain_table(prefix: str, table: Mapping[Any, object]) -> dict[str, object]:
    for name in table:
        if not isinstance(name, str):
            raise TypeError(f"{prefix}{name!r}: a key must be text")
    return {name: _plain(prefix + name, value) for name, value in table.items()}


def _plain(key: str, value: object) -> object:
    """Turns paths, decimals and NumPy's types into Python's own."""
    if value is None or isinstance(value, str | bool):
        return value
    if isinstance(value, Mapping):
        return _plain_table(f"{key}.", value)
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.bool_):
        return bool(value)
    if isinstance(value, Integral):
        return int(value)
    if isinstance(value, np.floating):
        # Through its digits, or the float32 0.05 would become 0.05000000074505806.
        return float(str(value))
    if isinstance(value, Real | Decimal):
        return float(value)
    if isinstance(value, np.ndarray) and value.ndim == 0:
        return _plain(key, value[()])
    if isinstance(value, list | tuple | range | np.ndarray):
        return [_plain(key, item) for item in value]
    raise TypeError(f"{key}: {value!r} is not text, a number or a list of them")
