"""Regretta against GPU-CFR's method (gpu_cfr.py) on hold'em spots of the shapes that its paper solves.

The method runs on the spot's `.efg` export. Regretta runs on that same file, and on the spot itself, where it
can use the structure of poker. All three do the same iterations of simultaneous CFR+ in f32, and the exit
status is 1 unless they reach a like NashConv. Needs NumPy and a CUDA build of PyTorch.
"""

import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import efg
import gpu_peer
import harness
import spots
from gpu_peer import Comparison
from harness import Game

TARGET = 10


def main() -> None:
    parser = harness.command_line(__doc__, games=(), repeats=3)
    spots.add_folder(parser, default=["paper_river", "paper_turn"])
    args = gpu_peer.parse_arguments(parser, iterations=2000)
    chosen = spots.load(args.regretta, args.folder, args.spots)
    timing = (args.device, args.iterations, args.repeats)

    with tempfile.TemporaryDirectory() as folder:
        exports = [Path(folder, f"{spot.name}.efg") for spot in chosen]
        trees, games = [], []
        for spot, export in zip(chosen, exports, strict=True):
            args.regretta.export(spot.path, export)
            trees.append(efg.read(export))
            histories = len(trees[-1].parent)
            games += [Game(spot.name, spot.path, histories), Game(export.name, str(export), histories)]
        # Regretta goes first, while PyTorch holds nothing on the GPU.
        ours = gpu_peer.time_regretta(args.regretta, games, *timing)

    harness.progress("Timing the baseline")
    baselines = [gpu_peer.time_baseline(tree, *timing) for tree in trees]
    comparisons = [Comparison(game, ours[index], baselines[index // 2]) for index, game in enumerate(games)]
    gpu_peer.print_setting(args.regretta, args.device, args.repeats)
    print_speeds(comparisons, args.iterations)
    if not all(comparison.alike() for comparison in comparisons):
        sys.exit("The solvers disagree, so their times are not comparable.")


def print_speeds(comparisons: Sequence[Comparison], iterations: int) -> None:
    header = ["Regretta's input", *gpu_peer.COLUMNS]
    rows = ([comparison.game.name, *comparison.cells(TARGET)] for comparison in comparisons)
    harness.print_table(gpu_peer.caption(iterations), header, rows)


if __name__ == "__main__":
    main()
