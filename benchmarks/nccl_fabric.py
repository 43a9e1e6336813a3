"""PyTorch across the emulated fabric, over the NCCL plugin and over NCCL's own sockets.

Eight ranks share one GPU, each in a host of scripts/testbed/fabric.sh. It needs what that script and nccl.py need, and
Linux 6.11 or later, whose switches take a hash seed. Both networks run at their defaults in the same processes. The
all-reduce is held to a ring, so that the bytes which must cross the spines are known.
"""

import argparse
import os
import statistics
import sys
from pathlib import Path

from harness import at_least, count, gpu_names, host, print_table
from nccl import MIB, PLUGIN, SOCKETS, Bench, Rank
from net_fabric import on

FABRIC = Path(__file__).parent.parent / "scripts/testbed/fabric.sh"
RANKS, SPINES = 8, 4
SECONDS = 1800


def place(rank: int) -> list[str]:
    return on(f"{'ab'[rank % 2]}{1 + rank // 2}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("library", type=Path, help="the path of a release build of libnccl_net_regretta.so")
    parser.add_argument("--seeds", type=count, default=10, help="of the hash (default: %(default)s)")
    parser.add_argument("--mbit", type=count, default=200, help="of a spine's links (default: %(default)s)")
    parser.add_argument("--mib", type=count, default=32, help="of an all-reduce (default: %(default)s)")
    arguments = parser.parse_args()
    if "FAB" not in os.environ:
        shape = {"SPINES": str(SPINES), "RATE": f"{arguments.mbit}mbit", "LIMIT": str(SECONDS)}
        os.execve(FABRIC, [str(FABRIC), sys.executable, *sys.argv], os.environ | shape)

    seed_commands = [
        [on(leaf, "sysctl", "-qw", f"net.ipv4.fib_multipath_hash_seed={seed}") for leaf in ("la", "lb")]
        for seed in range(1, arguments.seeds + 1)
    ]
    part = {"networks": [PLUGIN, SOCKETS], "size": arguments.mib * MIB, "seed_commands": seed_commands}
    bench = Bench(arguments.library.resolve(), RANKS, arguments.seeds, SECONDS, place)
    variables = {"NCCL_SOCKET_IFNAME": "=eth0", "NCCL_ALGO": "allreduce:ring"}
    ranks = bench.job({PLUGIN, SOCKETS}, variables, fabric=part)
    results = ranks[0].results
    print(f"The plugin sent {sum(map(Rank.resent, ranks)) / sum(map(Rank.sent, ranks)):.2%} again.\n")

    bisection = SPINES * arguments.mbit * 1e6 / 8
    rows = []
    for row in sorted(results["fabric"], key=lambda row: row["work"]):
        shares = [row["bytes"] / seconds / bisection for seconds in row["seconds"]]
        cells = [f"{share:.1%}" for share in (min(shares), statistics.median(shares), max(shares))]
        target = at_least(min(shares), 0.9) if row["network"] == PLUGIN else ""
        rows.append([row["work"], row["network"], f"{statistics.median(row['seconds']):.2f}", *cells, target])
    print_table(
        f"Shares of the bisection, over {arguments.seeds} seeds. {results['versions']}; {gpu_names()}; {host()}",
        ["Work", "Network", "Median seconds", "Worst", "Median", "Best", "Target"],
        rows,
    )


if __name__ == "__main__":
    main()
