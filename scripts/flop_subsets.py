"""Chooses the built-in subsets of flops, and writes them to crates/regretta/src/holdem/flops. It needs the Python package,
and about a quarter of an hour.

What a flop is worth to a hand beyond its showdowns depends on how often the hand is strong, weak or blocked there. So a flop's
features are, for each of the 169 starting hands, the mean over its combos of a few powers of their equity against any two cards,
with 0 for a combo that the flop blocks. A subset is the flops and weights whose mean features come closest to those of all flops.
It is grown one flop at a time, and then each is swapped for the best other until none changes. Nothing is random.
"""

import itertools
from collections import Counter
from pathlib import Path

import numpy as np
import regretta
from numpy.typing import NDArray

Array = NDArray[np.float64]

FOLDER = (
    Path(__file__).resolve().parent.parent
    / "crates"
    / "regretta"
    / "src"
    / "holdem"
    / "flops"
)
SIZES = (10, 25, 50, 100, 200)
POWERS = (0, 1, 2, 4, 8)
# This share of a flop's mean squared error is the price of its weight's square, which keeps the weights even and positive.
EVENNESS = 0.05


def distinct_flops() -> Counter[str]:
    """Counts the flops that each stands for. It is the highest of its class."""
    renamings = list(itertools.permutations(range(4)))
    counts: Counter[str] = Counter()
    for cards in itertools.combinations(range(52), 3):
        images = (
            sorted((card // 4 * 4 + suits[card % 4] for card in cards), reverse=True)
            for suits in renamings
        )
        counts["".join(regretta.CARDS[card] for card in max(images))] += 1
    return counts


def features(flop: str, hands: NDArray[np.intp]) -> Array:
    """`hands` numbers each combo's starting hand. A hand counts by its combos."""
    ranges = {"oop": "any", "ip": "any"}
    spot = regretta.Spot(
        board=flop, pot=1, stack=1, ranges=ranges, flop={}, turn={}, river={}
    )
    equity = regretta.solve(spot, iterations=0, device="cpu").cursor().equity("oop")
    live = ~np.isnan(equity)
    sums = [
        np.bincount(hands, live * np.nan_to_num(equity) ** power) for power in POWERS
    ]
    return np.concatenate(sums / np.sqrt(np.bincount(hands)))


def weights_of(errors: Array, chosen: list[int]) -> Array:
    """Returns the best weights times a factor, which is one over their squared error."""
    return np.linalg.solve(errors[np.ix_(chosen, chosen)], np.ones(len(chosen))).astype(
        np.float64
    )


def best_addition(errors: Array, chosen: list[int]) -> int:
    """Returns the flop that lowers the squared error most, by the Schur complement, and gets a positive weight."""
    across = errors[chosen]
    explained = np.linalg.solve(errors[np.ix_(chosen, chosen)], across)
    wanted = 1 - explained.sum(axis=0)
    left = np.diag(errors) - (across * explained).sum(axis=0)
    left[chosen] = np.inf
    return int(np.argmax(np.maximum(wanted, 0) ** 2 / left))


def choose(errors: Array, size: int) -> list[int]:
    """`errors` has the products of the flops' deviations from the mean."""
    chosen: list[int] = []
    while len(chosen) < size:
        chosen.append(best_addition(errors, chosen))
    before = None
    while before != set(chosen):
        before = set(chosen)
        for _ in range(size):
            chosen = [*chosen[1:], best_addition(errors, chosen[1:])]
    return sorted(chosen, reverse=True)


def main() -> None:
    counts = distinct_flops()
    flops = sorted(
        counts, key=lambda flop: ["23456789TJQKA".index(rank) for rank in flop[::2]]
    )
    names = [
        combo[0] + combo[2] + str(combo[1] == combo[3]) for combo in regretta.COMBOS
    ]
    hands = np.unique(names, return_inverse=True)[1]
    by_flop = np.array([features(flop, hands) for flop in flops])
    deviations = by_flop - np.average(
        by_flop, axis=0, weights=[counts[flop] for flop in flops]
    )
    errors = deviations @ deviations.T
    errors += EVENNESS * np.diag(errors).mean() * np.eye(len(flops))

    for size in SIZES:
        chosen = choose(errors, size)
        weights = weights_of(errors, chosen)
        shares = zip(chosen, counts.total() * weights / weights.sum(), strict=True)
        lines = "".join(f"{flops[flop]}: {weight:.1f}\n" for flop, weight in shares)
        (FOLDER / f"{size}.txt").write_text(lines)


if __name__ == "__main__":
    main()
