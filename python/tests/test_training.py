import numpy as np
import pytest
from support import POLAR, polar, run_examples, turn
from test_threads import interrupted

import regretta
from regretta import CARDS, COMBOS, counterfactual_values

BOARD = POLAR["board"]


def ranges_of(spot, rows=1):
    return np.array([[spot.ranges["oop"], spot.ranges["ip"]]] * rows)


class OnlyDLPack:
    def __init__(self, array, device=1):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = lambda: (device, 0)


def test_each_row_has_the_closed_form_of_its_own_pot_and_stacks():
    pots, bets = np.array([100, 30, 8]), np.array([100, 15, 24])
    for stacks in (bets, np.stack([bets + 5, bets], axis=1)):
        betting = {"river": POLAR["river"]}
        data = counterfactual_values(
            betting, BOARD, ranges_of(polar(), 3), pots=pots, stacks=stacks, target="0.001%"
        )
        # Aces are in no range. They beat six combos of queens, which call so that a bluff breaks even.
        aces = data.values[:, 0, COMBOS.index("AhAd")]
        assert aces == pytest.approx(6 * (pots + bets * pots / (pots + bets)), rel=1e-3)
        assert not data.values[:, :, COMBOS.index("KsKd")].any()
        assert data.exploitability == pytest.approx(data.exploitability_pct_pot * pots / 100)
        assert (list(data.stopped_by), data.errors) == (["target"] * 3, {})


def test_a_turn_and_a_river_have_the_values_of_their_solves():
    spots = [turn(), regretta.Spot(**{**turn().to_dict(), "board": "Td 9d 6d 2d As", "turn": None})]
    options = {"iterations": 10, "precision": "f64"}
    data = counterfactual_values(turn(), [spot.board for spot in spots], ranges_of(turn(), 2), **options)
    holds = np.array([[card in combo for card in CARDS] for combo in COMBOS], dtype=float)
    apart = holds @ holds.T == 0
    for spot, values in zip(spots, data.values, strict=True):
        [[oop, ip]] = ranges_of(spot)
        means = (values * [oop, ip]).sum(axis=1) / (oop @ apart @ ip)
        assert means == pytest.approx(regretta.solve(spot, **options).best_response_values)
    assert list(data.iterations) == [10, 10]


def test_any_type_and_layout_of_the_same_numbers_gives_the_same_values():
    ranges = ranges_of(polar(), 2) / 2
    expected = counterfactual_values(polar(), BOARD, ranges, iterations=5).values
    numbers = np.array([[CARDS.index(card) for card in BOARD.split()]] * 2, dtype=np.int8)
    strided = np.repeat(ranges, 2, axis=2)[:, :, ::2]
    for boards, same in [
        (numbers, ranges.astype(np.float32)),
        ([BOARD, BOARD.split()], np.asfortranarray(ranges)),
        (BOARD, strided),
        (BOARD, OnlyDLPack(ranges)),
    ]:
        assert np.array_equal(counterfactual_values(polar(), boards, same, iterations=5).values, expected)
    assert counterfactual_values(polar(), [], ranges[:0]).values.shape == (0, 2, 1326)


def test_a_row_that_cannot_be_solved_is_nan_and_says_why():
    ranges = ranges_of(polar(), 4)
    ranges[0, 1] = 0
    ranges[2, 0, -1] = np.nan
    with pytest.warns(regretta.RegrettaWarning, match="3 of 4 rows .* such as row 0: .*`ip` is empty"):
        data = counterfactual_values(polar(), [BOARD] * 3 + ["Ks Ks 2c"], ranges, iterations=5)
    assert list(data.stopped_by) == ["error", "iterations", "error", "error"]
    assert list(data.solved) == list(np.isfinite(data.values).any(axis=(1, 2))) == [False, True, False, False]
    assert "`AsAh` has the weight NaN" in str(data.errors[2])
    assert "`Ks` twice" in str(data.errors[3])


