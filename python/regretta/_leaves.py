"""What the leaf function of a depth-limited solve is given, and how its answer is taken."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._arrays import Array, is_on_gpu, real
from ._native import GpuArray
from ._training import CARDS, PAIRS

__all__ = ["GpuArray", "GpuLeaves", "Leaves", "ask", "begin_on_gpu"]


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class Leaves:
    """The L leaves of a street in one sweep. The arrays are new each time, and only `ranges` differs from the last.

    Attributes:
        lines: The steps from the root to each leaf, with its card if it has one.
        cards: `[L, 3 to 5]`: each board, as numbers of `CARDS`.
        pots: `[L]`: all that the players have put in.
        stacks: `[L, 2]`: what OOP and IP have behind.
        ranges: `[L, 2, 1326]`. Each adds up to 1, and is 0 where the board blocks a combo. The two can always be dealt
            together: where play would leave no such pair, every combo gets a little weight.
    """

    lines: tuple[str, ...]
    cards: NDArray[np.int64]
    pots: Array
    stacks: Array
    ranges: Array

    @property
    def boards(self) -> tuple[str, ...]:
        """Each board as text, such as `"Js 8d 4s 2c Ah"`."""
        return _boards(self.cards)

    def __len__(self) -> int:
        return len(self.lines)

    def __repr__(self) -> str:
        return f"<{len(self):,} Leaves>"


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class GpuLeaves:
    """The `Leaves` of a solve on a GPU. Take an array with `from_dlpack` of PyTorch, JAX or CuPy, which copies nothing.

    `cards` is `int64`, and the others are `float32`. Each call has its own, which it may keep or change.
    """

    lines: tuple[str, ...]
    boards: tuple[str, ...]
    cards: GpuArray
    pots: GpuArray
    stacks: GpuArray
    ranges: GpuArray

    def __len__(self) -> int:
        return len(self.lines)

    def __repr__(self) -> str:
        return f"<{len(self):,} GpuLeaves>"


def ask(leaf_values: Callable[[Leaves], object], question: dict[str, Any]) -> bytes:
    lines = tuple(question["lines"])
    leaves = Leaves(
        lines=lines,
        cards=np.frombuffer(question["cards"], dtype=np.uint8).reshape(len(lines), -1).astype(np.int64),
        pots=np.array(question["pots"]),
        stacks=np.array(question["stacks"]),
        ranges=np.frombuffer(question["ranges"]).reshape(PAIRS),
    )
    shape = leaves.ranges.shape
    answer = leaf_values(leaves)
    if is_on_gpu(answer):
        raise TypeError('the leaf function\'s values must be on the CPU, unless the solve has device="cuda"')
    values = real(answer, "the leaf function's values")
    if values.shape != shape:
        raise ValueError(f"the leaf function must return the shape {list(shape)}, not {list(values.shape)}")
    return values.tobytes()


def begin_on_gpu(
    leaf_values: Callable[[GpuLeaves], Any], lines: list[str], cards: list[int]
) -> Callable[[dict[str, Any]], object]:
    """Returns the function that answers each sweep's question with a capsule of DLPack."""
    texts: dict[str, Any] = {"lines": tuple(lines), "boards": _boards(np.reshape(cards, (len(lines), -1)))}

    def ask_on_gpu(question: dict[str, Any]) -> object:
        stream = question.pop("stream")
        answer = leaf_values(GpuLeaves(**texts, **question))
        if not is_on_gpu(answer):
            raise TypeError(
                f"the leaf function must return a tensor on the leaves' GPU, not a {type(answer).__name__} elsewhere; "
                'for arrays on the CPU, solve with device="cpu"'
            )
        return answer.__dlpack__(stream=stream)

    return ask_on_gpu


def _boards(cards: NDArray[np.int64]) -> tuple[str, ...]:
    return tuple(" ".join(CARDS[card] for card in board) for board in cards.tolist())
