from pathlib import Path

import numpy as np
import pytest
from support import Pennies, no_guarantee, run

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
        ("tarok", ValueError, "regretta.Sampler"),
        ("mfg_crowd_modelling", ValueError, "mean-field"),
        ("pig", ValueError, "no information state"),
        ("trade_comm", MemoryError, "history_limit.*regretta.Sampler"),
        ("connect_four", MemoryError, "make the game smaller"),
    ],
)
def test_games_that_cannot_be_solved_say_why(name, kind, words):
    with pytest.raises(kind, match=words):
        regretta.solve(pyspiel.load_game(name))


POKER = (
    "universal_poker(betting=limit,numPlayers=2,numRounds=3,blind=1 1,raiseSize=1 1 1,firstPlayer=1 1 1,maxRaises=1 1 1,"
    "numSuits=1,numRanks=4,numHoleCards=1,numBoardCards=0 1 1)"
)


@pytest.mark.parametrize("name", ["goofspiel(num_cards=4,points_order=descending)", POKER])
def test_openspiels_best_response_to_a_refined_game_is_ours(name):
    game = pyspiel.load_game(name)
    with pytest.warns(regretta.RegrettaWarning, match="refined to perfect recall"):
        solution = regretta.solve(game, iterations=5, out="refined.rgt")
    assert run("export", "refined.rgt", "--out", "refined.efg").returncode == 0
    exported = pyspiel.load_efg_game(Path("refined.efg").read_text())
    assert nash_conv(exported, solution.to_openspiel(exported)) == pytest.approx(solution.nash_conv, abs=1e-9)
    with pytest.raises(ValueError, match="remembers"):
        solution.to_openspiel()

    with pytest.warns(regretta.RegrettaWarning, match="full game"):
        keyed = regretta.solve(game, iterations=5, recall="keyed")
    with pytest.warns(regretta.RegrettaWarning, match="refined to perfect recall"):
        evaluation = regretta.evaluate(game, keyed.to_openspiel())
    assert evaluation.nash_conv == pytest.approx(keyed.nash_conv, abs=1e-9)


@pytest.mark.filterwarnings("ignore:with an `alpha`")
def test_mmd_takes_the_steps_of_openspiels():
    from open_spiel.python.algorithms.mmd_dilated import MMDDilatedEnt

    game = pyspiel.load_game("kuhn_poker")
    theirs = MMDDilatedEnt(game, alpha=0.1, stepsize=0.5)
    for _ in range(20):
        theirs.update_sequences()
    ours = regretta.solve(
        game, rule="mmd(alpha=0.1,eta=0.5)", updates="simultaneous", strategy="current", iterations=20
    )
    form = regretta.SequenceForm(game)
    assert form.strategy(ours) == pytest.approx(form.strategy(theirs.get_policies()), abs=1e-9)


def test_a_game_is_sampled_alike_with_and_without_its_tree():
    samplers = [regretta.Sampler(pyspiel.load_game("kuhn_poker"), history_limit=limit) for limit in (None, 0)]
    tables = []
    for sampler in samplers:
        sampler.run(iterations=200)
        tables.append({each.name: (each.actions, each.frequencies.tolist()) for each in sampler.infosets()})
    assert [sampler.has_tree for sampler in samplers] == [True, False]
    assert tables[0] == tables[1] and len(tables[0]) == 12


def test_a_game_that_samples_its_chance_repeats_and_resumes():
    def sampled(*stops, out=None):
        sampler = regretta.Sampler(pyspiel.load_game("tarok"), "outcome", seed=3)
        for stop in stops:
            sampler.run(iterations=stop, out=out)
        return sorted((each.name, each.frequencies.tolist()) for each in sampler.infosets())

    sampled(2, out="tarok.rgt")
    whole = sampled(5)
    assert sampled(5, out="tarok.rgt") == whole
    assert len({name[:12] for name, _ in whole}) > 15
