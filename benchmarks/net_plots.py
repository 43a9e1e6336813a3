"""Draws the plots in docs/plots from the figures that `net.py --save` wrote. It needs Matplotlib."""

import argparse
import json
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

from matplotlib.axes import Axes

from drawing import BLUE, GREEN, GREY, ORANGE, PLOTS, draw


def fabric(axes: Axes, figures: dict[str, Any]) -> None:
    for row, (name, shares) in enumerate(figures.items()):
        colour = BLUE if name.startswith("regretta") else GREY
        axes.scatter([100 * share for share in shares], [row] * len(shares), color=colour, alpha=0.5)
    axes.set_yticks(range(len(figures)), list(figures))
    axes.invert_yaxis()
    axes.set(xlim=(0, 106), xlabel="Slowest pair, % of its share; a dot for each hash seed")
    axes.set_title("Measured: 4 pairs across 4 spines")


def failure(axes: Axes, figures: dict[str, Any]) -> None:
    steps = list(pairwise(figures["timeline"]))
    rates = [8e-6 * (after[1] - before[1]) / (after[0] - before[0]) for before, after in steps]
    axes.plot([after[0] for _, after in steps], rates, color=BLUE)
    axes.set(ylim=(0, 850), xlabel="Seconds", ylabel="Mbit/s at the receivers")
    axes.set_title("Measured: a spine fails at 4 s (worst seed)")


def patterns(axes: Axes, figures: dict[str, Any]) -> None:
    names = list(figures["CUBIC"])
    for offset, name, colour in zip((-0.27, 0, 0.27), names, (BLUE, ORANGE, GREEN), strict=True):
        rows = [row + offset for row in range(len(figures))]
        axes.barh(rows, [100 * shares[name] for shares in figures.values()], 0.27, color=colour, label=name)
    axes.set_yticks(range(len(figures)), list(figures))
    axes.invert_yaxis()
    axes.set(xlim=(0, 100), xlabel="Slowest host, % of 400 Gbit/s")
    axes.legend(loc="upper center", bbox_to_anchor=(0.4, -0.18), ncols=3, frameon=False)
    axes.set_title("Simulated: 256 hosts")


def incast(axes: Axes, figures: dict[str, Any]) -> None:
    for (name, found), colour, marker in zip(figures.items(), (BLUE, ORANGE, GREEN), "osD", strict=True):
        latencies = found["latency_seconds"]
        labels = [label.capitalize().replace("_", ".") for label in latencies]
        axes.plot(
            labels, [1e6 * time for time in latencies.values()], color=colour, marker=marker, label=name
        )
    axes.set(yscale="log", ylabel="Latency of 32 KiB, µs")
    axes.legend(frameon=False)
    axes.set_title("Simulated: 15-to-1 incast")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("figures", type=Path, help="the folder that net.py saved to")
    parser.add_argument("--out", type=Path, default=PLOTS)
    arguments = parser.parse_args()
    for name, panels in {"net-measured": (fabric, failure), "net-simulated": (patterns, incast)}.items():
        saved = [json.loads((arguments.figures / f"{panel.__name__}.json").read_text()) for panel in panels]
        filled = [partial(panel, figures=figures) for panel, figures in zip(panels, saved, strict=True)]
        draw(arguments.out / f"{name}.png", filled)


if __name__ == "__main__":
    main()
