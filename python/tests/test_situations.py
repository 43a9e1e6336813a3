"""Tournaments, the preflop and bunching."""

import pickle

import numpy as np
import pytest

import regretta

CHECKED = {"flop": {}, "turn": {}, "river": {}}
BLINDS = {"stack": 20, "posted": {"oop": 1, "ip": 0.5}, "ranges": {"oop": "QQ, KJs", "ip": "JJ, AQs"}}
ICM = {"payouts": np.array([50, 30, 20]), "others": [30, 10], "bounty": {"ip": 2}}


def test_a_preflop_solution_leads_to_the_spot_of_any_flop():
    later = {**CHECKED, "flop": {"bet": "50%"}}
    spot = regretta.Spot(**BLINDS, **later, flops=["Ks9d4c: 2", "Ah7h7d"], preflop={"raise": "3x"})
    assert (spot.board, spot.root_player, spot.decision_nodes["preflop"] > 0) == ((), 1, True)
    solution = regretta.solve(spot, iterations=20, device="cpu")
    assert solution.node("").board == ()
    deal = solution.as_solved().cursor("raise, call")
    assert [len(child.board) for child in deal.children()] == [3, 3] and len(deal.flops) == 2
    assert solution.subgame("raise, call, Td9d6h").board == ("Td", "9d", "6h")
    assert regretta.Spot(**spot.to_dict()).to_toml() == spot.to_toml()


def test_a_tournament_has_prize_money_and_chips():
    spot = pickle.loads(pickle.dumps(regretta.Spot(**BLINDS, **CHECKED, icm=ICM, preflop={"raise": "allin"})))
    with pytest.warns(regretta.RegrettaWarning, match="no guarantee"):
        solution = regretta.solve(spot, iterations=20, device="cpu")
    assert solution.pot_value == spot.pot_value == solution.cursor().pot_value != spot.pot
    assert list(solution.risk_premiums) == list(spot.risk_premiums)
    assert spot.in_chips("ip", solution.values[1]) == solution.values_in_chips[1]
    hand = solution.node("").hands["JsJh"]
    assert spot.in_chips("ip", hand.action_values)[0] == pytest.approx(-0.5, abs=0.001)
    assert hand.chips == spot.in_chips("ip", hand.value)


@pytest.mark.parametrize("folded", [["KdKc"], "KdKc", [{"KdKc": 0.5}], [np.array(regretta.COMBOS) == "KdKc"]])
def test_folded_ranges_take_every_form_of_a_range(folded):
    ranges = {"oop": "AsAh", "ip": "KsKh", "folded": folded}
    spot = regretta.Spot(board="Qs 9d 7h 2c", pot=1, stack=1, ranges=ranges, turn={}, river={})
    assert list(regretta.solve(spot, iterations=0).equity) == pytest.approx([1, 0])
    assert regretta.Spot(**spot.to_dict()).to_toml() == spot.to_toml()


def test_a_number_of_boards_is_a_built_in_subset():
    spot = {"pot": 1, "stack": 1, "ranges": {"oop": "AKs", "ip": "QQ"}, **CHECKED}
    assert len(regretta.solve_boards(spot, 10, iterations=0).rows) == 10
    with pytest.raises(ValueError, match="built-in subsets"):
        regretta.solve_boards(spot, -1)
