"""PyTorch over the NCCL plugin and over NCCL's own sockets: right results, speed, and a killed peer.

It needs one GPU, a CUDA build of PyTorch and torchvision. The ranks share the GPU, and talk over loopback
because each has its own NCCL_HOSTID. Variables REGRETTA_NET_* and NCCL_* reach them. It exits with 1 if a
result is wrong, or if NCCL's log does not show that the network under test carried the traffic.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import Table, at_least, count, figure, gpu_names, host, print_table, progress

PLUGIN, SOCKETS = "Regretta", "Socket"
MIB = 1 << 20
SIZES = sorted([4**power for power in range(1, 15)] + [12, 4 * 1009, 4 * 25_013, 4 * 3_000_017])
LOSSY = {"REGRETTA_NET_DROP_RATE": "1%"}
ETHERNET = {"REGRETTA_NET_MTU": "1500"}


@dataclass(frozen=True)
class Rank:
    results: dict[str, Any]
    log: str

    def logged(self, pattern: str) -> int:
        return sum(int(number) for number in re.findall(f"NET/{PLUGIN} : {pattern}", self.log))

    def sent(self) -> int:
        return self.logged(r"sent (\d+) bytes")

    def resent(self) -> int:
        return self.logged(r"sent .* and (\d+) bytes again")


@dataclass(frozen=True)
class Bench:
    library: Path
    ranks: int
    rounds: int
    seconds: int = 120
    """That a job may take."""
    place: Callable[[int], list[str]] = field(default=lambda _: [])
    """What comes before a rank's command."""

    def job(self, networks: set[str], variables: Mapping[str, str], **parts: dict[str, Any]) -> list[Rank]:
        """Runs parts of nccl_rank.py, and checks that all channels between ranks took those networks."""
        variables = {
            "NCCL_NET_PLUGIN": str(self.library) if PLUGIN in networks else "none",
            "NCCL_SOCKET_IFNAME": "=lo",
            "NCCL_IB_DISABLE": "1",
            "NCCL_DEBUG": "INFO",
            "CUBLAS_WORKSPACE_CONFIG": ":4096:8",
            "WORLD_SIZE": str(self.ranks),
            **variables,
        }
        started = time.monotonic()
        with tempfile.TemporaryDirectory() as folder:
            children = [
                start(Path(folder), rank, self.place(rank), variables, parts) for rank in range(self.ranks)
            ]
            try:
                for child in children:
                    child.wait(max(started + self.seconds - time.monotonic(), 0))
            except subprocess.TimeoutExpired:
                progress(f"the ranks did not end in {self.seconds} s")
            finally:
                for child in children:
                    child.kill()
            victim = parts.get("killing", {}).get("victim")
            ranks = [
                read(Path(folder), rank, child.wait())
                for rank, child in enumerate(children)
                if rank != victim
            ]
        progress(f"{', '.join(parts)} over {' and '.join(networks)}: {time.monotonic() - started:.0f} s")
        for rank in ranks:
            taken = set(re.findall(r"Channel .* via (?:NET/)?(\w+)", rank.log))
            require(taken == networks, f"NCCL took {taken} and not {networks}:\n{rank.log}")
        return ranks


def start(
    folder: Path, rank: int, place: list[str], variables: Mapping[str, str], parts: object
) -> subprocess.Popen[bytes]:
    own = {"RANK": str(rank), "NCCL_HOSTID": f"host{rank}", "NCCL_DEBUG_FILE": str(folder / f"{rank}.log")}
    command = [
        *place,
        sys.executable,
        str(Path(__file__).with_name("nccl_rank.py")),
        str(folder / "store"),
        json.dumps(parts),
    ]
    with open(folder / f"{rank}.out", "wb") as output, open(folder / f"{rank}.err", "wb") as errors:
        return subprocess.Popen(command, env={**os.environ, **variables, **own}, stdout=output, stderr=errors)


def read(folder: Path, rank: int, status: int) -> Rank:
    paths = (folder / f"{rank}.{kind}" for kind in ("out", "err", "log"))
    output, errors, log = (path.read_text(errors="replace") if path.exists() else "" for path in paths)
    require(status == 0, f"rank {rank} exited with {status}:\n{log[-2000:]}\n{output}{errors[-3000:]}")
    return Rank(json.loads(output.splitlines()[-1]), log)


def require(condition: bool, problem: str) -> None:
    if not condition:
        sys.exit(f"error: {problem}")


