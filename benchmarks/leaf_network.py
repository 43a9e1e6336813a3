"""Depth-limited solves with a PyTorch network at the leaves: the street on the CPU, against the street on the GPU.

The network runs on the GPU in both, and has random weights. A sweep's own time is that with a function which only returns a
tensor that it already has. It uses the package that is installed, which should be a release build.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import regretta
import torch

import harness
from harness import Table, figure

EXAMPLES = Path(__file__).parents[1] / "examples"
COMBOS = len(regretta.COMBOS)
WIDTH = 512


def with_network(device: str) -> Callable[[Any], object]:
    layers = [torch.nn.Linear(2 * COMBOS + 1, WIDTH), torch.nn.ReLU(), torch.nn.Linear(WIDTH, WIDTH)]
    network = torch.nn.Sequential(*layers, torch.nn.ReLU(), torch.nn.Linear(WIDTH, 2 * COMBOS)).cuda()

    def leaf_values(leaves: Any) -> object:
        ranges, pots = (torch.from_dlpack(array).float().cuda() for array in (leaves.ranges, leaves.pots))
        values = network(torch.cat([ranges.flatten(1), pots[:, None] / 1000], dim=1))
        return (values.view_as(ranges) * pots[:, None, None]).to(device)

    return leaf_values


def with_zeros(device: str) -> Callable[[Any], object]:
    made = {}

    def leaf_values(leaves: Any) -> object:
        if len(leaves) not in made:
            made[len(leaves)] = torch.zeros(leaves.ranges.shape, device=device)
        return made[len(leaves)]

    return leaf_values


def milliseconds_a_sweep(spot: regretta.Spot, leaf_values: Callable[[Any], object], device: str) -> float:
    """The difference of two solves leaves out the set-up."""

    def seconds(iterations: int) -> float:
        started = time.perf_counter()
        regretta.solve_depth_limited(spot, leaf_values, iterations=iterations, device=device)
        return time.perf_counter() - started

    seconds(1)
    more = 1000 if device == "cuda" else 20
    return 1e3 * (seconds(1 + more) - seconds(1)) / (2 * more)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument(
        "spots", nargs="*", type=Path, default=[EXAMPLES / "turn.toml", EXAMPLES / "flop.toml"]
    )
    torch.set_grad_enabled(False)
    table = Table(
        f"Milliseconds a sweep on {harness.gpu_names()}:",
        ["Spot", "Street on", "With the network", "Its own"],
    )
    for path in parser.parse_args().spots:
        spot = regretta.Spot.load(path)
        for device in ("cpu", "cuda"):
            times = (milliseconds_a_sweep(spot, make(device), device) for make in (with_network, with_zeros))
            table.add([path.stem, device, *map(figure, times)])
    table.print()


if __name__ == "__main__":
    main()
