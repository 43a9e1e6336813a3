"""What becomes of a file that is there already."""

from pathlib import Path

import pytest
from support import Pennies, run, turn

import regretta
from regretta import Solution, Solver


def assert_takes_overwrite(path, why, write):
    before = Path(path).read_bytes()
    with pytest.raises(ValueError, match=f"{why}.*overwrite=True"):
        write(False)
    assert Path(path).read_bytes() == before
    write(True)
    assert Path(path).read_bytes() != before
    Path(path).write_bytes(before)


@pytest.mark.parametrize(
    "game", ["leduc_poker", Pennies(), [[3, -1], [-2, 1]], turn()], ids=["name", "rules", "matrix", "spot"]
)
@pytest.mark.parametrize(
    "solve",
    [regretta.solve, lambda game, **keywords: Solver(game).run(**keywords)],
    ids=["solve", "run"],
)
def test_the_same_game_and_method_continue_the_file(game, solve):
    first = solve(game, iterations=30, out="a.rgt")
    # With no time to iterate, only a solve that resumes has anything to show.
    again = solve(game, iterations=60, time_limit=0, out="a.rgt")
    assert (again.iterations, again.nash_conv, again.game) == (30, first.nash_conv, game)
    assert solve(game, iterations=60, out="a.rgt").nash_conv == solve(game, iterations=60).nash_conv
    assert solve(game, iterations=10, out="a.rgt", overwrite=True).iterations == 10
    assert [path.name for path in Path().iterdir()] == ["a.rgt"]


def test_any_other_solution_is_refused():
    regretta.solve(turn(), iterations=5, out="a.rgt")
    for why, game, method in [
        ("another game", turn(pot=101), {}),
        ("another game", turn().with_lock("", "check"), {}),
        ("another method", turn(), {"rule": "cfr"}),
        ("precision f32", "a.rgt", {"precision": 16}),
    ]:
        keywords = {"iterations": 9, "out": "a.rgt"}
        for write in (
            lambda overwrite: regretta.solve(game, **method, **keywords, overwrite=overwrite),  # noqa: B023
            lambda overwrite: Solver(game, **method).run(**keywords, overwrite=overwrite),  # noqa: B023
        ):
            assert_takes_overwrite("a.rgt", why, write)
    with pytest.raises(ValueError, match="needs a file to save to; add `out`"):
        regretta.solve("kuhn_poker", overwrite=True)


def test_a_solver_saves_over_its_own_earlier_stages():
    solver = Solver(turn(), precision=16)
    for iterations in (5, 10):
        solver.run(iterations=iterations, out="a.rgt")
    Solver("a.rgt", precision="f64").run(iterations=15, out="a.rgt")
    saved = Solution.load("a.rgt")
    assert (saved.iterations, saved.precision) == (15, "f64")


def test_save_and_export_replace_other_things_only_if_asked():
    spot, kuhn = regretta.solve(turn(), iterations=5), regretta.solve("kuhn_poker", iterations=5)
    regretta.solve(turn(), iterations=50).save("a.rgt")
    assert_takes_overwrite(
        "a.rgt", "further along", lambda overwrite: spot.save("a.rgt", overwrite=overwrite)
    )
    spot.save("a.rgt", overwrite=True)
    spot.save("a.rgt")
    assert Solution.load("a.rgt").iterations == 5
    assert_takes_overwrite("a.rgt", "another game", lambda overwrite: kuhn.save("a.rgt", overwrite=overwrite))
    assert_takes_overwrite(
        "a.rgt", "rivers", lambda overwrite: spot.save("a.rgt", no_rivers=True, overwrite=overwrite)
    )
    kuhn.export("t.csv")
    assert_takes_overwrite(
        "t.csv",
        "rows that this export lacks",
        lambda overwrite: kuhn.export("t.csv", infoset="K", overwrite=overwrite),
    )
    assert_takes_overwrite(
        "t.csv", "not a table", lambda overwrite: kuhn.export("t.csv", history=True, overwrite=overwrite)
    )


def test_a_running_solve_keeps_python_and_the_command_off_its_file():
    def meanwhile(_):
        with pytest.raises(ValueError, match="another solve"):
            regretta.solve("kuhn_poker", out="a.rgt")
        with pytest.raises(ValueError, match="another solve"):
            regretta.solve("kuhn_poker", iterations=1).save("a.rgt", overwrite=True)
        command = run("solve", "kuhn_poker", "--out", "a.rgt")
        assert (command.returncode, "another solve" in command.stderr) == (2, True)
        raise LookupError

    # The exception holds the frames of the solve, and the file is free nonetheless.
    with pytest.raises(LookupError) as _held:
        regretta.solve("kuhn_poker", out="a.rgt", callback=meanwhile)
    assert run("solve", "kuhn_poker", "--out", "a.rgt").returncode == 0


@pytest.mark.filterwarnings("error")
def test_a_warning_that_raises_before_the_solve_leaves_the_file_alone(tmp_path):
    path = tmp_path / "a.rgt"
    regretta.solve("kuhn_poker", iterations=7, out=path)
    saved = path.read_bytes()
    with pytest.raises(regretta.RegrettaWarning, match="only the average"):
        regretta.solve("kuhn_poker", iterations=3, strategy="current", out=path, overwrite=True)
    solver = regretta.Solver("kuhn_poker", strategy="current")
    with pytest.raises(regretta.RegrettaWarning, match="only the average"):
        solver.run(iterations=3, out=path, overwrite=True)
    assert (solver.iterations, path.read_bytes()) == (0, saved)
