"""Depth-limited solves: one street, with a function's values in the place of the later ones."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from . import _leaves, _native, _options
from ._arrays import Array, frozen
from ._leaves import GpuLeaves, Leaves
from ._options import Time
from ._ranges import COMBOS
from ._spot import Spot


@dataclass(frozen=True, eq=False, kw_only=True, slots=True)
class CutNode:
    """A node of a `CutSolution`. The last four arrays have a column for each of `COMBOS`, with 0 where it is blocked.

    Attributes:
        line: The actions from the root, with amounts in chips.
        kind: `"decision"`, `"fold"`, `"showdown"`, or `"chance"` where the leaves lie.
        player: Who acts at a decision: 0 for OOP, 1 for IP.
        pot: The pot, with the bets so far.
        stacks: What OOP and IP have behind.
        actions: The name of each action of a decision.
        strategy: A row for each action, with the probability that each combo takes it.
        ranges: For OOP and IP, each combo's weight at the root times the probabilities of its actions on the way.
        values: Each player's counterfactual values against the other's range here, if both follow the strategy. They
            count the chips taken from the pot, less those put in after this node.
        best_response_values: The same if the combo best responds for the rest of the street, as in
            `counterfactual_values`.
    """

    line: str
    kind: str
    player: int | None
    pot: float
    stacks: Array
    actions: tuple[str, ...]
    strategy: Array
    ranges: Array
    values: Array
    best_response_values: Array

    def __repr__(self) -> str:
        return f"<CutNode at the {self.kind} after {self.line!r}>"


class CutSolution:
    """The average strategy of one street, and what it is worth in the cut game. It comes from `solve_depth_limited`.

    The cut game ends at the leaves, and each pays the mean of the leaf function's answers, with the weights that the
    iterations have in the strategy.

    Attributes:
        iterations: How many were run.
        stopped_by: `"target"`, `"iterations"` or `"time"`.
        values: Each player's expected payoff.
        excess: By how many chips the leaves' answers pay the two players more than there is. Half of it has been
            taken from each of the `values`. With rake it is not known, and is 0.
        cut_game_exploitability: The mean over the players of what each would gain by a best response on this street,
            in chips. It takes the leaf function at its word, so it says nothing of how right that is.
        cut_game_exploitability_pct_pot: The same in per cent of the pot.
        lines: The line of every node of the street, from the root on.
    """

    iterations: int
    stopped_by: str
    values: Array
    excess: float
    cut_game_exploitability: float
    cut_game_exploitability_pct_pot: float
    lines: tuple[str, ...]
    _solution: _native.CutSolution

    def __init__(self) -> None:
        raise TypeError("a cut solution comes from regretta.solve_depth_limited")

    def node(self, line: str = "") -> CutNode:
        """Returns the strategy and the values after these actions, such as `"check, bet 33%"`.

        Raises:
            ValueError: If a step does not exist, or the line goes past the street.
        """
        fields = self._solution.node(line)
        for name in ("strategy", "ranges", "values", "best_response_values"):
            fields[name] = np.frombuffer(fields[name]).reshape(-1, len(COMBOS))
        return CutNode(**{**fields, "stacks": frozen(fields["stacks"]), "actions": tuple(fields["actions"])})

    def __repr__(self) -> str:
        return (
            f"<CutSolution after {self.iterations:,} iterations, "
            f"cut game's exploitability {self.cut_game_exploitability_pct_pot:.3g}% of the pot>"
        )


def solve_depth_limited(
    spot: Spot,
    leaf_values: Callable[[Leaves], object] | Callable[[GpuLeaves], object],
    *,
    deal: bool = True,
    target: float | str | None = None,
    iterations: float | None = None,
    time_limit: Time | None = None,
    rule: str | None = None,
    updates: str | None = None,
    device: str = "cpu",
    memory_limit: float | str | None = None,
    gpu_memory_limit: float | str | None = None,
) -> CutSolution:
    """Solves the street on which a spot starts, and takes what the rest of the hand is worth from a function.

    The leaves are where the betting would go on after the next card. Folds and called all-ins are evaluated exactly. The
    other keywords are those of `solve`, and `target` is for the cut game's exploitability.

    Args:
        leaf_values: Gets all `Leaves`, and returns `[L, 2, 1326]` values as `counterfactual_values` does: as an array,
            or anything on the CPU with `__array__` or `__dlpack__`. It is called twice an iteration, or once with
            `updates="simultaneous"`, and never if no betting follows. Its exception comes through as it is.
        deal: Whether a line has a leaf for every card that can come. Otherwise it has one, before that card.
        device: With `"cuda"` or `"cuda:N"` the street is solved on that GPU. The function then gets `GpuLeaves`, and
            returns a tensor of floats there. It decides what the function is given, so it cannot be `"auto"`.

    Raises:
        ValueError: If an option is not valid, a card comes at the spot's root, the spot has an incentive, or the
            function returns another shape or a value that is NaN or past ±1e30.
    """
    job = _options.job(locals())
    if not isinstance(spot, Spot):
        raise TypeError(f"the spot must be a regretta.Spot, not {type(spot).__name__}")
    if not callable(leaf_values):
        raise TypeError(f"leaf_values must be a function, not {leaf_values!r}")

    function: Callable[[Any], object] = leaf_values
    if job.device == "auto":
        raise ValueError('the device decides what the leaf function is given, so name it: "cpu" or "cuda"')
    if job.device == "cpu":
        native = _native.solve_depth_limited(spot._spot, bool(deal), job, partial(_leaves.ask, function))
    else:
        begin = partial(_leaves.begin_on_gpu, function)
        native = _native.solve_depth_limited_on_gpu(spot._spot, bool(deal), job, begin)
    summary = native.summary()
    solution = object.__new__(CutSolution)
    vars(solution).update(
        summary, values=frozen(summary["values"]), lines=tuple(summary["lines"]), _solution=native
    )
    return solution
