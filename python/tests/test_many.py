import pytest
from support import Pennies, polar, turn

import regretta


def rivers(count):
    return [
        polar(board=f"Ks 9d 7h 4c {rank}s", pot=100 + index)
        for index, rank in zip(range(count), "2568" * count)
    ]


def assert_as_alone(games, device):
    for game, solution in zip(games, regretta.solve_many(games, target="0.1%", device=device), strict=True):
        alone = regretta.solve(game, target="0.1%", device=device)
        assert solution.game is game
        assert (solution.iterations, solution.nash_conv) == (alone.iterations, alone.nash_conv)
        assert (solution.device, set(solution.seconds)) == (alone.device, set(alone.seconds))


def test_games_of_every_kind_get_the_answers_of_single_solves_in_order():
    assert_as_alone(["kuhn_poker", turn(), [[1, -1], [-2, 3]], polar(), Pennies()], "cpu")


@pytest.mark.gpu
def test_rivers_on_the_gpu_get_the_answers_of_single_solves():
    assert_as_alone([*rivers(40), turn(), "leduc_poker"], "cuda")


def test_a_bad_game_costs_no_other_its_solution():
    saved = regretta.solve("kuhn_poker", iterations=1)
    games = ["chess", polar(), "missing.toml", None, saved, "kuhn_poker"]
    results = regretta.solve_many(iter(games), iterations=50, precision=16)
    kinds = [ValueError, regretta.Solution, FileNotFoundError, TypeError, ValueError, ValueError]
    assert [type(result) for result in results] == kinds
    assert results[1].iterations == 50
    assert "starts afresh" in str(results[4])


def test_bad_arguments_are_raised_and_no_games_give_no_results():
    assert regretta.solve_many([]) == []
    with pytest.raises(ValueError, match="nonsense"):
        regretta.solve_many([polar()], rule="nonsense")
    with pytest.raises(TypeError, match="a list of games"):
        regretta.solve_many("kuhn_poker")


def test_a_warning_is_told_once_for_the_batch():
    with pytest.warns(regretta.RegrettaWarning, match="only the average") as told:
        regretta.solve_many(rivers(3), iterations=5, strategy="current")
    assert len(told) == 1
