"""Judges the GPU baseline's strategy in f64, with no help from the solver that it is compared with."""

import numpy as np

from efg import EMPTY, Reals, Tree


def nash_conv(tree: Tree, weights: Reals) -> float:
    """The NashConv of playing each infoset's sequences in proportion to their weights."""
    weight: list[float] = weights.tolist()
    plays = [1.0] * len(weight)
    for infoset in tree.infosets:
        total = sum(weight[infoset.start : infoset.stop])
        for sequence in range(infoset.start, infoset.stop):
            share = weight[sequence] / total if total > 0 else 1 / (infoset.stop - infoset.start)
            plays[sequence] = plays[infoset.parent] * share

    first, second = tree.sequences.T
    reach = np.array(plays)
    gains = np.zeros(len(reach))
    np.add.at(gains, first, tree.payoff * reach[second])
    np.add.at(gains, second, -tree.payoff * reach[first])

    best: list[float] = gains.tolist()
    for infoset in reversed(tree.infosets):
        best[infoset.parent] += max(best[infoset.start : infoset.stop])
    # Both best responses end up in the shared empty sequence, and the players' own values cancel.
    return best[EMPTY]
