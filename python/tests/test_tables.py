import pytest
from support import turn

import regretta

pandas = pytest.importorskip("pandas")

READERS = {
    "csv": pandas.read_csv,
    "json": lambda path: pandas.read_json(path, precise_float=True, dtype=False),
    "parquet": pandas.read_parquet,
}


@pytest.mark.parametrize("extension", READERS)
@pytest.mark.parametrize(
    ("game", "part"),
    [
        ("leduc_poker", {}),
        ("leduc_poker", {"infoset": "Kh", "player": 0}),
        ("leduc_poker", {"history": True}),
        (turn(), {"until": "turn"}),
        (turn(), {"line": "bet 50, call"}),
    ],
    ids=str,
)
def test_an_export_reads_back_as_the_data_frame(game, part, extension):
    solution = regretta.solve(game, target="0.5%")
    solution.export(f"table.{extension}", **part)
    frame, read = solution.to_pandas(**part), READERS[extension](f"table.{extension}")
    if extension == "csv":
        # CSV writes empty text as it writes a missing value.
        frame = frame.replace("", float("nan"))
    assert len(frame) > 1
    pandas.testing.assert_frame_equal(read, frame, check_exact=True, check_dtype=extension == "parquet")


def test_a_bad_export_is_refused():
    solution = regretta.solve(turn(), iterations=1)
    with pytest.raises(ValueError, match="parquet"):
        solution.export("table.xlsx")
    with pytest.raises(ValueError, match="preflop"):
        solution.to_pandas(until="preflop")
    with pytest.raises(OSError, match=r"table\.csv"):
        solution.export("no/table.csv")


def test_the_plot_draws_the_history():
    figure = pytest.importorskip("matplotlib.figure").Figure()
    solution, axes = regretta.solve("leduc_poker", target="0.01%"), figure.subplots()
    assert solution.plot(axes, label="mine") is axes

    (line,) = axes.lines
    assert len(line.get_xdata()) == len(solution.history) - 1 > 3
    assert line.get_xydata()[-1].tolist() == [solution.iterations, solution.exploitability]
    assert (line.get_label(), axes.get_yscale()) == ("mine", "log")
