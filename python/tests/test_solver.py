import gc
import weakref

import numpy as np
import pytest
from support import Pennies, polar, turn

import regretta
from regretta import RegrettaWarning, Solver, _native

both_kinds = pytest.mark.parametrize("game", ["leduc_poker", turn()], ids=["tree", "spot"])


def assert_solves_as_fresh(solver, game, **options):
    assert solver.iterations == 0
    ours, fresh = solver.run(iterations=20), Solver(game, **options).run(iterations=20)
    assert (ours.values.tolist(), ours.nash_conv) == (fresh.values.tolist(), fresh.nash_conv)


@both_kinds
def test_steps_and_runs_add_up(game):
    solver = Solver(game)
    solver.step()
    solver.step(9)
    assert solver.run(iterations=25).iterations == 25
    solver.step(15)
    assert solver.iterations == 40
    assert solver.solution().nash_conv == regretta.solve(game, iterations=40).nash_conv


@both_kinds
def test_a_reset_solver_is_as_new(game):
    solver = Solver(game)
    solver.step(7)
    solver.reset()
    assert_solves_as_fresh(solver, game)


def test_a_solution_stays_as_it_was_when_the_solver_continues():
    solver = Solver(turn())
    early = solver.run(iterations=3)
    solver.step(20)
    solver.retarget(ranges={"oop": "AA"})
    expected = regretta.solve(turn(), iterations=3)
    assert early.node("check").frequencies.tolist() == expected.node("check").frequencies.tolist()


def test_no_solution_is_kept_alive_behind_the_users_back():
    gc.disable()
    try:
        first = Solver("kuhn_poker").run(iterations=5)
        solver = Solver(first)
        second = solver.run(iterations=10)
        infosets, references = second.infosets, [weakref.ref(first), weakref.ref(second)]
        del first, second
        assert [reference() for reference in references] == [None, None]
        assert (len(infosets), solver.game) == (12, "kuhn_poker")
    finally:
        gc.enable()


def test_a_callback_watches_and_only_true_stops():
    seen = []

    def watch(progress):
        seen.append(progress)
        return len(seen) == 4 or "any other true value"

    solution = regretta.solve("leduc_poker", target=0, device="cpu", callback=watch)
    assert (solution.stopped_by, solution.iterations, len(seen)) == ("interrupt", seen[-1].iterations, 4)
    assert seen[-1].exploitability < seen[0].exploitability
    assert seen[-1].seconds > seen[0].seconds
    assert seen[0].device == "cpu"


def test_an_exception_in_a_callback_comes_through_and_the_solver_continues():
    solver = Solver("leduc_poker")
    with pytest.raises(ZeroDivisionError):
        solver.run(iterations=50, callback=lambda progress: 1 / 0)
    assert 0 < solver.iterations < 50
    assert solver.run(iterations=50).nash_conv == regretta.solve("leduc_poker", iterations=50).nash_conv


def test_new_payoffs_need_no_compiling():
    solver = Solver(Pennies())
    solver.step(5)
    assert solver.payoffs[:, 0].tolist() == [2, -1, -1, 1, 4, -2, -2, 2]
    assert solver.retarget(payoffs=4 * solver.payoffs) is None
    assert solver.run(target=1e-9).values == pytest.approx([1, -1])
    with pytest.raises(ValueError, match=r"the shape \(8, 2\), not \(2, 8\)"):
        solver.retarget(payoffs=solver.payoffs.T)


def test_a_new_matrix_needs_no_compiling():
    first, second = np.random.default_rng(2).normal(size=(2, 5, 7))
    solver = Solver(first)
    solver.step(5)
    assert solver.retarget(second) is None
    assert_solves_as_fresh(solver, second)


@pytest.mark.parametrize("game", [[[2, 3], [1, 4]], [[1, 2, 3]], "kuhn_poker"])
def test_a_payoff_that_was_zero_or_another_tree_compiles_again(game):
    solver = Solver([[2, 0], [1, 4]])
    with pytest.warns(RegrettaWarning, match="compiled the game again") as caught:
        reason = solver.retarget(game)
    assert reason in str(caught[0].message)
    assert_solves_as_fresh(solver, game)


@pytest.mark.parametrize(
    ("ip", "scope"),
    [("JJ-88,AQs", {"hands": {"ip": "88"}}), ("JJ-99,AhQh", {"symmetry": False})],
    ids=["an added combo", "a broken symmetry"],
)
def test_new_ranges_compile_again_unless_they_were_declared(ip, scope):
    # With even weights, some calls are worth exactly as much as a fold, and rounding decides between them.
    spot = turn().with_ranges({"oop": "AA:0.913,KK:0.677,QQ:0.831,AKs:0.541,87s:0.769"})
    changed = spot.with_ranges({"ip": ip})
    narrow, wide = Solver(spot, precision="f64"), Solver(spot, precision="f64", **scope)
    with pytest.warns(RegrettaWarning, match="compiled the game again"):
        assert narrow.retarget(ranges={"ip": ip})
    assert wide.retarget(ranges={"ip": ip}) is None
    assert wide.game.combos == changed.combos

    expected = regretta.solve(changed, precision="f64", iterations=2).values
    for solver in (narrow, wide):
        assert solver.run(iterations=2).values == pytest.approx(expected, rel=1e-12)


def test_the_declared_scope_outlasts_resuming_a_file():
    regretta.solve(turn(), iterations=5, out="a.rgt")
    solver = Solver(turn(), hands={"ip": "88,77"}, symmetry=False)
    assert solver.run(iterations=1, out="a.rgt").iterations == 5
    # The file's solve was compiled without that scope.
    with pytest.warns(RegrettaWarning, match="compiled the game again"):
        solver.retarget(ranges={"ip": "88"})
    assert solver.retarget(ranges={"ip": "JJ,7h7d"}) is None


def test_a_solver_is_freed_before_a_file_is_resumed_and_outlives_a_failure(monkeypatch):
    regretta.solve(turn(), iterations=5, out="a.rgt")
    solver = Solver(turn())
    solver.step(2)

    def resume(*_):
        assert not any(isinstance(held, _native.Solver) for held in vars(solver).values())
        raise MemoryError

    with monkeypatch.context() as patch:
        patch.setattr(_native.Solver, "resume", resume)
        with pytest.raises(MemoryError):
            solver.run(iterations=9, out="a.rgt")
    assert_solves_as_fresh(solver, turn())


@pytest.mark.parametrize(
    ("game", "change", "kind"),
    [
        (polar(), {}, TypeError),
        (polar(), {"game": polar(), "ranges": {}}, TypeError),
        (polar(), {"game": "kuhn_poker"}, TypeError),
        (polar(), {"payoffs": [[1, -1]]}, TypeError),
        (polar(), {"ranges": {"oop": "KsKh"}}, ValueError),
        ("kuhn_poker", {"ranges": {"oop": "AA"}}, TypeError),
        ("kuhn_poker", {"payoffs": np.full((30, 2), np.inf)}, ValueError),
    ],
)
def test_a_refused_target_leaves_the_solver_as_it_was(game, change, kind):
    solver = Solver(game)
    solver.step(3)
    with pytest.raises(kind):
        solver.retarget(**change)
    assert (solver.iterations, solver.game) == (3, game)


def test_hands_are_only_for_spots():
    with pytest.raises(ValueError, match="hold'em spot"):
        Solver("kuhn_poker", hands={"oop": "AA"})


def test_stepping_warns_once():
    solver = Solver("kuhn_poker(players=3)")
    with pytest.warns(RegrettaWarning, match="no guarantee"):
        solver.step()
    # A second warning would be an error, as in every test.
    solver.step()
