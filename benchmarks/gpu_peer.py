"""Regretta against GPU-CFR's method (gpu_cfr.py) on one GPU: time per iteration of simultaneous CFR+ in f32.

Both run the same number of iterations. The exit status is 1 unless they reach a like NashConv.
Needs NumPy and a CUDA build of PyTorch.
"""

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
from harness import Game, Regretta, figure

OPTIONS = {"rule": "cfr+", "updates": "simultaneous", "precision": "f32"}
MEAN_TARGET = 10
EACH_TARGET = 5
# Rounding sends long runs different ways, and NashConv does not fall steadily: on Goofspiel-4 it swings by a
# factor of 5 within a thousand iterations.
ALIKE_FACTOR = 5
ROUNDING = 1e-5
# Where regrets tie no factor holds, so it is enough that both get this low. They start at 1 or more.
CONVERGED = 0.05


@dataclass(frozen=True)
class Speed:
    per_iteration: float
    nash_conv: float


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


def main() -> None:
    parser = harness.command_line(__doc__, harness.TWO_PLAYER_GAMES, repeats=3)
    parser.add_argument("--iterations", type=harness.count, default=4000, help="default: %(default)s")
    parser.add_argument(
        "--device", choices=["cuda", "cpu"], default="cuda", help="cpu tries the script out without a GPU"
    )
    args = parser.parse_args()
    if args.iterations <= args.repeats:
        parser.error("--iterations must be more than --repeats")

    # Regretta goes first, while PyTorch holds nothing on the GPU.
    ours = time_regretta(args.regretta, args.games, args.device, args.iterations, args.repeats)
    comparisons = []
    for game, speed in zip(args.games, ours, strict=True):
        harness.progress(f"Timing the baseline on {game.name}")
        baseline = time_baseline(load(args.regretta, game), args.device, args.iterations, args.repeats)
        comparisons.append(Comparison(game, speed, baseline))

    gpu = torch.cuda.get_device_name() if args.device == "cuda" else "No GPU"
    versions = f"{args.regretta.version()}, PyTorch {torch.__version__}"
    print(f"{versions}. {gpu}; {harness.host()}. Medians of {args.repeats} runs.\n")
    print_speeds(comparisons, args.iterations)
    if not all(comparison.agrees() for comparison in comparisons):
        sys.exit("The solvers disagree, so their times are not comparable.")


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


def print_speeds(comparisons: Sequence[Comparison], iterations: int) -> None:
    def row(c: Comparison) -> list[str]:
        return [
            c.game.name,
            f"{c.game.histories:,}",
            figure(c.regretta.per_iteration * 1e6),
            figure(c.baseline.per_iteration * 1e6),
            f"{figure(c.ratio())}×",
            harness.at_least(c.ratio(), EACH_TARGET),
            f"{c.regretta.nash_conv:.2e}, {c.baseline.nash_conv:.2e}",
            "yes" if c.alike() else "parted at ties" if c.agrees() else "**no**",
        ]

    mean = geometric_mean(comparison.ratio() for comparison in comparisons)
    summary = ["Geometric mean", "", "", "", f"{figure(mean)}×", harness.at_least(mean, MEAN_TARGET), "", ""]
    harness.print_table(
        f"Microseconds per iteration of simultaneous CFR+ in f32, and NashConv after {iterations:,} of them:",
        ["Game", "Histories", "Regretta", "GPU-CFR's method", "Ratio", "Target", "NashConv of each", "Alike"],
        [*map(row, comparisons), summary],
    )


if __name__ == "__main__":
    main()
