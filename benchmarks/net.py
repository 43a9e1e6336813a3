"""Measures regretta-net: on a fabric of namespaces and on loopback against TCP, in simulation, and its core.

The fabric needs root, iproute2, ethtool and nftables, and TCP needs iperf3. `--save` keeps the figures for
`net_plots.py`.
"""

import argparse
import json
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean, median
from typing import Any

from harness import Table, at_least, at_most, count, figure, host, run

HERE = Path(__file__).resolve().parent
FABRIC = HERE.parent / "scripts/testbed/fabric.sh"

PAIR_BYTES = 100_000_000
PAIR_SHARE = 200e6
"""A pair's share of the bisection, in bits a second."""

CONTROLS = {"cubic": "CUBIC", "swift": "Swift", "eqds": "EQDS"}

PATTERN_TARGETS = {"CUBIC": 0.92, "Swift": 0.85, "EQDS": 0.85}
"""The share of line rate that each must reach in every simulated pattern."""

Figures = dict[str, Any]


def percent(share: float) -> str:
    return f"{100 * share:.1f}%"


def on_fabric(seed: int, *arguments: str, size: int = PAIR_BYTES, **settings: object) -> Figures:
    env = os.environ | {name: str(value) for name, value in {"SEED": seed, **settings}.items()}
    command = [str(FABRIC), sys.executable, str(HERE / "net_fabric.py"), str(size), *arguments]
    return dict(json.loads(run(command, env)[0]))


def contenders(binary: str) -> dict[str, tuple[list[str], str]]:
    """Each one's arguments, and TCP's congestion control."""
    ours = ["--regretta-net", binary]
    return {
        "regretta-net": (ours, "cubic"),
        "regretta-net, Swift": ([*ours, "--cc", "swift", "--link-rate", "800M"], "cubic"),
        "regretta-net, one path": ([*ours, "--paths", "1"], "cubic"),
        "TCP CUBIC, 1 stream": (["--tcp-streams", "1"], "cubic"),
        "TCP BBR, 1 stream": (["--tcp-streams", "1"], "bbr"),
        "TCP CUBIC, 32 streams": (["--tcp-streams", "32"], "cubic"),
        "TCP BBR, 32 streams": (["--tcp-streams", "32"], "bbr"),
    }


def shares(binary: str, name: str, seeds: int, loss_ppm: int = 0) -> list[float]:
    arguments, control = contenders(binary)[name]
    runs = (on_fabric(seed, *arguments, TCP_CC=control, LOSS_PPM=loss_ppm) for seed in range(1, seeds + 1))
    return [result["slowest"] / PAIR_SHARE for result in runs]


def fabric(binary: str, seeds: int) -> Figures:
    table = Table(
        "The slowest pair's share of the bisection", ["Measured", "Worst", "Median", "Best", "Target"]
    )
    figures = {}
    for name in contenders(binary):
        found = figures[name] = shares(binary, name, seeds)
        target = at_least(min(found), 0.9) if name == "regretta-net" else ""
        table.add([name, percent(min(found)), percent(median(found)), percent(max(found)), target])
    table.print()
    return figures


def loss(binary: str, seeds: int) -> Figures:
    found = [mean(shares(binary, "regretta-net", seeds, ppm)) for ppm in (0, 244, 3906)]
    costs = [
        at_most(100 * (1 - share / found[0]), most, "%")
        for share, most in zip(found[1:], (2, 10), strict=True)
    ]
    table = Table("The same under loss, as a mean", ["Measured", "No loss", "1/4096", "1/256", "Targets"])
    table.add(["regretta-net", *map(percent, found), "; ".join(costs)])
    table.print()
    return {"regretta-net": found}


def failure(binary: str, seeds: int) -> Figures:
    size, kept = 2 * PAIR_BYTES, []
    timeline: list[list[float]] = []
    healthy = on_fabric(1, "--regretta-net", binary, size=size)["slowest"]
    for seed in range(1, seeds + 1):
        result = on_fabric(seed, "--regretta-net", binary, "--fail-at", "4", size=size)
        left = 8 * size - healthy * result["failed_at"]
        kept.append(left / (8 * size / result["slowest"] - result["failed_at"]) / healthy)
        timeline = result["timeline"] if kept[-1] == min(kept) else timeline
    table = Table(
        "The slowest pair's rate after one of four spines fails, of that before",
        ["Measured", "Worst", "Best"],
    )
    table.add(["regretta-net", percent(min(kept)), percent(max(kept))])
    table.print()
    return {"kept": kept, "timeline": timeline}


