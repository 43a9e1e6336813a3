import _thread
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest
from support import Pennies, polar, turn

import regretta
from regretta import Solver, Turn


@contextmanager
def interrupted(after=0.2):
    """The block must outlast the timer, which can only fire if the block lets go of the GIL."""
    # A job in the background starts with the signal ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer, started = threading.Timer(after, _thread.interrupt_main), time.monotonic()
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt) as raised:
            yield raised
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, before)
    assert time.monotonic() - started < after + 1


@pytest.fixture(scope="module")
def wide_turn():
    """Its table has millions of rows."""
    streets = {"bet": "33, 75", "raise": "2.5x"}
    return turn(board="Td 9c 6h 2s", ranges={"oop": "random", "ip": "random"}, turn=streets, river=streets)


@pytest.mark.parametrize("game", ["leduc_poker", turn()], ids=["tree", "spot"])
@pytest.mark.parametrize(
    "work", [lambda solver: solver.run(time_limit=20), lambda solver: solver.step(10**6)], ids=["run", "step"]
)
def test_ctrl_c_stops_a_solver_which_can_then_continue(game, work):
    solver = Solver(game, device="cpu")
    with interrupted():
        work(solver)
    total = solver.iterations + 5
    assert total > 5
    assert (
        solver.run(iterations=total).nash_conv
        == regretta.solve(game, iterations=total, device="cpu").nash_conv
    )


def test_ctrl_c_stops_a_batch_and_keeps_its_results():
    # The spot has no choice, so it meets any target at once. Leduc poker takes far longer than this test.
    checked_down = polar(river={})
    games = ["chess", "leduc_poker", checked_down, "leduc_poker"]
    with interrupted(after=1) as raised:
        regretta.solve_many(games, target=1e-14, precision="f64", time_limit=60, device="cpu", threads=1)
    failed, under_way, finished, not_begun = raised.value.results
    assert isinstance(failed, ValueError)
    assert (finished.game, finished.stopped_by) == (checked_down, "target")
    assert finished.values[0] == pytest.approx(100 / 3)
    assert under_way.stopped_by == "interrupt"
    assert under_way.iterations > 0
    assert "before this game was begun" in str(not_begun)


def test_ctrl_c_while_a_batch_loads_leaves_a_place_for_each_game():
    class Interrupting(Pennies):
        def root(self):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as raised:
        regretta.solve_many(["kuhn_poker", Interrupting(), "kuhn_poker"])
    assert [type(result) for result in raised.value.results] == [RuntimeError] * 3


def test_ctrl_c_stops_a_report():
    with interrupted(after=1) as raised:
        regretta.solve_boards(turn(), ["Td 9d 6d 2c", "Td 9d 6d 3c"], time_limit=60, threads=1)
    assert raised.value.report.unsolved == 2


def test_ctrl_c_saves_first():
    with interrupted():
        regretta.solve("leduc_poker", time_limit=20, out="leduc.rgt")
    saved = regretta.Solution.load("leduc.rgt")
    assert saved.stopped_by == "interrupt"
    assert saved.iterations > 0


def test_ctrl_c_stops_the_walk_of_python_rules():
    class Slow(Pennies):
        def turn(self, state):
            return Turn.uniform("ab") if len(state) < 22 else Turn.terminal([0, 0])

    with interrupted():
        regretta.solve(Slow())


def test_ctrl_c_stops_an_export_and_leaves_no_file(wide_turn):
    solution = regretta.solve(wide_turn, iterations=1)
    with interrupted():
        solution.export("all.json")
    assert list(Path().iterdir()) == []


def test_ctrl_c_stops_a_data_frame(wide_turn):
    pytest.importorskip("pandas")
    solution = regretta.solve(wide_turn, iterations=1)
    with interrupted(after=0.05):
        solution.to_pandas()


def test_ctrl_c_does_not_wait_for_a_game_to_load():
    # In a process of its own, whose end also ends the load of these 47 million histories.
    script = """
import _thread, signal, threading, time
from regretta import solve
signal.signal(signal.SIGINT, signal.default_int_handler)
threading.Timer(0.1, _thread.interrupt_main).start()
started = time.monotonic()
try:
    solve("goofspiel(imp_info=True,num_cards=7,points_order=descending)", memory_limit="64GB")
except KeyboardInterrupt:
    print(time.monotonic() - started)
"""
    assert float(subprocess.check_output([sys.executable, "-c", script], timeout=60)) < 1


def test_solvers_run_side_by_side():
    both_running = threading.Barrier(2, timeout=20)

    def solve(game):
        return regretta.solve(game, time_limit=20, callback=lambda _: both_running.wait() >= 0).stopped_by

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(solve, ["leduc_poker", turn()])) == ["interrupt"] * 2


@pytest.mark.parametrize("use", [Solver.step, Solver.solution, Solver.reset, Solver.run])
@pytest.mark.parametrize("from_another_thread", [False, True])
def test_a_running_solver_refuses_other_use(use, from_another_thread):
    solver = Solver("kuhn_poker")
    with ThreadPoolExecutor(1) as pool, pytest.raises(RuntimeError, match="busy"):
        solver.run(
            callback=lambda _: pool.submit(use, solver).result(20) if from_another_thread else use(solver)
        )
    assert solver.run(iterations=30).iterations == 30
