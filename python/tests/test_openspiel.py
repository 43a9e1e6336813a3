import numpy as np
import pytest
from support import Pennies, no_guarantee

import regretta

pyspiel = pytest.importorskip("pyspiel")
policies = pytest.importorskip("open_spiel.python.policy")
nash_conv = pytest.importorskip("open_spiel.python.algorithms.exploitability").nash_conv

pytestmark = no_guarantee

GOOFSPIEL = "goofspiel(imp_info=True,num_cards=4,points_order=descending)"
FOREIGN = [
    "matrix_brps",
    "matrix_bos",
    "blotto(coins=4,fields=3,players=3)",
    "oshi_zumo(coins=4,size=1,horizon=3)",
    "first_sealed_auction(players=3,max_value=4)",
    "sheriff(max_bribe=2,max_items=2,num_rounds=2)",
    "tiny_hanabi",
    "trade_comm(num_items=2)",
    "nim(pile_sizes=1;2;2)",
    "python_kuhn_poker",
    "turn_based_simultaneous_game(game=blotto(coins=4,fields=3))",
]
BUILT_IN = [
    "kuhn_poker",
    "kuhn_poker( players=3 )",
    "leduc_poker",
    "leduc_poker(suit_isomorphism=true,starting_player=1)",
    "liars_dice(dice_sides=3)",
    "liars_dice(dice_sides=3,bidding_rule=reset-quantity)",
    "goofspiel(imp_info=True,num_cards=3,players=3)",
    GOOFSPIEL,
    f"turn_based_simultaneous_game(game={GOOFSPIEL})",
    "battleship(board_width=2,board_height=2,ship_sizes=[2],ship_values=[2],num_shots=2)",
    "dark_hex(board_size=2)",
]


def assert_agrees(solution, policy):
    assert solution.nash_conv > 1e-4
    assert nash_conv(policy.game, policy) == pytest.approx(solution.nash_conv, abs=1e-6)


@pytest.mark.parametrize("name", FOREIGN)
def test_openspiel_agrees_on_games_that_are_not_built_in(name):
    game = pyspiel.load_game(name)
    solution = regretta.solve(game, iterations=5, rule="cfr", out="game.rgt")
    policy = solution.to_openspiel()
    assert policy.game is game
    assert_agrees(solution, policy)
    assert_agrees(solution, regretta.Solution.load("game.rgt").to_openspiel())


@pytest.mark.parametrize("name", BUILT_IN)
def test_openspiel_agrees_on_built_in_games(name):
    # The default rule solves the smallest games exactly, which would leave no NashConv to compare.
    solution = regretta.solve(name, iterations=5, rule="cfr+")
    policy = solution.to_openspiel()
    assert str(policy.game).partition("(")[0] == name.partition("(")[0]
    assert_agrees(solution, policy)


def test_a_policy_may_be_for_the_game_in_turns():
    regretta.solve(GOOFSPIEL, iterations=5, out="goofspiel.rgt")
    solution = regretta.Solution.load("goofspiel.rgt")
    assert_agrees(
        solution, solution.to_openspiel(pyspiel.convert_to_turn_based(pyspiel.load_game(GOOFSPIEL)))
    )


def test_rows_are_in_the_order_of_openspiels_own_table():
    policy = regretta.solve("leduc_poker", iterations=1).to_openspiel()
    assert policy.state_lookup == policies.TabularPolicy(policy.game).state_lookup


def test_a_matrix_game_without_a_name_must_be_passed():
    payoffs = np.random.default_rng(3).normal(size=(3, 4))
    game = pyspiel.create_matrix_game(payoffs, -payoffs)
    regretta.solve(game, iterations=5, out="matrix.rgt")
    for solution in (regretta.Solution.load("matrix.rgt"), regretta.solve(payoffs, iterations=5)):
        with pytest.raises(ValueError, match="pass its"):
            solution.to_openspiel()
        assert_agrees(solution, solution.to_openspiel(game))


@pytest.mark.parametrize(("ours", "theirs"), [(Pennies(), "kuhn_poker"), ([[1, -1], [-1, 2]], "matrix_mp")])
def test_another_game_gets_no_policy(ours, theirs):
    with pytest.raises(ValueError, match="another game"):
        regretta.solve(ours, iterations=1).to_openspiel(pyspiel.load_game(theirs))


@pytest.mark.parametrize("name", ["leduc_poker", GOOFSPIEL])
def test_openspiels_policies_are_evaluated_as_openspiel_evaluates_them(name):
    game = pyspiel.load_game(name)
    noisy = policies.TabularPolicy(game).copy_with_noise(1, 2, np.random.RandomState(4))
    expected = nash_conv(game, noisy)
    for ours in (name, game):
        assert regretta.evaluate(ours, noisy).nash_conv == pytest.approx(expected, abs=1e-9)
    native = policies.python_policy_to_pyspiel_policy(noisy)
    assert regretta.evaluate(name, native).nash_conv == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "kind", "words"),
    [
        ("negotiation", ValueError, "samples its chance outcomes"),
        ("mfg_crowd_modelling", ValueError, "mean-field"),
        ("pig", ValueError, "no information state"),
        ("liars_dice_ir", ValueError, "perfect recall"),
        ("connect_four", MemoryError, "make the game smaller"),
    ],
)
def test_games_that_cannot_be_solved_say_why(name, kind, words):
    with pytest.raises(kind, match=words):
        regretta.solve(pyspiel.load_game(name))
