"""The GPU baseline: the method of GPU-CFR (Li and Huang, arXiv 2609.11923), written anew in PyTorch.

The histories lie in flat arrays by depth, with chance folded into the payoffs. An iteration of simultaneous
CFR+ is a fixed list of tensor operations, 19 and another 4 for each level below the root. It is recorded once
as a CUDA graph and then replayed, so that neither Python nor PyTorch's dispatcher is in the timed loop.
"""

from collections.abc import Callable

import numpy as np
import torch
from numpy.typing import ArrayLike

from efg import EMPTY, NOBODY, Reals, Tree


class GpuCfr:
    """Simultaneous CFR+ in f32. On the CPU, which has no graphs, the same operations run eagerly."""

    def __init__(self, tree: Tree, device: str) -> None:
        def indices(values: ArrayLike) -> torch.Tensor:
            return torch.tensor(np.ascontiguousarray(values), dtype=torch.int64, device=device)

        def reals(values: ArrayLike) -> torch.Tensor:
            return torch.tensor(np.ascontiguousarray(values), dtype=torch.float32, device=device)

        # The empty sequence gets an infoset to itself and so a probability of 1, which makes it the factor
        # for every move that is not the player's own.
        sizes = np.array([1, *(infoset.stop - infoset.start for infoset in tree.infosets)])
        self._infosets = len(sizes)
        self._infoset = indices(np.repeat(np.arange(len(sizes)), sizes))
        self._uniform = reals(np.repeat(1 / sizes, sizes))

        # By history. Reach has a column for each player; flattened, its index is 2 * history + player.
        moves = np.where(tree.mover[:, None] == np.arange(2), tree.sequences, EMPTY)
        self._levels = tree.levels[1:]
        self._parent = indices(tree.parent)
        self._move_by_player = indices(moves)
        self._move = indices(moves.max(axis=1))
        self._payoff = reals(tree.payoff)
        self._reach = reals(np.ones(moves.shape))

        # By edge, an action of a player. Values are the first player's, so the second's regret is the
        # difference the other way round; swapping the ends here saves multiplying by a sign.
        child = np.flatnonzero(tree.mover != NOBODY)
        parent, mover = tree.parent[child], tree.mover[child]
        sequence = tree.sequences[child, mover]
        self._edge_sequence = indices(sequence)
        self._edge_plus = indices(np.where(mover == 0, child, parent))
        self._edge_minus = indices(np.where(mover == 0, parent, child))
        self._edge_opponent = indices(2 * parent + 1 - mover)

        # By sequence. With perfect recall all its edges have the same own reach, so the average reads one.
        own_reach = np.zeros(sizes.sum(), np.int64)
        own_reach[sequence] = 2 * child + mover
        self._own_reach = indices(own_reach)
        self._regret = torch.zeros_like(self._uniform)
        self._average = torch.zeros_like(self._uniform)
        self._iteration = reals([0])

        self._on_gpu = self._regret.is_cuda
        self._advance = self._record() if self._on_gpu else self._step

    def iterate(self, iterations: int) -> None:
        """Returns once the device has finished."""
        advance = self._advance
        for _ in range(iterations):
            advance()
        if self._on_gpu:
            torch.cuda.synchronize()

    def average(self) -> Reals:
        """Each sequence's weight in the average strategy."""
        return np.asarray(self._average.cpu().numpy(), np.float64)

    def _step(self) -> None:
        totals = self._regret.new_zeros(self._infosets).index_add_(0, self._infoset, self._regret)
        total = totals[self._infoset]
        strategy = torch.where(total > 0, self._regret / total, self._uniform)

        reach, factor = self._reach, strategy[self._move_by_player]
        for level in self._levels:
            torch.mul(reach[self._parent[level]], factor[level], out=reach[level])

        value, probability = self._payoff.clone(), strategy[self._move]
        for level in reversed(self._levels):
            value.index_add_(0, self._parent[level], value[level] * probability[level])

        flat_reach = reach.view(-1)
        gain = (value[self._edge_plus] - value[self._edge_minus]) * flat_reach[self._edge_opponent]
        self._regret.index_add_(0, self._edge_sequence, gain).clamp_(min=0)
        self._iteration.add_(1)
        self._average.addcmul_(flat_reach[self._own_reach], self._iteration)

    def _record(self) -> Callable[[], None]:
        # Kernels load on first use, which must not happen during capture. That first use is then undone.
        self._step()
        for state in (self._regret, self._average, self._iteration):
            state.zero_()
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            self._step()
        replay: Callable[[], None] = graph.replay
        return replay
