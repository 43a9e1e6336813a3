"""Reading both players' values at the root of a solution from Python, through a new cursor each time.

It times the package that is installed, which should be a release build.
"""

import argparse
import time
from pathlib import Path
from statistics import median

import regretta

import harness
from harness import Table, figure

ITERATIONS = 100
RIVER_TARGET_MS = 0.3


def read_milliseconds(solution: regretta.Solution) -> float:
    started = time.perf_counter()
    root = solution.cursor()
    root.values("oop")
    root.values("ip")
    del root
    return 1e3 * (time.perf_counter() - started)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("spots", nargs="+", type=Path, help="spot files")
    parser.add_argument(
        "--repeats",
        type=harness.count,
        default=201,
        help="reads to take the median of (default: %(default)s)",
    )
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu", help="where the solution is")
    args = parser.parse_args()

    hardware = harness.gpu_names() if args.device == "cuda" else harness.host()
    table = Table(
        f"Milliseconds to read both players' values on {hardware}:", ["Spot", "First", "Median", "Target"]
    )
    for path in args.spots:
        solution = regretta.solve(path, iterations=ITERATIONS, device=args.device)
        times = [read_milliseconds(solution) for _ in range(args.repeats)]
        is_river = len(solution.spot.board) == 5
        verdict = harness.at_most(median(times), RIVER_TARGET_MS, " ms") if is_river else ""
        table.add([path.stem, figure(times[0]), figure(median(times)), verdict])
    table.print()


if __name__ == "__main__":
    main()
