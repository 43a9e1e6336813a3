import numpy as np
import pytest
from support import polar, turn
from test_threads import interrupted
from test_training import OnlyDLPack

import regretta
from regretta import CARDS, COMBOS, solve_depth_limited


def checked_down(leaves):
    betting = {"turn": {}, "river": {}}
    options = {"pots": leaves.pots, "stacks": leaves.stacks, "iterations": 0}
    return regretta.counterfactual_values(betting, leaves.boards, leaves.ranges, **options).values


def zeros(leaves):
    return np.zeros_like(leaves.ranges)


@pytest.mark.parametrize("deal", [True, False])
def test_with_leaves_that_are_checked_down_the_cut_game_is_the_whole_game(deal):
    spot = turn(river={})
    cut = solve_depth_limited(spot, checked_down, deal=deal, iterations=3)

    def policy(where):
        return cut.node(where.line).strategy[:, [COMBOS.index(combo) for combo in where.combos]].T

    whole = regretta.evaluate(spot, policy, precision="f64")
    assert cut.values == pytest.approx(whole.values)
    assert cut.cut_game_exploitability == pytest.approx(whole.exploitability)
    assert (cut.iterations, cut.stopped_by) == (3, "iterations")


def test_the_function_gets_all_leaves_once_a_sweep():
    asked = []

    def record(leaves):
        asked.append(leaves)
        return zeros(leaves)

    cut = solve_depth_limited(turn(stack={"oop": 200, "ip": 300}), record, iterations=2)
    leaves = asked[-1]
    assert (len(asked), len(leaves), leaves.ranges.shape) == (4, 3 * 48, (3 * 48, 2, 1326))
    assert (leaves.lines[-1], leaves.boards[-1]) == ("bet 50, call, As", "Td 9d 6d 2d As")
    assert (CARDS[leaves.cards[-1, 4]], leaves.pots[-1], list(leaves.stacks[-1])) == ("As", 200, [150, 250])
    assert leaves.ranges.sum(axis=2) == pytest.approx(1)

    node = cut.node("bet 50%")
    assert (node.line, node.kind, node.player, node.actions) == ("bet 50", "decision", 1, ("fold", "call"))
    assert (node.pot, list(node.stacks), node.values.shape) == (150, [150, 300], (2, 1326))
    assert [cut.node(line).kind for line in cut.lines].count("chance") == 3


def test_an_incentive_is_refused_since_the_leaves_would_lose_it():
    spot = turn(leak=[{"player": "ip", "action": "call", "incentive": 2}])
    with pytest.raises(ValueError, match="incentive"):
        solve_depth_limited(spot, zeros)


def test_a_river_is_solved_without_the_function():
    cut = solve_depth_limited(polar(), pytest.fail, target="0.02%")
    assert cut.values == pytest.approx([50, 50], abs=0.05)
    assert cut.node("allin").strategy[1, COMBOS.index("QhQd")] == pytest.approx(0.5, abs=0.01)
    with interrupted():
        solve_depth_limited(polar(), pytest.fail, time_limit=60)


def test_the_values_may_be_any_array_on_the_cpu():
    def halves(leaves):
        return np.full(leaves.ranges.shape, 0.5) * leaves.pots[:, None, None] * [[1], [0.5]]

    def solve(wrap):
        return list(
            solve_depth_limited(turn(), lambda leaves: wrap(halves(leaves)), deal=False, iterations=3).values
        )

    for wrap in (OnlyDLPack, np.asfortranarray, np.ndarray.tolist, lambda array: array.astype(np.float32)):
        assert solve(wrap) == solve(np.asarray)


@pytest.mark.parametrize(
    ("function", "error", "words"),
    [
        (lambda leaves: zeros(leaves) * np.nan, ValueError, "after `check, check, 2c`, .* returned NaN"),
        (lambda leaves: zeros(leaves) + 1e308, ValueError, "returned 1e308 .* within ±1e30"),
        (lambda leaves: zeros(leaves).swapaxes(0, 1), ValueError, r"\[144, 2, 1326\], not \[2, 144, 1326\]"),
        (lambda leaves: OnlyDLPack(zeros(leaves), device=2), TypeError, "must be on the CPU"),
        (lambda _: None, TypeError, "must be real numbers"),
        (lambda _: {}["its own"], KeyError, "its own"),
        ("network.pt", TypeError, "must be a function"),
    ],
)
def test_a_faulty_function_is_an_error(function, error, words):
    with pytest.raises(error, match=words):
        solve_depth_limited(turn(), function)


def test_the_device_must_be_named():
    with pytest.raises(ValueError, match="so name it"):
        solve_depth_limited(turn(), zeros, device="auto")