@pytest.mark.parametrize(
    ("changes", "error", "words"),
    [
        ({"ranges": np.ones((2, 1326))}, ValueError, r"\[N, 2, 1326\], not \[2, 1326\]"),
        ({"ranges": np.zeros((2, 2, 1326))}, ValueError, "is empty"),
        ({"ranges": OnlyDLPack(np.ones((2, 2, 1326)), device=2)}, TypeError, "must be on the CPU"),
        ({"boards": [BOARD]}, ValueError, "1 boards and 2 pairs"),
        ({"boards": [[0, 1, 2, 3, -1]] * 2}, ValueError, "no card"),
        ({"boards": np.ones((2, 5))}, TypeError, "whole numbers"),
        ({"pots": [1, 2, 3]}, ValueError, "pots must be"),
        ({"stacks": np.ones((2, 3))}, ValueError, "stacks must be"),
        ({"spot": 3}, TypeError, "not int"),
        ({"memory_limit": "1kB"}, MemoryError, "memory limit"),
    ],
)
def test_what_is_wrong_with_the_whole_call_is_raised(changes, error, words):
    with pytest.raises(error, match=words):
        counterfactual_values(
            **{"spot": polar(), "boards": BOARD, "ranges": ranges_of(polar(), 2), **changes}
        )


def test_a_leak_holds_on_another_street_unless_it_names_a_line():
    leak = {"player": "ip", "street": "river", "action": "call", "never": True}
    river = {"boards": "Td 9d 6d 2d As", "ranges": ranges_of(turn()), "iterations": 3}
    oop = counterfactual_values(turn(leak=[leak]), **river).values[0, 0]
    # IP has three combos each of tens and nines, six of jacks and three of AQs, and folds them all.
    assert oop[COMBOS.index("4c3c")] == pytest.approx(15 * 100)
    with pytest.raises(ValueError, match="start on the turn"):
        counterfactual_values(turn(leak=[{**leak, "line": "check"}]), **river)


def test_a_leak_is_left_out_of_a_row_where_it_fits_no_decision():
    betting = {"bet": ["100%"], "raise": ["allin"]}
    plain = turn(turn=betting, river=betting, stack=900)
    leaks = [
        {"player": "ip", "street": street, "action": "raise", "never": True} for street in ("turn", "river")
    ]
    leaky = regretta.Spot(**plain.to_dict(), leak=leaks)
    # In the second row a bet is all-in, so nobody can raise.
    rows = {"boards": "Td 9d 6d 2d As", "ranges": ranges_of(plain, 2), "stacks": [900, 50], "iterations": 3}
    expected, got = (counterfactual_values(spot, **rows).values for spot in (plain, leaky))
    assert not np.array_equal(got[0], expected[0])
    assert np.array_equal(got[1], expected[1])


def test_a_lock_in_chips_is_not_taken_for_another_size_in_another_pot():
    lock = [{"line": "bet 50%", "strategy": "call"}]
    keys = {**POLAR, "pot": 20, "river": {"oop": {"bet": ["25%", "50%"]}}, "lock": lock}
    row = {"boards": BOARD, "ranges": ranges_of(polar()), "target": "0.01%"}
    for spot, pot in [(keys, 40), (regretta.Spot(**keys), 20)]:
        # The kings bet half of the pot, and six combos of queens must call.
        kings = counterfactual_values(spot, pots=pot, **row).values[0, 0, COMBOS.index("KhKd")]
        assert kings == pytest.approx(6 * 1.5 * pot)
    with pytest.raises(ValueError, match="names `bet 10` in chips"):
        counterfactual_values(regretta.Spot(**keys), pots=40, **row)


def test_a_frozen_player_holds_on_the_spots_own_board_only():
    solution = regretta.solve(polar(), iterations=3, precision="f64")
    frozen = regretta.freeze(solution, "ip")
    ranges = ranges_of(polar())
    oop = counterfactual_values(frozen, BOARD, ranges, iterations=50).values[0, 0]
    assert oop @ ranges[0, 0] / (9 * 6) == pytest.approx(solution.best_response_values[0], rel=1e-5)
    with pytest.raises(ValueError, match="fit no other board"):
        counterfactual_values(frozen, "Ks 9d 7h 4c 2h", ranges)
    with pytest.raises(ValueError, match="fit no other board"):
        regretta.solve_boards(frozen, ["Ks 9d 7h 4c 2h"])
    with pytest.raises(ValueError, match="no place for them"):
        frozen.to_dict()


