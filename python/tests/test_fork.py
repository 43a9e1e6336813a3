"""A forked child, as `multiprocessing` makes one, works or is told to spawn. It never hangs."""

import gc
import multiprocessing
import os
import subprocess
import sys
import threading

import pytest
from support import ROOT, turn

import regretta
from regretta import Solution, Solver

pytestmark = [
    pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks by default"),
    pytest.mark.filterwarnings("ignore:This process .* is multi-threaded:DeprecationWarning"),
]

# Only a hang takes this many seconds.
PATIENCE = 120


def in_forks(*works):
    """Runs each function in a fork of its own, all at once, and returns their results or exceptions."""
    context = multiprocessing.get_context("fork")

    def child(work, sender):
        try:
            sender.send(work())
        except (RuntimeError, ValueError) as error:
            sender.send(error)

    children = []
    try:
        for work in works:
            receiver, sender = context.Pipe(duplex=False)
            process = context.Process(target=child, args=(work, sender))
            process.start()
            sender.close()
            children.append((process, receiver))
        assert all(receiver.poll(PATIENCE) for _, receiver in children), "a child hangs"
        return [receiver.recv() for _, receiver in children]
    finally:
        for process, _ in children:
            process.kill()
            process.join()


def assert_told_to_spawn(error):
    assert isinstance(error, RuntimeError), error
    assert "fork" in str(error)
    assert "spawn" in str(error)


def wide_turn():
    """It is large enough for two threads, and its file for many blocks."""
    return turn(board="Td 9c 6h 2s", ranges={"oop": "random", "ip": "random"})


@pytest.mark.parametrize("game", [lambda: "liars_dice", wide_turn], ids=["tree", "spot"])
def test_an_inherited_solver_continues_to_the_result_of_its_parent(game):
    solver = Solver(game(), device="cpu", threads=2)
    solver.step(2)

    def run_to_five():
        return solver.run(iterations=5).nash_conv

    assert in_forks(run_to_five) == [run_to_five()]


def test_an_inherited_solution_answers_from_the_engine_that_it_shares():
    solver = Solver(wide_turn(), device="cpu", threads=2)
    solution = solver.run(iterations=2)

    def save(name):
        solution.save(name)
        with open(name, "rb") as file:
            return file.read()

    assert in_forks(lambda: save("child.rgt")) == [save("parent.rgt")]


def test_a_child_can_drop_what_it_inherited_and_solve_anew():
    solvers = [Solver(wide_turn(), device="cpu", threads=2)]
    solution = solvers[0].run(iterations=2)

    def start_over():
        solvers.clear()
        gc.collect()
        return regretta.solve(wide_turn(), iterations=2, device="cpu", threads=2).nash_conv

    assert in_forks(start_over) == [solution.nash_conv]


def test_children_read_one_inherited_file_at_once():
    regretta.solve(wide_turn(), iterations=2, device="cpu").save("a.rgt")
    solution = Solution.load("a.rgt")
    lines = [f"check, check, {rank}{suit}" for rank in "AKQJ87543" for suit in "cdhs"]

    def read():
        return [solution.node(line).frequencies.tolist() for line in lines * 10]

    assert in_forks(read, read, read, read) == [read()] * 4


def test_a_fork_leaves_the_position_of_an_inherited_file_alone():
    regretta.solve(wide_turn(), iterations=2, device="cpu").save("a.rgt")
    solution = Solution.load("a.rgt")
    (descriptor,) = (
        int(name)
        for name in os.listdir("/proc/self/fd")
        if os.path.realpath(f"/proc/self/fd/{name}") == os.path.realpath("a.rgt")
    )
    before = os.lseek(descriptor, 0, os.SEEK_CUR)
    assert in_forks(lambda: solution.node("check, check, As").player) == [0]
    assert os.lseek(descriptor, 0, os.SEEK_CUR) == before


def test_what_another_thread_was_using_at_the_fork_is_refused_and_the_rest_works():
    idle = regretta.solve(turn(), iterations=2, device="cpu")
    solver = Solver(turn(), device="cpu")
    earlier = solver.run(iterations=1)
    cursor = earlier.cursor()
    is_running, may_end = threading.Event(), threading.Event()

    def pause(_progress):
        is_running.set()
        may_end.wait(PATIENCE)

    thread = threading.Thread(target=lambda: solver.run(iterations=3, callback=pause))
    thread.start()
    try:
        assert is_running.wait(PATIENCE)
        stepped, asked, read, player = in_forks(
            solver.step, earlier.node, cursor.strategy, lambda: idle.node().player
        )
    finally:
        may_end.set()
        thread.join()
    assert_told_to_spawn(stepped)
    assert_told_to_spawn(asked)
    assert_told_to_spawn(read)
    assert player == 0
    assert solver.iterations == 3


AFTER_CUDA_STARTED = """
import multiprocessing, warnings
import regretta

def solve(device):
    spot = regretta.Spot.load(SPOT)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            regretta.Solver(spot, device=device).run(iterations=0)
        except RuntimeError as error:
            return f"error: {error}"
    return "warning: " + " ".join(str(warning.message) for warning in caught)

solve("cuda")
with multiprocessing.get_context("fork").Pool(1) as pool:
    print(*pool.map(solve, ["cuda", "auto"]), sep="\\n")
"""


def test_a_child_of_a_process_that_started_cuda_is_told_why_it_has_no_gpu(tmp_path):
    # The mock's GPU is too old to be used, but the driver has started by the time that is known.
    mock = ROOT / "crates/regretta-graph/tests/mock_driver/libcuda.c"
    subprocess.run(["cc", "-shared", "-fPIC", "-DCOMPUTE_MAJOR=6", mock, "-o", "libcuda.so.1"], check=True)
    script = f"SPOT = {str(ROOT / 'examples/flop.toml')!r}{AFTER_CUDA_STARTED}"
    done = subprocess.run(
        [sys.executable, "-c", script],
        env={**os.environ, "LD_LIBRARY_PATH": str(tmp_path)},
        capture_output=True,
        text=True,
        timeout=PATIENCE,
        check=True,
    )
    asked_for, automatic = done.stdout.splitlines()
    assert asked_for.startswith("error: CUDA cannot be used in a fork")
    assert automatic.startswith("warning: ")
    assert "fork" in automatic
    assert "spawn" in automatic


@pytest.mark.gpu
def test_an_inherited_solver_on_a_gpu_is_refused_and_its_parent_continues():
    solvers = [Solver(turn(), device="cuda")]
    solvers[0].step(2)
    stepped, dropped = in_forks(lambda: solvers[0].step(), solvers.clear)
    assert_told_to_spawn(stepped)
    assert dropped is None
    assert solvers[0].run(iterations=5).iterations == 5
