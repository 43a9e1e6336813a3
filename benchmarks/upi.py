"""A script of PioSOLVER's that solves 25 flops one after another, against the report of those flops.

The spot is exported as a script. For each flop that sets the board, builds the tree, solves to 0.5% of the pot
and reads the results; the report is `solve --boards` to the same target. In a second race both also save each
solution without its rivers. The times are those of the whole commands, and the values must agree.
"""

import csv
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

import harness
from harness import Regretta, figure

FLOPS, TARGET_PERCENT, TARGET_RATIO = 25, 0.5, 1.2


def run_report(regretta: Regretta, spot: Path, device: str, saves: bool) -> tuple[float, dict[str, float]]:
    """Returns the seconds, and OOP's value on each board."""
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "report.csv")
        options = ["--target", f"{TARGET_PERCENT}%", "--device", device, "--out", str(table)]
        options += ["--keep", folder, "--no-rivers"] if saves else []
        seconds, _ = regretta.timed("solve", str(spot), "--boards", str(FLOPS), *options)
        *rows, _ = csv.DictReader(table.read_text().splitlines())
    return seconds, {row["board"].replace(" ", ""): float(row["oop_ev"]) for row in rows}


def run_script(
    regretta: Regretta, spot: Path, device: str, saves: bool, boards: list[str]
) -> tuple[float, list[float]]:
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "script.txt")
        regretta.export(str(spot), script)
        lines = [script.read_text(), f"set_accuracy {TARGET_PERCENT / 100} fraction"]
        for board in boards:
            lines += [f"set_board {board}", "build_tree", "go", "wait_for_solver", "calc_results"]
            lines += [f"dump_tree {board}.cfr no_rivers"] if saves else []
        script.write_text("\n".join(lines))
        command = [str(Path(regretta.path).resolve()), "upi", "--device", device]
        started = time.perf_counter()
        said = subprocess.check_output(command, input="load_script script.txt\n", text=True, cwd=folder)
        seconds = time.perf_counter() - started
    if not said.endswith("load_script ok!\n"):
        sys.exit(f"the script ended with: {said.splitlines()[-1]}")
    return seconds, [float(value) for value in re.findall(r"wait_for_solver ok!\nEV OOP: (\S+)", said)]


def main() -> None:
    parser = harness.command_line(__doc__, games=(), repeats=3)
    parser.add_argument("spot", type=Path, help="a flop's spot file in whole chips, such as flop_3bet.toml")
    harness.add_device(parser)
    args = parser.parse_args()

    args.regretta.solve(str(args.spot), iterations=1, device=args.device)
    tolerance = args.regretta.info(str(args.spot))["pot"] * TARGET_PERCENT / 100
    rows = []
    for saves in (False, True):
        reports, scripts = [], []
        for _ in range(args.repeats):
            seconds, expected = run_report(args.regretta, args.spot, args.device, saves)
            reports.append(seconds)
            seconds, values = run_script(args.regretta, args.spot, args.device, saves, list(expected))
            scripts.append(seconds)
            if any(abs(a - b) > tolerance for a, b in zip(values, expected.values(), strict=True)):
                sys.exit("the script and the report have different values")
        ratio = median(scripts) / median(reports)
        figures = map(figure, (median(reports), median(scripts), ratio))
        rows.append(["yes" if saves else "no", *figures, harness.at_most(ratio, TARGET_RATIO)])
    hardware = f"{harness.gpu_names()} with {harness.host()}" if args.device == "cuda" else harness.host()
    harness.print_table(
        f"{FLOPS} flops of {args.spot.stem} to {TARGET_PERCENT}% of the pot, on {hardware}:",
        ["Saved", "Report, s", "Script, s", "Ratio", "Target"],
        rows,
    )


if __name__ == "__main__":
    main()
