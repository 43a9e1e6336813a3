import numpy as np
import pytest
from support import polar, turn

import regretta
from regretta import COMBOS, HandClass, Texture

NUTS, AIR, CATCHER = (COMBOS.index(combo) for combo in ("KhKd", "3h3d", "QhQd"))


@pytest.fixture(scope="module")
def root():
    return regretta.solve(polar(), target="0.001%").cursor()


def test_both_players_of_a_polar_river_have_their_known_arrays(root):
    assert (root.kind, root.player, root.actions) == ("decision", 0, ("check", "allin 100"))
    assert root.strategy()[:, [NUTS, AIR]] == pytest.approx(np.array([[0, 0.75], [1, 0.25]]), abs=0.05)
    assert root.frequencies() == pytest.approx([0.5, 0.5], abs=0.01)
    assert root.values("oop")[[NUTS, AIR]] == pytest.approx([150, 0], abs=0.5)
    assert root.values("ip")[CATCHER] == root.values(1)[CATCHER] == pytest.approx(50, abs=0.5)
    assert root.action_values("ip")[:, CATCHER] == pytest.approx([100, 0], abs=0.5)
    assert root.equity(0)[[NUTS, AIR]].tolist() == [1, 0]
    assert root.mean(1, root.equity(1)) == pytest.approx(2 / 3)
    assert root.probabilities(0)[NUTS] == pytest.approx(1 / 9)
    assert (np.isnan(root.values(0)).sum(), len(root.combos(0)), root.range(0).sum()) == (1326 - 9, 9, 9)
    assert not root.values(0).flags.writeable


def test_terminals_have_their_payoffs_and_no_actions(root):
    fold, call = root.play("allin").children()
    assert (fold.kind, call.kind, call.player, call.actions) == ("fold", "showdown", None, ())
    assert (call.line, call.pot, call.committed.tolist()) == ("allin 100, call", 300, [100, 100])
    assert fold.values(0)[[NUTS, AIR]] == pytest.approx([100, 100])
    assert call.values(0)[[NUTS, AIR]] == pytest.approx([200, -100])
    assert call.reach == pytest.approx(0.25, abs=0.01)
    assert call.strategy().shape == call.action_values(0).shape == (0, 1326)
    assert (list(call.children()), call.parent.line, root.parent) == ([], "allin 100", None)


def test_a_chance_node_is_the_mean_of_its_cards():
    chance = regretta.solve(turn(), iterations=20).cursor("bet 50%, call")
    assert (chance.kind, chance.line, len(chance.cards)) == ("chance", "bet 50, call", 48)
    rivers = list(chance.children())
    assert [river.board[-1] for river in rivers] == list(chance.cards)
    assert sum(river.reach for river in rivers) == pytest.approx(chance.reach)
    total = sum(river.reach * river.mean(1, river.values(1)) for river in rivers)
    assert total / chance.reach == pytest.approx(chance.mean(1, chance.values(1)))


def test_a_cursor_outlives_its_solution_and_its_solver():
    solver = regretta.Solver(turn())
    cursor = solver.run(iterations=3).cursor("check")
    solver.step(20)
    expected = regretta.solve(turn(), iterations=3).node("check").hands["JhJc"]
    assert cursor.strategy()[:, COMBOS.index("JhJc")].tolist() == expected.strategy.tolist()


def test_a_cursor_shows_locks_and_rivers_that_were_left_out():
    regretta.solve(turn().with_lock("", hands={"QhQc": "check"}), iterations=5).save("a.rgt", no_rivers=True)
    root = regretta.Solution.load("a.rgt").cursor()
    assert np.flatnonzero(root.locked()).tolist() == [COMBOS.index("QhQc")]
    assert (root.solved_on_demand, root.play("check, check, 3h").solved_on_demand) == (False, True)


@pytest.mark.parametrize(
    ("ask", "words"),
    [
        (lambda root: root.play("bet 5"), "allin 100"),
        (lambda root: root.values(2), "'oop'"),
        (lambda root: root.range("btn"), "'btn'"),
        (lambda root: root.mean(0, [1, 2]), "1,326"),
        (lambda root: root.mean(0, np.ones((2, 663))), "one row"),
    ],
)
def test_a_wrong_question_says_what_there_is(root, ask, words):
    with pytest.raises(ValueError, match=words):
        ask(root)


def test_a_walk_of_kuhn_poker_finds_its_terminals_and_its_value():
    def terminals(at):
        return [at] if at.kind == "terminal" else [end for child in at.children() for end in terminals(child)]

    solution = regretta.solve("kuhn_poker", target=1e-7)
    root = solution.tree_cursor()
    assert (root.kind, root.steps, root.parent, root.infoset()) == ("chance", (), None, None)
    ends = terminals(root)
    assert (len(ends), ends[0].actions) == (30, ())
    assert sum(end.reach * end.payoffs[0] for end in ends) == pytest.approx(-1 / 18, abs=1e-6)

    facing = solution.tree_cursor("Q, K").play("bet")
    assert (facing.player, facing.infoset().name, facing.parent.steps) == (1, "K: bet", ("Q", "K"))
    assert facing.frequencies == pytest.approx([0, 1], abs=1e-4)


def test_each_kind_of_game_has_its_own_cursor():
    with pytest.raises(TypeError, match="tree_cursor"):
        regretta.solve("kuhn_poker", iterations=1).cursor()
    with pytest.raises(TypeError, match="`cursor`"):
        regretta.solve(polar(), iterations=1).tree_cursor()


def test_hands_and_boards_are_classified():
    assert regretta.hand_class("Ad9d", "Qd 9s 4d") == HandClass(made="Second pair", draw="Flush draw")
    assert regretta.texture(("Td", "9d", "6h", "Ac")) == Texture(
        suits="two-tone", pairing="unpaired", connectedness="connected", high_card="T"
    )
    with pytest.raises(ValueError, match="twice"):
        regretta.hand_class("Qd9d", "Qd 9s 4d")
    with pytest.raises(ValueError, match="board"):
        regretta.texture("Qd 9s")
