"""Many river spots, with the ranges and the betting of one and each on a board of its own, solved to 0.1%.

The batch is `regretta solve` with all the files. Beside it the example `one_by_one` solves each by itself, in
one process that starts the GPU once. Their iterations, values and root strategies must be equal, bit for bit.

Times are wall-clock seconds for all the spots. Compiling includes starting the GPU. The batch's solving runs
from its first upload until every solution is in the host's memory. The whole command, with its start, its
printing and its exit, is timed from outside; the single solves print more, so theirs is left out.
"""

import argparse
import json
import random
import re
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median
from typing import Any

import harness
import spots
from harness import figure

CARDS = [rank + suit for rank in "23456789TJQKA" for suit in "cdhs"]
PHASES = ("load", "compile", "solve")
ANSWER = ("game", "iterations", "values", "best_response_values", "root_strategy")
TARGET_SPOTS, TARGET_SECONDS = 1000, 0.5


def write_spots(model: Path, folder: Path, count: int) -> list[str]:
    """Copies of the model, on different boards that are the same in every run."""
    text, deck = model.read_text(), random.Random(0)
    boards: dict[frozenset[str], str] = {}
    while len(boards) < count:
        cards = deck.sample(CARDS, 5)
        boards[frozenset(cards)] = " ".join(cards)
    paths = [folder / f"{index}.toml" for index in range(count)]
    for path, board in zip(paths, boards.values(), strict=True):
        path.write_text(re.sub(r"(?m)^board *=.*$", f'board = "{board}"', text))
    return list(map(str, paths))


def lines(command: Sequence[str]) -> tuple[list[dict[str, Any]], float]:
    """A command's results, and the seconds that it took."""
    started = time.perf_counter()
    output, _ = harness.run(command)
    seconds = time.perf_counter() - started
    return list(map(json.loads, output.splitlines())), seconds


def phases(results: Sequence[dict[str, Any]]) -> list[float]:
    return [sum(result["seconds"][phase] for result in results) for phase in PHASES]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("regretta", help="the path of a release build of the binary")
    parser.add_argument("example", help="a release build of crates/regretta/examples/one_by_one.rs")
    parser.add_argument("model", type=Path, help="a river's spot file, such as river_srp.toml")
    parser.add_argument("--count", type=harness.count, default=TARGET_SPOTS, help="default: %(default)s")
    parser.add_argument("--repeats", type=harness.count, default=5, help="of the batch; default: %(default)s")
    harness.add_device(parser)
    args = parser.parse_args()

    with tempfile.TemporaryDirectory() as folder:
        paths = write_spots(args.model, Path(folder), args.count)
        batch = [args.regretta, "solve", *paths, "--target", spots.TARGET, "--device", args.device, "--json"]
        # These two also have the driver compile the kernels, which it then keeps.
        answers, _ = lines([*batch, "--all-infosets"])
        lines([args.example, args.device, spots.TARGET, paths[0]])
        singles, _ = lines([args.example, args.device, spots.TARGET, *paths])
        runs = [lines(batch) for _ in range(args.repeats)]

    for results, fields in [(answers, ANSWER), *((results, ANSWER[:-1]) for results, _ in runs)]:
        for ours, single in zip(results, singles, strict=True):
            if differing := [field for field in fields if ours[field] != single[field]]:
                sys.exit(f"{ours['game']}: the batch and the single solve differ in {', '.join(differing)}")

    times = [[*phases(results), whole] for results, whole in runs]
    medians = [median(column) for column in zip(*times, strict=True)]
    is_judged = args.device == "cuda" and args.count == TARGET_SPOTS
    verdict = harness.at_most(medians[2], TARGET_SECONDS, " s") if is_judged else ""
    hardware = f"{harness.gpu_names()} with {harness.host()}" if args.device == "cuda" else harness.host()
    harness.print_table(
        f"Seconds for {args.count:,} rivers like {args.model.stem}, to {spots.TARGET}, on {hardware}:",
        ["", "Load", "Compile", "Solve", "Whole command", "Target"],
        [["One by one", *map(figure, phases(singles)), "", ""], ["Batch", *map(figure, medians), verdict]],
    )
    solving, iterations = [run[2] for run in times], [single["iterations"] for single in singles]
    print(f"The batch's solving took from {figure(min(solving))} to {figure(max(solving))} s.")
    print(
        f"The answers are equal: {sum(iterations):,} iterations, {min(iterations)} to {max(iterations)} each."
    )


if __name__ == "__main__":
    main()