def test_ctrl_c_keeps_the_rows_that_are_solved():
    # Only the first row has no choice that matters, and so meets the target.
    ranges = np.concatenate([ranges_of(polar(ranges={"oop": "KK", "ip": "KK,QQ"})), np.ones((2, 2, 1326))])
    betting = {"pot": 1, "stack": 9, "river": {"bet": ["50%"], "raise": ["allin"]}}
    with interrupted(after=1) as raised:
        counterfactual_values(betting, BOARD, ranges, target=1e-7, precision="f64", time_limit=60, threads=1)
    data = raised.value.results
    assert list(data.stopped_by) == ["target", "interrupt", "interrupt"]
    assert np.isfinite(data.values[0]).all()
    assert np.isnan(data.values[1:]).all()


def test_many_nodes_are_those_of_the_solution_as_solved():
    solution = regretta.solve(turn(), target="0.5%")
    assert regretta.strategies(solution).lines == ("", "check", "check, bet 50", "bet 50")
    nodes = regretta.strategies(solution, under="bet 50, call")
    assert len(nodes) == 48 * 4
    assert len(regretta.strategies(solution, until="river")) == 4 + 3 * 48 * 4

    some = regretta.strategies(solution, ["bet 50%", "bet 50, call, As, check"])
    assert (some.lines[0], some.boards[1][-1], list(some.players)) == ("bet 50", "As", [1, 1])
    assert np.array_equal(some.strategy[1], nodes.strategy[nodes.lines.index(some.lines[1])])
    for index, line in enumerate(some.lines):
        at = solution.as_solved().cursor(line)
        assert np.array_equal(some.strategy[index], at.strategy())
        assert np.array_equal(some.ranges[index], [at.range("oop"), at.range("ip")])
        assert (some.actions[index], some.reach[index]) == (at.actions, at.reach)
        gains = at.action_values("ip").max(axis=0) - at.values("ip")
        assert some.local_loss_pct_pot[index] == pytest.approx(100 * at.mean("ip", gains) / at.pot, abs=1e-9)


def test_nodes_with_fewer_actions_are_padded_with_zeros():
    solution = regretta.solve(polar(), iterations=5)
    nodes = regretta.strategies(solution, ["check", "allin"])
    assert nodes.actions == (("check",), ("fold", "call"))
    assert nodes.strategy.sum(axis=(1, 2)) == pytest.approx([6, 6])
    assert not nodes.strategy[0, 1].any()
    assert regretta.strategies(solution, []).strategy.shape == (0, 0, 1326)


@pytest.mark.parametrize(
    ("keywords", "error", "words"),
    [
        ({"lines": ["check, check"]}, ValueError, "the river comes"),
        ({"lines": "check"}, TypeError, "a list of lines"),
        ({"lines": [""], "until": "turn"}, TypeError, "either"),
        ({"under": "bet, fold"}, ValueError, "the betting is over"),
        ({"under": "check, check", "until": "turn"}, ValueError, "the turn is over"),
        ({"until": "river", "memory_limit": "1MB"}, MemoryError, "memory limit"),
    ],
)
def test_nodes_that_cannot_be_read_are_refused(keywords, error, words):
    with pytest.raises(error, match=words):
        regretta.strategies(regretta.solve(turn(), iterations=1), **keywords)


def test_the_examples_for_bots_run():
    run_examples("bots.md")
    saved = np.load("rivers.npz")
    assert saved["ranges"].sum(axis=2) == pytest.approx(1, abs=1e-5)
    # The means add up to the pot, times the share of the pairs that can be dealt.
    assert (saved["ranges"] * saved["values"]).sum(axis=(1, 2)) == pytest.approx(990 / 1081, abs=0.03)
