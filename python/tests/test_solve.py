from datetime import timedelta
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, no_guarantee, polar, run, run_json

import regretta

NFG = 'NFG 1 R "" { "Row" "Column" } { 2 2 } 3 -3 -2 2 -1 1 1 -1'


def test_kuhn_poker_has_its_known_value():
    solution = regretta.solve("kuhn_poker", target=1e-7)
    assert solution.stopped_by == "target"
    assert solution.exploitability <= 1e-7
    assert solution.values == pytest.approx([-1 / 18, 1 / 18], abs=1e-6)


@pytest.mark.parametrize("game", ["leduc_poker", str(ROOT / "examples/turn.toml")])
def test_attributes_are_the_fields_of_the_command(game):
    options = {
        "iterations": 30,
        "rule": "dcfr(gamma=3)",
        "updates": "simultaneous",
        "precision": "f32",
        "out": "a.rgt",
    }
    fields = run_json(
        "solve", game, "--all-infosets", *(f"--{key}={value}" for key, value in options.items())
    )
    solution = regretta.solve(game, **options)

    assert solution.seconds.keys() == fields.pop("seconds").keys()
    assert min(solution.seconds.values()) > 0
    for ours, theirs in zip(getattr(solution, "infosets", ()), fields.pop("infosets", ()), strict=True):
        assert ours.name == theirs.pop("infoset")
        assert {name: np.asarray(getattr(ours, name)).tolist() for name in theirs} == theirs
    by_hand = {hand: strategy.tolist() for hand, strategy in getattr(solution, "root_strategy", {}).items()}
    assert by_hand == fields.pop("root_strategy", {})
    assert {name: np.asarray(getattr(solution, name)).tolist() for name in fields} == fields


def test_a_target_in_per_cent_refers_to_the_payoff_span():
    by_share, by_units = (regretta.solve("kuhn_poker", target=target) for target in ("0.01%", 4e-4))
    assert by_share.iterations == by_units.iterations > 0


@pytest.mark.parametrize("limit", [0.05, "50ms", timedelta(milliseconds=50)])
def test_a_time_limit_ends_the_solve(limit):
    solution = regretta.solve("leduc_poker", time_limit=limit)
    assert solution.stopped_by == "time"
    assert 0.05 <= solution.seconds["solve"] < 5


@pytest.mark.parametrize("count", [0, 1e2, np.int32(7)])
def test_iterations_are_exact(count):
    assert regretta.solve("kuhn_poker", iterations=count).iterations == count


@pytest.mark.parametrize("kind", [str, Path])
def test_files_are_taken_by_text_and_by_path(kind):
    Path("game.nfg").write_text(NFG)
    Path("river.toml").write_text(polar().to_toml())
    assert run("export", "kuhn_poker", "--out", "kuhn.efg").returncode == 0

    assert regretta.solve(kind("game.nfg"), target=1e-8).values[0] == pytest.approx(1 / 7)
    assert regretta.solve(kind("kuhn.efg"), target=1e-8).values[0] == pytest.approx(-1 / 18)
    assert regretta.solve(kind("river.toml"), iterations=1).root_actions == ("check", "allin 100")


@pytest.mark.parametrize("path", ["no.efg", "no.toml", "no.rgt", Path("no.nfg"), Path("kuhn_poker")])
def test_a_missing_file_is_not_found(path):
    with pytest.raises(FileNotFoundError, match=str(path)):
        regretta.solve(path)


@pytest.mark.parametrize(
    ("game", "kind"),
    [("khun_poker", ValueError), ("goofspiel(num_cards=0)", ValueError), ("battleship", MemoryError)],
)
def test_errors_have_the_messages_of_the_command(game, kind):
    with pytest.raises(kind) as raised:
        regretta.solve(game)
    assert str(raised.value).replace("`regretta.Sampler`", "--sampling") in run("solve", game).stderr


