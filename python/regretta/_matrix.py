"""Games in normal form, from NumPy arrays, data frames and sparse matrices."""

from typing import Any

import numpy as np

from . import _native
from ._arrays import Array, real


def is_matrix(game: object) -> bool:
    return isinstance(game, list | tuple) or hasattr(game, "__array__") or _is_sparse(game)


def tree(game: object, options: _native.Options) -> _native.Tree:
    is_zero_sum = not (isinstance(game, list | tuple) and _is_table_for_each_player(game))
    given: list[Any] = [game] if is_zero_sum or not isinstance(game, list | tuple) else list(game)
    tables = [table if _is_sparse(table) else real(table, "payoffs") for table in given]
    shape = _shape(tables, is_zero_sum)
    profiles = None
    if any(map(_is_sparse, tables)):
        profiles, tables = _sparse(tables, shape)
    payoffs = [table.tobytes() for table in tables]
    return _native.Tree.from_matrix(shape, payoffs, profiles, _labels(given), options)


def _is_sparse(table: object) -> bool:
    return hasattr(table, "tocoo") and not hasattr(table, "columns")


def _shape(tables: list[Any], is_zero_sum: bool) -> tuple[int, ...]:
    shape: tuple[int, ...] = tables[0].shape
    if is_zero_sum and len(shape) != 2:
        raise ValueError(
            f"a zero-sum game is a matrix with two axes, and this has {len(shape)}; for other games pass a "
            "tuple with an array for each player, as in (A, B)"
        )
    if not is_zero_sum and (any(table.shape != shape for table in tables) or len(shape) != len(tables)):
        raise ValueError(
            f"each of the {len(tables)} players needs an array of the same shape, with an axis for each "
            f"player; these have the shapes {', '.join(str(table.shape) for table in tables)}"
        )
    if 0 in shape:
        raise ValueError(f"every player needs at least one action, but the payoffs have the shape {shape}")
    return shape


def _sparse(tables: list[Any], shape: tuple[int, ...]) -> tuple[bytes, list[Array]]:
    """Returns the profiles at which any table has an entry, and each table's payoffs there."""
    entries = []
    for table in tables:
        if _is_sparse(table):
            listed = table.tocoo()
            axes = getattr(listed, "coords", None) or (listed.row, listed.col)
            entries.append((np.ravel_multi_index(axes, shape), real(listed.data, "payoffs")))
        else:
            entries.append((np.flatnonzero(table), table[table != 0]))
    profiles = np.unique(np.concatenate([places for places, _ in entries]))
    # Entries at one place add up, as they do in SciPy.
    payoffs = [
        np.bincount(np.searchsorted(profiles, places), numbers, len(profiles)).astype(np.float64)
        for places, numbers in entries
    ]
    return profiles.astype(np.uint64).tobytes(), payoffs


def _labels(tables: list[Any]) -> list[list[str]]:
    """Returns the names of both players' actions, if any table is a data frame."""
    frames = [table for table in tables if hasattr(table, "columns") and hasattr(table, "index")]
    labels = [[[str(label) for label in axis] for axis in (frame.index, frame.columns)] for frame in frames]
    if any(other != labels[0] for other in labels):
        raise ValueError(
            "the players' data frames need the same labels in the same order; see `DataFrame.reindex_like`"
        )
    return labels[0] if labels else []


def _is_table_for_each_player(items: list[object] | tuple[object, ...]) -> bool:
    """Lists that nest three deep could as well be a table of pairs, so only a tuple may hold plain lists."""

    def is_table(item: object) -> bool:
        if isinstance(item, list) and isinstance(items, tuple):
            return bool(item) and is_matrix(item[0])
        return getattr(item, "ndim", 0) >= 2

    return bool(items) and all(map(is_table, items))