def results(bench: Bench) -> None:
    header = ["Settings", "Sizes", "Up to, MiB", "Wrong", "Sent, MiB", "Sent again"]
    table = Table("All-reduce, all-gather and all-to-all over the plugin", header)
    # In LL and LL128 the GPU reads a message while it arrives. Unforced, they carry too little to meet a loss.
    small = [size for size in SIZES if size <= 16 * MIB]
    for name, variables, sizes in (
        ("Defaults", {}, SIZES),
        ("1% dropped", LOSSY, SIZES),
        ("1% dropped, MTU 1,500", LOSSY | ETHERNET, SIZES),
        ("The same, `NCCL_PROTO=LL`", LOSSY | ETHERNET | {"NCCL_PROTO": "LL"}, small),
        ("The same, `NCCL_PROTO=LL128`", LOSSY | ETHERNET | {"NCCL_PROTO": "LL128"}, small),
    ):
        ranks = bench.job({PLUGIN}, variables, collectives={"sizes": sizes})
        wrong = [result for rank in ranks for result in rank.results["collectives"]]
        sent, resent = sum(map(Rank.sent, ranks)), sum(map(Rank.resent, ranks))
        cells = [
            len(sizes),
            max(sizes) // MIB,
            len(wrong),
            figure(sent / MIB),
            f"{resent / max(sent, 1):.2%}",
        ]
        table.add([name, *map(str, cells)])
        require(not wrong, f"wrong results: {', '.join(wrong)}")
        # No algorithm can do the three with less.
        least = 2 * (bench.ranks - 1) * (bench.ranks + 1) * sum(sizes)
        require(sent >= least, f"the plugin logged {sent} bytes, and the collectives take {least}")
        require(not variables or resent > 0, "no packet was dropped")
    table.print()


def training(bench: Bench) -> None:
    parts = {"resnet": {"steps": 5}, "experts": {"rounds": 8}}
    jobs = {
        "NCCL's sockets": bench.job({SOCKETS}, {}, **parts),
        "The plugin": bench.job({PLUGIN}, {}, **parts),
        "The plugin, 1% dropped": bench.job({PLUGIN}, LOSSY, **parts),
    }
    rows = []
    for name, ranks in jobs.items():
        resnet, experts = ranks[0].results["resnet"], ranks[0].results["experts"]
        sent = figure(sum(map(Rank.sent, ranks)) / MIB)
        rows.append(
            [name, f"{resnet['losses'][-1]:.6f}", resnet["weights"][:12], experts["tokens"][:12], sent]
        )
    header = ["Network", "Last loss", "Weights' SHA-256", "Tokens' SHA-256", "Plugin sent, MiB"]
    print_table("Five steps of ResNet-50 and eight rounds of a mixture of experts, at rank 0", header, rows)
    baseline, *others = ([rank.results for rank in ranks] for ranks in jobs.values())
    require(all(other == baseline for other in others), "the networks gave different results")
    require(len({rank["resnet"]["weights"] for rank in baseline}) == 1, "the ranks' weights differ")
    require(all(rank["experts"]["right"] for rank in baseline), "tokens came back wrong")


def speed(bench: Bench) -> None:
    sizes = [4096, MIB, 64 * MIB, 256 * MIB]
    speeds = {"networks": [PLUGIN, SOCKETS], "sizes": sizes, "rounds": bench.rounds, "calls": 2}
    first = bench.job({PLUGIN, SOCKETS}, {}, speeds=speeds)[0]
    require(first.sent() > bench.rounds * sum(sizes), f"the plugin logged only {first.sent()} bytes")
    rows = []
    for row in first.results["speeds"]:
        ours, theirs = (row["seconds"][network] for network in (PLUGIN, SOCKETS))
        ratio = statistics.median(theirs) / statistics.median(ours)
        size = f"{row['size'] // MIB} MiB" if row["size"] >= MIB else f"{row['size'] >> 10} KiB"
        target = at_least(ratio, 0.8) if row["size"] == 64 * MIB else ""
        rows.append(
            [row["collective"], size, milliseconds(theirs), milliseconds(ours), f"{ratio:.2f}×", target]
        )
    header = ["Collective", "Size", "NCCL's sockets, ms", "The plugin, ms", "Speed", "Target"]
    print_table(f"{first.results['versions']}: the median and range of {bench.rounds} rounds", header, rows)


def milliseconds(seconds: list[float]) -> str:
    median, least, most = (
        figure(1e3 * pick) for pick in (statistics.median(seconds), min(seconds), max(seconds))
    )
    return f"{median} ({least}–{most})"


def killing(bench: Bench) -> None:
    # Otherwise PyTorch's watchdog ends the process, where this wants the exception.
    raising = {"TORCH_NCCL_BLOCKING_WAIT": "1"}
    survivor = bench.job({PLUGIN}, raising, killing={"victim": 1})[0]
    error, seconds = survivor.results["killing"]["error"], survivor.results["killing"]["seconds"]
    warning = re.search(f"WARN NET/{PLUGIN} : (.*)", survivor.log)
    require("ncclRemoteError" in error and warning is not None, f"rank 0 got {error!r}:\n{survivor.log}")
    print(
        f"With rank 1 killed, rank 0 raises ncclRemoteError after {seconds:.1f} s: {warning and warning[1]}\n"
    )


PARTS: dict[str, Callable[[Bench], None]] = {
    part.__name__: part for part in (results, training, speed, killing)
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("library", type=Path, help="the path of a release build of libnccl_net_regretta.so")
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--ranks", type=int, choices=range(2, 9), default=2)
    parser.add_argument("--rounds", type=count, default=7, help="of each timing (default: %(default)s)")
    arguments = parser.parse_args()
    if not arguments.library.is_file():
        parser.error(f"there is no {arguments.library}; try `cargo build --release -p regretta-nccl`")
    print(f"{gpu_names()}; {host()}; {arguments.ranks} ranks\n", flush=True)
    for name in arguments.parts:
        PARTS[name](Bench(arguments.library.resolve(), arguments.ranks, arguments.rounds))


if __name__ == "__main__":
    main()
