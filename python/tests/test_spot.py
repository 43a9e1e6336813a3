import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from support import ROOT, polar, run_json, turn

import regretta
from regretta import COMBOS, Spot


def test_a_polar_river_has_its_known_equilibrium():
    solution = regretta.solve(polar(), target="0.001%")
    assert solution.values == pytest.approx([50, 50], abs=0.01)
    assert solution.equity == pytest.approx([1 / 3, 2 / 3])

    root, facing = solution.node(), solution.node("allin 100")
    assert root.actions == solution.root_actions == ("check", "allin 100")
    assert root.frequencies == pytest.approx([0.5, 0.5], abs=0.01)
    assert root.hands["KhKd"].action_values == pytest.approx([100, 150], abs=0.5)
    assert (facing.player, facing.pot, facing.committed.tolist()) == (1, 200, [100, 0])
    assert facing.frequencies == pytest.approx([0.5, 0.5], abs=0.01)
    assert facing.ranges["oop"].sum() == pytest.approx(4.5, abs=0.05)


@pytest.mark.parametrize("name", ["river", "turn", "flop"])
def test_keywords_and_attributes_mirror_the_file_and_the_command(name):
    tomllib, path = pytest.importorskip("tomllib"), ROOT / f"examples/{name}.toml"
    spot = Spot(**tomllib.loads(path.read_text()))
    assert spot.to_toml() == Spot.load(path).to_toml()

    fields = run_json("info", path)
    for field in ("pot", "stack", "decision_nodes", "entries", "memory_bytes", "suits_cfr"):
        assert getattr(spot, field) == fields[field]
    assert (list(spot.combos), list(spot.root_actions)) == (fields["combos"], fields["root_actions"])


def test_combos_are_in_the_order_of_piosolver():
    assert (len(COMBOS), COMBOS[:4], COMBOS[-1]) == (1326, ("2d2c", "2h2c", "2h2d", "2s2c"), "AsAh")


WEIGHTS = {"AsAh": 1 / 3, "QsJs": 1e-30, **dict.fromkeys(["3d3c", "3h3c", "3h3d", "3s3c", "3s3d", "3s3h"], 1)}
ARRAY = np.array([WEIGHTS.get(combo, 0) for combo in COMBOS])


@pytest.mark.parametrize(
    "oop",
    [
        f"33,AhAs:{1 / 3},QsJs:1e-30",
        ["33", f"AhAs:{1 / 3}", "QsJs:1e-30"],
        WEIGHTS,
        {"33": True, "3s3h": 1, "AhAs": 1 / 3, "QJss": 1e-30, "72o": 0},
        ARRAY,
        ARRAY.tolist(),
    ],
)
def test_every_form_of_a_range_keeps_its_weights_exactly(oop):
    for spot in (polar(ranges={"oop": oop, "ip": "QQ"}), polar().with_ranges({"oop": oop})):
        assert spot.ranges["oop"].tolist() == ARRAY.tolist()
        assert spot.combos == (8, 6)


def test_a_series_goes_by_its_hands_or_else_by_position():
    pandas = pytest.importorskip("pandas")
    for series in (pandas.Series(ARRAY), pandas.Series(ARRAY, index=COMBOS).sort_index()):
        assert polar().with_ranges({"oop": series}).ranges["oop"].tolist() == ARRAY.tolist()


def test_a_range_may_be_a_file():
    Path("ip.txt").write_text("JJ+")
    assert polar(ranges={"oop": "33", "ip": {"file": Path("ip.txt")}}).combos == (6, 21)


def test_numpy_numbers_are_taken_as_written():
    spot = polar(pot=np.float32(10.1), stack=np.int64(100), river={"bet": np.array([50, 100])})
    assert (spot.pot, spot.root_actions) == (10.1, ("check", "bet 5.05", "bet 10.1"))


