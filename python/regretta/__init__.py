"""Solves imperfect-information games by counterfactual regret minimisation, on SIMD threads or a GPU.

    solution = regretta.solve("leduc_poker", target="0.01%")
    print(solution.values, solution.exploitability)

`solve` takes a game and gives a `Solution`, and `solve_many` a batch. A `Solver` goes step by step and takes new
ranges or payoffs, and `evaluate` measures a policy of your own. `Spot` describes a hold'em spot, and `Game` any
other rules. A `Cursor` reads any node of a solved spot, and `solve_boards` gives a `Report` of one spot on many boards.
A `SequenceForm` has the arrays for a rule of your own, and a `Sampler` solves games that are too large to build.
"""

import importlib
from typing import TYPE_CHECKING

from ._native import VERSION as __version__

__all__ = [
    "CARDS",
    "COMBOS",
    "Abstracted",
    "Arrays",
    "ClassFigures",
    "Comparison",
    "CounterfactualValues",
    "Cursor",
    "CutNode",
    "CutSolution",
    "Decision",
    "Evaluation",
    "Gain",
    "Game",
    "GpuArray",
    "GpuLeaves",
    "HandClass",
    "HandComparison",
    "HandStrategy",
    "Infoset",
    "InfosetStrategy",
    "Leak",
    "Leaves",
    "Locked",
    "LowerBound",
    "Node",
    "Pair",
    "PlayerComparison",
    "Progress",
    "Record",
    "RegrettaWarning",
    "Report",
    "ReportProgress",
    "ReportRow",
    "ReportTotals",
    "Rounded",
    "SampledInfoset",
    "Sampler",
    "SequenceForm",
    "Solution",
    "Solver",
    "Spot",
    "Strategies",
    "Texture",
    "TreeCursor",
    "Turn",
    "__version__",
    "apply_leaks",
    "best_response",
    "compare",
    "counterfactual_values",
    "evaluate",
    "exploit_gain",
    "freeze",
    "hand_class",
    "report_solutions",
    "round_strategy",
    "solve",
    "solve_boards",
    "solve_depth_limited",
    "solve_many",
    "strategies",
    "texture",
]

if TYPE_CHECKING:
    from . import graphs as graphs
    from ._abstraction import Abstracted
    from ._classes import HandClass, Texture, hand_class, texture
    from ._compare import Comparison, HandComparison, Pair, PlayerComparison, Rounded, compare, round_strategy
    from ._cursor import Cursor, TreeCursor
    from ._depth import CutNode, CutSolution, solve_depth_limited
    from ._evaluate import best_response, evaluate
    from ._game import Game, Turn
    from ._leaks import Gain, Leak, apply_leaks, exploit_gain, freeze
    from ._leaves import GpuArray, GpuLeaves, Leaves
    from ._locks import Locked
    from ._many import solve_many
    from ._ranges import COMBOS
    from ._records import (
        Decision,
        Evaluation,
        HandStrategy,
        Infoset,
        InfosetStrategy,
        Node,
        Progress,
        Record,
        ReportProgress,
    )
    from ._report import ClassFigures, Report, ReportRow, ReportTotals, report_solutions, solve_boards
    from ._sampler import LowerBound, SampledInfoset, Sampler
    from ._sequences import Arrays, SequenceForm
    from ._solution import Solution
    from ._solver import Solver, solve
    from ._spot import Spot
    from ._strategies import Strategies, strategies
    from ._training import CARDS, CounterfactualValues, counterfactual_values
    from ._warnings import RegrettaWarning
else:
    # The names load on first use, so that the command starts without NumPy and its threads.
    _HOMES = (
        "_abstraction",
        "_classes",
        "_compare",
        "_cursor",
        "_depth",
        "_evaluate",
        "_game",
        "_leaks",
        "_leaves",
        "_locks",
        "_many",
        "_ranges",
        "_records",
        "_report",
        "_sampler",
        "_sequences",
        "_solution",
        "_solver",
        "_spot",
        "_strategies",
        "_training",
        "_warnings",
    )

    def __getattr__(name):
        if name == "graphs":
            return importlib.import_module(".graphs", __name__)
        if name not in __all__:
            raise AttributeError(f"module 'regretta' has no attribute {name!r}")
        for home in _HOMES:
            members = vars(importlib.import_module(f".{home}", __name__))
            globals().update({public: members[public] for public in __all__ if public in members})
        return globals()[name]

    def __dir__():
        return __all__
