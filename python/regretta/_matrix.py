"""Games in normal form, from NumPy arrays."""

import numpy as np

from . import _native
from ._arrays import Array, real


def is_matrix(game: object) -> bool:
    return isinstance(game, list | tuple) or hasattr(game, "__array__")


def tree(game: object, options: _native.Options) -> _native.Tree:
    tables = _tables(game)
    shape = tables[0].shape
    if 0 in shape:
        raise ValueError(f"every player needs at least one action, but the payoffs have the shape {shape}")
    return _native.Tree.from_matrix(shape, np.stack(tables, axis=-1).tobytes(), options)


def _tables(game: object) -> list[Array]:
    """Each player's payoffs."""
    if isinstance(game, list | tuple) and _is_table_for_each_player(game):
        tables = [real(table, "payoffs") for table in game]
        shapes = [table.shape for table in tables]
        if len(set(shapes)) > 1 or len(shapes[0]) != len(tables):
            raise ValueError(
                f"each of the {len(tables)} players needs an array of the same shape, with an axis for each "
                f"player; these have the shapes {', '.join(map(str, shapes))}"
            )
        return tables
    matrix = real(game, "payoffs")
    if matrix.ndim != 2:
        raise ValueError(
            f"a zero-sum game is a matrix with two axes, and this has {matrix.ndim}; for other games pass a "
            "tuple with an array for each player, as in (A, B)"
        )
    return [matrix, 0.0 - matrix]


def _is_table_for_each_player(items: list[object] | tuple[object, ...]) -> bool:
    """Lists that nest three deep could as well be a table of pairs, so only a tuple may hold plain lists."""

    def is_table(item: object) -> bool:
        if isinstance(item, list) and isinstance(items, tuple):
            return bool(item) and is_matrix(item[0])
        return getattr(item, "ndim", 0) >= 2

    return bool(items) and all(map(is_table, items))