@pytest.mark.parametrize(
    ("options", "kind", "words"),
    [
        ({"target": -1}, ValueError, "from 0 up"),
        ({"target": "soon"}, ValueError, "no target"),
        ({"iterations": -1}, ValueError, "iterations must be"),
        ({"iterations": 1.5}, ValueError, "iterations must be"),
        ({"iterations": float("nan")}, ValueError, "iterations must be"),
        ({"iterations": "10"}, TypeError, "iterations must be"),
        ({"time_limit": -1}, ValueError, "no time"),
        ({"rule": "xfr"}, ValueError, "xfr"),
        ({"precision": 16}, ValueError, "spots only"),
        ({"device": "tpu"}, ValueError, "unknown device"),
        ({"device": "cuda:99"}, RuntimeError, "GPU|CUDA"),
        ({"threads": 0}, ValueError, "from 1 up"),
        ({"memory_limit": "lots"}, ValueError, "8GB"),
        ({"gpu_memory_limit": "lots"}, ValueError, "8GB"),
        ({"memory_limit": 1e3}, MemoryError, "memory limit"),
        ({"callback": 3}, TypeError, "callback"),
        ({"checkpoint_every": 1}, ValueError, "needs a file to save to; add `out`"),
        ({"out": "no/folder.rgt", "target": 0}, OSError, "folder.rgt"),
    ],
)
def test_bad_options_are_refused(options, kind, words):
    with pytest.raises(kind, match=words):
        regretta.solve("leduc_poker", **options)


@pytest.mark.parametrize("game", [None, 3, {"board": "Td9d6h"}, b"kuhn_poker"])
def test_what_is_no_game_is_refused(game):
    with pytest.raises(TypeError, match="a game is"):
        regretta.solve(game)


@pytest.mark.parametrize(
    ("game", "options", "words"),
    [
        ("kuhn_poker(players=3)", {}, "no guarantee"),
        (polar(rake={"rate": 0.05}), {}, "no guarantee"),
        ("kuhn_poker", {"strategy": "current"}, "only the average"),
        (polar(), {"target": 1e-9, "precision": "f32"}, "finer than precision f32"),
    ],
)
def test_warnings_point_at_the_callers_line(game, options, words):
    with pytest.warns(regretta.RegrettaWarning, match=words) as caught:
        regretta.solve(game, iterations=1, **options)
    assert [warning.filename for warning in caught] == [__file__]


@no_guarantee
def test_a_solution_says_whether_it_has_a_guarantee():
    assert not regretta.solve("kuhn_poker(players=3)", iterations=1).guarantees_equilibrium
    unproven = regretta.solve(polar(), iterations=1)
    assert (unproven.suits_cfr, unproven.guarantees_equilibrium) == (True, False)
    assert regretta.solve(polar(), iterations=1, rule="dcfr").guarantees_equilibrium


def test_attributes_of_the_other_kind_of_game_are_absent():
    tree, spot = regretta.solve("kuhn_poker", iterations=1), regretta.solve(polar(), iterations=1)
    assert not any(
        hasattr(tree, name) for name in ("equity", "exploitability_pct_pot", "root_strategy", "spot")
    )
    assert not hasattr(spot, "infosets")
    for query in (tree.node, spot.infoset_at, spot.to_openspiel):
        with pytest.raises(TypeError, match="hold'em spot"):
            query()


def test_an_error_in_a_file_has_its_place_as_attributes(tmp_path):
    path = tmp_path / "a.toml"
    path.write_text(
        "board = 'Ks 9d 7h 4c 2s'\npot = 100\nstack = 100\nranges = { oop = 'AA', ip = 'QQ' }\n"
        "river.oop.bet = ['50%', 'lots']\n"
    )
    with pytest.raises(ValueError, match="lots") as raised:
        regretta.solve(path)
    error = raised.value
    assert (error.key, error.file, error.line, error.column) == ("river.oop.bet[1]", str(path), 5, 25)
