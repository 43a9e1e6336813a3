"""Regretta against GPU-CFR's method (gpu_cfr.py) on one GPU: time per iteration of simultaneous CFR+ in f32.

Both run the same number of iterations. The exit status is 1 unless they reach a like NashConv.
Needs NumPy and a CUDA build of PyTorch.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import geometric_mean, median

import torch

import best_response
import efg
import harness
from gpu_cfr import GpuCfr
from harness import Game, Regretta, Speed, figure

OPTIONS = {"rule": "cfr+", "updates": "simultaneous", "precision": "f32"}
MEAN_TARGET = 15
EACH_TARGET = 5
# Rounding sends long runs different ways, and NashConv does not fall steadily: on Goofspiel-4 it swings by a
# factor of 5 within a thousand iterations.
ALIKE_FACTOR = 5
ROUNDING = 1e-5
# Where regrets tie no factor holds, so it is enough that both get this low. They start at 1 or more.
CONVERGED = 0.05
COLUMNS = ("Histories", "Regretta", "GPU-CFR's method", "Ratio", "Target", "NashConv of each", "Alike")


@dataclass(frozen=True)
class Comparison:
    game: Game
    regretta: Speed
    baseline: Speed

    def ratio(self) -> float:
        return self.baseline.per_iteration / self.regretta.per_iteration

    def alike(self) -> bool:
        a, b = self.regretta.nash_conv, self.baseline.nash_conv
        return a <= b * ALIKE_FACTOR + ROUNDING and b <= a * ALIKE_FACTOR + ROUNDING

    def agrees(self) -> bool:
        converged = self.regretta.nash_conv <= CONVERGED and self.baseline.nash_conv <= CONVERGED
        return self.alike() or (self.game.ties_after is not None and converged)

    def cells(self, target: float) -> list[str]:
        """One for each of `COLUMNS`."""
        return [
            f"{self.game.histories:,}",
            figure(self.regretta.per_iteration * 1e6),
            figure(self.baseline.per_iteration * 1e6),
            f"{figure(self.ratio())}×",
            harness.at_least(self.ratio(), target),
            f"{self.regretta.nash_conv:.2e}, {self.baseline.nash_conv:.2e}",
            "yes" if self.alike() else "parted at ties" if self.agrees() else "**no**",
        ]


def main() -> None:
    args = parse_arguments(
        harness.command_line(__doc__, harness.TWO_PLAYER_GAMES, repeats=3), iterations=4000
    )

    # Regretta goes first, while PyTorch holds nothing on the GPU.
    ours = time_regretta(args.regretta, args.games, args.device, args.iterations, args.repeats)
    comparisons = []
    for game, speed in zip(args.games, ours, strict=True):
        harness.progress(f"Timing the baseline on {game.name}")
        baseline = time_baseline(load(args.regretta, game), args.device, args.iterations, args.repeats)
        comparisons.append(Comparison(game, speed, baseline))

    print_setting(args.regretta, args.device, args.repeats)
    print_speeds(comparisons, args.iterations)
    if not all(comparison.agrees() for comparison in comparisons):
        sys.exit("The solvers disagree, so their times are not comparable.")


def parse_arguments(parser: argparse.ArgumentParser, iterations: int) -> argparse.Namespace:
    """Adds `iterations` and `device` to the parser's own."""
    parser.add_argument("--iterations", type=harness.count, default=iterations, help="default: %(default)s")
    harness.add_device(parser)
    args = parser.parse_args()
    if args.iterations <= args.repeats:
        parser.error("--iterations must be more than --repeats")
    return args


def time_regretta(
    regretta: Regretta, games: Sequence[Game], device: str, iterations: int, repeats: int
) -> list[Speed]:
    harness.progress("Timing Regretta")
    # Starting the device takes longer than a solve, so one process does them all, after one to warm up.
    specs = [game.spec for game in games]
    _, *solves = regretta.solve_each(
        [specs[0], *specs * repeats], device=device, iterations=iterations, **OPTIONS
    )
    by_game = (solves[index :: len(games)] for index in range(len(games)))
    return [Speed(median(run.per_iteration for run in runs), runs[0].nash_conv) for runs in by_game]


def load(regretta: Regretta, game: Game) -> efg.Tree:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "game.efg")
        regretta.export(game.spec, path)
        return efg.read(path)


def time_baseline(tree: efg.Tree, device: str, iterations: int, repeats: int) -> Speed:
    """Splits one solve into a warm-up and the timed batches: every replay does the same work."""
    solver = GpuCfr(tree, device)
    batch = iterations // (repeats + 1)
    solver.iterate(iterations - repeats * batch)
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        solver.iterate(batch)
        times.append((time.perf_counter() - start) / batch)
    return Speed(median(times), best_response.nash_conv(tree, solver.average()))


def print_setting(regretta: Regretta, device: str, repeats: int) -> None:
    gpu = torch.cuda.get_device_name() if device == "cuda" else "No GPU"
    versions = f"{regretta.version()}, PyTorch {torch.__version__}"
    print(f"{versions}. {gpu}; {harness.host()}. Medians of {repeats} runs.\n")


def caption(iterations: int) -> str:
    return (
        f"Microseconds per iteration of simultaneous CFR+ in f32, and NashConv after {iterations:,} of them:"
    )


def print_speeds(comparisons: Sequence[Comparison], iterations: int) -> None:
    rows = [[comparison.game.name, *comparison.cells(EACH_TARGET)] for comparison in comparisons]
    mean = geometric_mean(comparison.ratio() for comparison in comparisons)
    summary = ["Geometric mean", "", "", "", f"{figure(mean)}×", harness.at_least(mean, MEAN_TARGET), "", ""]
    harness.print_table(caption(iterations), ["Game", *COLUMNS], [*rows, summary])


if __name__ == "__main__":
    main()
