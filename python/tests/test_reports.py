import math
from pathlib import Path

import pytest
from support import run_json, turn

import regretta
from regretta import Report, Spot, solve_boards

SPOT = {"pot": 100, "stack": 300, "ranges": {"oop": "AA", "ip": "KK"}, "river": {"bet": "50%"}}
# IP has a set on the second board, which leaves three of IP's six kings.
BOARDS = ["2c 3d 7h 8s Jc", "Kc 3d 7d 8s Jc"]


def test_rows_and_totals_go_by_the_pairs_of_hands_that_a_board_leaves():
    report = solve_boards(SPOT, BOARDS, target="0.01%")
    dry, wet = report.rows
    assert (dry.board, dry.texture.suits, wet.texture.high_card) == (tuple(BOARDS[0].split()), "rainbow", "K")
    assert (dry.equity.tolist(), wet.equity.tolist()) == ([1, 0], [0, 1])
    assert (dry.probability, wet.probability) == pytest.approx((2 / 3, 1 / 3))
    assert wet.frequencies["check"] == pytest.approx(1, abs=0.01)

    totals = report.totals()
    assert (totals.boards, totals.stopped_by, report.unsolved) == (2, "target", 0)
    assert totals.values == pytest.approx([200 / 3, 100 / 3], abs=0.05)
    kings = report.totals(lambda row: row.texture.high_card == "K")
    assert (kings.boards, kings.equity[1], kings.probability) == pytest.approx((1, 1, 1 / 3))
    assert math.isnan(report.totals(lambda row: False).frequencies["check"])
    assert solve_boards(SPOT, dict(zip(BOARDS, [1, 2])), iterations=1).totals().equity[0] == pytest.approx(
        0.5
    )


def test_every_form_of_a_spot_gives_the_table_of_the_command():
    # Its own board blocks an ace, which the other boards leave.
    spot = Spot(**SPOT, board="As 9d 7h 4c 2s")
    Path("spot.toml").write_text(
        "pot = 100\nstack = 300\nranges = { oop = 'AA', ip = 'KK' }\nriver.bet = '50%'"
    )
    Path("boards.txt").write_text("\n".join(BOARDS))
    fields = run_json("solve", "spot.toml", "--boards", "boards.txt", "--iterations=9", "--out", "theirs.csv")
    for given in (spot, "spot.toml", SPOT):
        report = solve_boards(given, Path("boards.txt"), iterations=9, out="ours.csv", overwrite=True)
        assert report.totals().frequencies == fields["frequencies"]
        assert Path("ours.csv").read_text() == Path("theirs.csv").read_text()


def test_a_table_is_read_back_and_replaces_only_its_own_kind():
    report = solve_boards(SPOT, BOARDS, iterations=9)
    report.save("a.csv")
    assert [row.frequencies for row in Report.load("a.csv").rows] == [row.frequencies for row in report.rows]
    Path("notes.csv").write_text("mine\n")
    for write in (report.save, lambda out: solve_boards(SPOT, BOARDS, out=out)):
        with pytest.raises(ValueError, match="overwrite=True"):
            write("notes.csv")
    with pytest.raises(ValueError, match=r"notes\.csv"):
        Report.load("notes.csv")


def test_a_data_frame_has_the_rows_and_their_textures():
    pytest.importorskip("pandas")
    report = solve_boards(SPOT, BOARDS, iterations=9)
    frame = report.to_pandas()
    assert (frame["board"].tolist(), frame["suits"].tolist()) == (BOARDS, ["rainbow", "two-tone"])
    assert frame["frequency: check"].tolist() == [row.frequencies["check"] for row in report.rows]


def test_all_is_every_distinct_flop():
    seen = []
    spot = {**SPOT, "flop": {}, "turn": {}, "ranges": {"oop": "AK", "ip": "QJ"}}
    report = solve_boards(spot, "all", callback=lambda progress: seen.append(progress) or True)
    assert (seen[0].solved, seen[0].total, report.unsolved, report.rows) == (0, 1755, 1755, ())


def test_an_interrupt_keeps_the_rows_and_the_same_call_resumes():
    boards = [f"Td 9d 6d {rank}{suit}" for rank in "2345" for suit in "ch"]
    keywords = {"iterations": 20, "threads": 1, "out": "a.csv"}

    def interrupt(progress):
        if progress.solved:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as raised:
        solve_boards(turn(), boards, callback=interrupt, **keywords)
    done = len(raised.value.report.rows)
    assert 0 < done == 8 - raised.value.report.unsolved < 8
    assert not Path("a.csv").exists()
    with pytest.raises(ValueError, match="`iterations`"):
        solve_boards(turn(), boards, **{**keywords, "iterations": 21})

    seen = []
    solve_boards(turn(), boards, callback=seen.append, **keywords)
    assert (seen[0].solved, seen[-1].solved, len(Report.load("a.csv").rows)) == (done, 8, 8)


def test_a_board_that_cannot_come_is_a_warning():
    with pytest.warns(regretta.RegrettaWarning, match="is skipped") as told:
        assert len(solve_boards(SPOT, [*BOARDS, "As Ah Ad 2c 3c"], iterations=1).rows) == 2
    assert told[0].filename == __file__


@pytest.mark.parametrize(
    ("spot", "boards", "kind", "words"),
    [
        (SPOT, ["Kc 3d"], ValueError, "board"),
        (SPOT, {BOARDS[0]: -1}, ValueError, "weight"),
        (SPOT, [], ValueError, "no board"),
        (SPOT, "missing.txt", FileNotFoundError, "missing.txt"),
        ("missing.toml", BOARDS, FileNotFoundError, "missing.toml"),
        ({**SPOT, "pott": 1}, BOARDS, ValueError, "^pott: "),
        (None, BOARDS, TypeError, "a report takes"),
    ],
)
def test_bad_input_is_refused(spot, boards, kind, words):
    with pytest.raises(kind, match=words):
        solve_boards(spot, boards)


def test_a_report_keeps_its_solutions_and_is_made_again_for_another_node():
    spot = {**SPOT, "river": {"bet": "50%, 100%"}}
    report = solve_boards(spot, BOARDS, target="0.01%", keep="kept", classes=True)
    dry, wet = report.rows
    assert (report.node, dry.solution) == ("", "./kept/2c3d7h8sJc.rgt")
    assert dry.eqr[0] == pytest.approx(1, abs=0.001) and math.isnan(dry.eqr[1])
    assert wet.all_bets[""] == pytest.approx(1 - wet.frequencies["check"])
    assert wet.classes["Overpair"].share == pytest.approx(1)
    assert wet.classes["Overpair"].frequencies["check"] == pytest.approx(wet.frequencies["check"])

    again = regretta.report_solutions("kept", line="check")
    assert (again.node, again.rows[1].reach) == ("check", pytest.approx(wet.frequencies["check"]))
    assert again.rows[1].frequencies["bet 50"] == pytest.approx(wet.frequencies["check, bet 50"])
    again.save_for_pio("report.csv")
    assert Path("report.csv").read_text().splitlines()[2] == "Action Line,Root CHECK"