@pytest.mark.parametrize(
    ("changes", "kind", "message"),
    [
        ({"board": "Ks 9d"}, ValueError, "^board: "),
        ({"board": 'Ks 9d 7h"\npot = 5 # \\'}, ValueError, "^board: "),
        ({"board": "\ud800"}, ValueError, "surrogates"),
        ({"pot": float("nan")}, ValueError, "^`pot` is `nan`"),
        ({"stack": {"oop": 100}}, ValueError, "^`stack` lacks `ip`"),
        ({"stack": {"oop": 100, "ip": -1}}, ValueError, r"stack\.ip"),
        ({"river": None}, ValueError, "river"),
        ({"river": {"ip": {"raise": [0.5]}}}, ValueError, r"^river\.ip\.raise\[0\]: "),
        ({"river": {"bets = 1\n": 50}}, ValueError, "unknown key"),
        ({"river": {"bet": {50}}}, TypeError, r"^river\.bet: "),
        ({"ranges": ("AA", "KK")}, TypeError, "must be a dictionary"),
        ({"ranges": {"oop": "AA"}}, ValueError, "lacks `ip`"),
        ({"ranges": {"oop": "AA", "btn": "KK"}}, ValueError, "'btn'"),
        ({"ranges": {"oop": "AA", "ip": "T9s+"}}, ValueError, r"^ranges\.ip: `T9s\+` can mean"),
        ({"ranges": {"oop": "AA", "ip": {"AK": 1, "AKs": 0.5}}}, ValueError, "different weights"),
        ({"ranges": {"oop": "AA", "ip": {"KK:0.5": 1}}}, ValueError, "weight of its own"),
        ({"ranges": {"oop": "AA", "ip": {"KK": 50}}}, ValueError, r"^ranges\.ip: .*50"),
        ({"ranges": {"oop": "AA", "ip": np.ones(169)}}, ValueError, "1,326 weights"),
    ],
)
def test_errors_name_the_key_and_no_line(changes, kind, message):
    with pytest.raises(kind, match=message) as raised:
        polar(**changes)
    assert "spot:" not in str(raised.value)


def test_warnings_name_the_key():
    with pytest.warns(regretta.RegrettaWarning, match=r"^river\.bet\[0\]: "):
        polar(river={"bet": [3]})


def test_a_spot_survives_pickling_and_its_own_text():
    spot = turn(rake={"rate": "5%", "cap": 3}, remove_lines=["check, bet 50"])
    Path("spot.toml").write_text(spot.to_toml())
    for copy in (pickle.loads(pickle.dumps(spot)), Spot.load("spot.toml")):
        assert (copy.entries, copy.suits_cfr) == (spot.entries, False)
    assert spot.entries < turn().entries


def test_a_stored_pickle_of_a_spot_loads():
    text = b"board = 'Ks 9d 7h 4c 2s'\\u000apot = 7\\u000astack = 9\\u000a"
    text += b"ranges = { oop = 'AA', ip = 'QQ' }\\u000a[river]"
    spot = pickle.loads(b"cregretta._spot\n_unpickle\n(V" + text + b"\ntR.")
    assert (spot.pot, spot.stack) == (7, 9)


def test_the_betting_goes_by_the_smaller_of_two_stacks():
    spot = polar(stack={"oop": 800, "ip": 70})
    assert (spot.stack, spot.root_actions) == (70, ("check", "allin 70"))
    assert spot.to_dict()["stack"] == {"oop": 800, "ip": 70}


def test_a_spot_gives_back_the_keys_that_make_it_again():
    spot = turn(rake={"rate": "5%"}, remove_lines=["check, bet 50"]).with_ranges({"oop": ARRAY})
    spot = spot.with_lock("", {"check": 0.25, "bet 50": 0.75}, hands={"33": "check"})
    keys = spot.to_dict()
    assert (keys["pot"], keys["rake"], keys["turn"]["ip"]["bet"]) == (100, {"rate": 0.05}, ["50%"])
    again = Spot(**json.loads(json.dumps(keys)))
    assert (again.to_toml(), again.locks) == (spot.to_toml(), 1)
    assert again.ranges["oop"].tolist() == ARRAY.tolist()


def test_a_solve_does_not_repeat_the_warnings_of_its_spot():
    with pytest.warns(regretta.RegrettaWarning):
        spot = polar(river={"bet": [3]})
    # Another warning would be an error, as in every test.
    assert regretta.solve(spot, iterations=1).iterations == 1
    assert regretta.solve_many([spot], iterations=1)[0].iterations == 1


def test_a_script_for_pio_is_read_back_as_the_spot():
    ranges = {"oop": "AA", "ip": "KK"}
    spot = Spot(board="2c3d7h8sJc", pot=5.5, stack=20, chip=0.5, ranges=ranges, river={"bet": "100%"})
    with pytest.warns(regretta.RegrettaWarning, match="multiplied by 10"):
        Path("tree.txt").write_text(spot.to_pio_script())
    assert list(Spot.load("tree.txt").root_actions) == ["check", "bet 55"]