def loopback(binary: str, repeats: int) -> Figures:
    def rate(listen: Sequence[str], send: Sequence[str]) -> Figures:
        with subprocess.Popen(listen, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as listener:
            try:
                time.sleep(0.3)
                return dict(json.loads(run(send)[0]))
            finally:
                listener.kill()

    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = str(free.getsockname()[1])
    size, address = "10000000000", f"127.0.0.1:{port}"
    ours = {
        "regretta-net": [],
        "regretta-net, chunks of 32 KiB": ["--chunk-size", "32KiB"],
        "regretta-net, MTU 9000": ["--mtu", "9000"],
        "regretta-net, MTU 1500": ["--mtu", "1500"],
    }
    rates: dict[str, list[float]] = {name: [] for name in ("TCP, 1 stream", *ours)}
    for _ in range(repeats):
        tcp = rate(
            ["iperf3", "-s", "-B", "127.0.0.1", "-p", port],
            ["iperf3", "-c", "127.0.0.1", "-p", port, "-n", size, "-J"],
        )
        rates["TCP, 1 stream"].append(tcp["end"]["sum_received"]["bits_per_second"])
        for name, options in ours.items():
            sent = rate(
                [binary, "listen", address], [binary, "send", address, "--bytes", size, "--json", *options]
            )
            rates[name].append(sent["bits_per_second"])
    figures = {name: median(found) for name, found in rates.items()}
    table = Table("Loopback", ["Measured", "Gbit/s", "Of TCP", "Target"])
    for name, found in figures.items():
        ratio = found / figures["TCP, 1 stream"]
        table.add(
            [
                name,
                figure(found / 1e9),
                percent(ratio),
                at_least(ratio, 0.7) if name == "regretta-net" else "",
            ]
        )
    table.print()
    return figures


def simulate(binary: str, *arguments: str) -> Figures:
    return dict(json.loads(run([binary, "sim", *arguments, "--json"])[0]))


def patterns(binary: str, seeds: int) -> Figures:
    variants = {name: ["--cc", flag] for flag, name in CONTROLS.items()} | {
        "CUBIC, datagrams": ["--data-path", "udp"],
        "CUBIC, round robin": ["--path-choice", "round-robin"],
        "CUBIC, one path (ECMP)": ["--paths", "1"],
    }
    names = {"permutation": "Permutation", "all-to-all": "All-to-all", "all-reduce": "Ring all-reduce"}
    table = Table("The slowest host's share of line rate", ["Simulated", *names.values(), "Target"])
    figures: Figures = {}
    for variant, options in variants.items():
        figures[variant] = {
            name: min(
                simulate(binary, pattern, "--seed", str(seed), *options)["share_of_line_rate"]["slowest"]
                for seed in range(1, 1 + (seeds if pattern == "permutation" else 1))
            )
            for pattern, name in names.items()
        }
        least = PATTERN_TARGETS.get(variant)
        target = at_least(min(figures[variant].values()), least) if least else ""
        table.add([variant, *map(percent, figures[variant].values()), target])
    table.print()
    return figures


def incast(binary: str, _: int) -> Figures:
    header = ["Simulated", "Of line rate", "Short messages", "Idle, µs", "P50", "P99", "P99.9", "Targets"]
    table, figures = Table("A 15-to-1 incast", header), {}
    for flag, name in CONTROLS.items():
        found = figures[name] = simulate(binary, "incast", "--cc", flag, "--messages", "2048")
        share, latency = found["share_of_line_rate"]["slowest"], found["latency_seconds"]
        targets = (
            f"{at_least(share, 0.9)}; {at_most(latency['p99_9'] / latency['idle'], 4)}"
            if flag == "eqds"
            else ""
        )
        times = (figure(1e6 * seconds) for seconds in latency.values())
        table.add([name, percent(share), f"{found['short_messages']:,}", *times, targets])
    table.print()
    return figures


def core(binary: str, repeats: int) -> Figures:
    variants = {
        "Writes, 256 paths": [],
        "Writes, 60,160 paths": ["--connections", "235"],
        "Writes, EQDS": ["--cc", "eqds"],
        "One datagram a chunk": ["--data-path", "udp", "--mtu", "65000"],
        "4 datagrams a chunk": ["--data-path", "udp", "--mtu", "8972"],
        "23 datagrams a chunk": ["--data-path", "udp", "--mtu", "1472"],
    }
    runs = [
        {
            name: simulate(binary, "core", "--paths", "256", *options)["chunks_per_second"]
            for name, options in variants.items()
        }
        for _ in range(repeats)
    ]
    figures = {name: median(found[name] for found in runs) for name in variants}
    few, many = figures["Writes, 256 paths"], figures["Writes, 60,160 paths"]
    targets = {"Writes, 256 paths": at_least(few / 3e6, 1), "Writes, 60,160 paths": at_most(few / many, 1.5)}
    table = Table(
        "The core alone, both ends on one thread", ["Measured", "Million chunks/s", "ns a chunk", "Target"]
    )
    for name, found in figures.items():
        table.add([name, figure(found / 1e6), figure(1e9 / found), targets.get(name, "")])
    table.print()
    return figures


def stress(binary: str, seeds: int) -> Figures:
    figures = simulate(binary, "stress", "--seeds", str(seeds))
    table = Table("Stress, with no wrong byte and no late write", ["Simulated", *figures])
    table.add(["All faults", *(f"{number:,}" for number in figures.values())])
    table.print()
    return figures


PARTS: dict[str, tuple[Callable[[str, int], Figures], int]] = {
    "fabric": (fabric, 10),
    "loss": (loss, 5),
    "failure": (failure, 10),
    "loopback": (loopback, 5),
    "core": (core, 5),
    "patterns": (patterns, 3),
    "incast": (incast, 1),
    "stress": (stress, 5000),
}
"""Each part, with its seeds or repeats."""


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary", type=Path, help="the path of a release build of regretta-net")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--repeats", type=count, help="seeds or repeats, in place of each part's own number")
    parser.add_argument("--save", type=Path, metavar="FOLDER", help="write each part's figures there as JSON")
    arguments = parser.parse_args()
    print(f"{host()}\n")
    for name in arguments.parts:
        part, repeats = PARTS[name]
        figures = part(str(arguments.binary.resolve()), arguments.repeats or repeats)
        if arguments.save:
            arguments.save.mkdir(parents=True, exist_ok=True)
            (arguments.save / f"{name}.json").write_text(json.dumps(figures))


if __name__ == "__main__":
    main()
