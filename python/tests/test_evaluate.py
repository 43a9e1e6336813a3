from collections import defaultdict

import numpy as np
import pytest
from support import Pennies, polar, turn

import regretta
from regretta import evaluate


@pytest.mark.parametrize("policy", [lambda infoset: [0.5, 0.5], defaultdict(lambda: np.full(2, 0.5))])
def test_uniform_kuhn_poker_has_its_known_nash_conv(policy):
    evaluation = evaluate("kuhn_poker", policy)
    assert evaluation.values == pytest.approx([0.125, -0.125])
    assert (evaluation.nash_conv, evaluation.exploitability) == pytest.approx((11 / 12, 11 / 24))


def test_answers_go_by_player_and_by_the_names_of_actions():
    evaluation = evaluate(Pennies(), {(0, "hidden"): {"H": 1}, "hidden": {"T": 0.75, "H": 0.25}})
    assert evaluation.values == pytest.approx([-0.3125, 0.3125])
    assert evaluation.best_response_values == pytest.approx([0.625, 1.25])


def test_the_actions_of_a_matrix_go_by_index():
    assert evaluate([[1, 2], [3, 4]], {"P1": {1: 1}, "P2": {0: 1}}).values.tolist() == [3, -3]


def test_a_solutions_own_strategy_is_evaluated_as_it_was():
    solution = regretta.solve("leduc_poker", iterations=9)
    policy = {infoset.name: infoset.frequencies for infoset in solution.infosets}
    assert evaluate(solution, policy).nash_conv == pytest.approx(solution.nash_conv, rel=1e-12)


def test_a_solution_is_a_policy_in_a_game_with_the_same_choices():
    # Both play heads with probability 2/5, so each of the four outcomes has its known chance.
    pennies = regretta.solve([[2, -1], [-1, 1]], target=1e-9)
    assert evaluate([[1, 0], [0, 0]], pennies).values[0] == pytest.approx(0.16)

    # OOP's nuts, a third of the range, win 200 from one who always calls, and the bluffs, a sixth, lose 100.
    solution = regretta.solve(polar(), target="0.001%")
    calling = evaluate(polar().with_lock("allin", "call"), solution)
    assert (calling.values[0], calling.best_response_values[0]) == pytest.approx((50, 200 / 3), abs=0.1)
    with pytest.raises(ValueError, match="other actions"):
        evaluate(polar(stack=90), solution)
    with pytest.raises(TypeError, match="only one is of a hold'em spot"):
        evaluate("kuhn_poker", solution)


def test_a_locked_infoset_needs_no_answer():
    game = regretta.Locked(Pennies(), {(0, "hidden"): "H"})
    assert evaluate(game, {(1, "hidden"): [0.25, 0.75]}).values == pytest.approx([-0.3125, 0.3125])


def test_a_spots_policy_answers_for_each_hand_or_for_all():
    def honest(decision):
        if decision.player == 1:
            return {"call" if decision.line == "allin 100" else "check": 1}
        return [[combo[0] != "K", combo[0] == "K"] for combo in decision.combos]

    evaluation = evaluate(polar(), honest)
    assert evaluation.values == pytest.approx([200 / 3, 100 / 3])
    assert evaluation.best_response_values == pytest.approx([200 / 3, 200 / 3])


@pytest.mark.parametrize(
    ("game", "policy", "kind", "words"),
    [
        ("kuhn_poker", {"J": [1, 0]}, ValueError, "no entry for infoset"),
        ("kuhn_poker", lambda _: {"raise": 1}, ValueError, "its actions are check, bet"),
        ("kuhn_poker", lambda _: [1], ValueError, "has 2 actions"),
        ("kuhn_poker", lambda _: [0.5, 0.6], ValueError, "1.1"),
        ("kuhn_poker", lambda _: None, TypeError, "real numbers"),
        ("kuhn_poker", [0.5, 0.5], TypeError, "a policy is"),
        ("kuhn_poker", lambda _: 1 / 0, ZeroDivisionError, "zero"),
        (turn(), lambda _: np.ones((2, 22)), ValueError, "must have the shape"),
        (turn(), lambda _: [2, -1], ValueError, "-1|2"),
        (turn(), lambda _: 1 / 0, ZeroDivisionError, "zero"),
        (turn(), {}, TypeError, "a function of a Decision"),
    ],
)
def test_a_bad_policy_is_refused(game, policy, kind, words):
    with pytest.raises(kind, match=words):
        evaluate(game, policy)
