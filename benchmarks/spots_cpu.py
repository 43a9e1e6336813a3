"""Hold'em spots on the CPU: time to 0.1% of the pot and peak memory, beside another solver's if one is given.

The peer is any program. `COMMAND SPOT.toml THREADS` must solve the spot to 0.1% of the pot in f32, and print
one JSON object:

    iterations              how many it took
    seconds                 their time, which may leave out the checks (Regretta's includes them)
    exploitability_pct_pot  what it reached
    memory_bytes            what it needs for the spot, by its own count
    uniform_exploitability  of the uniform strategy, in chips, to show that the game is the same

With `--memory-only` as a third argument it must print just `memory_bytes`, without solving. With
`--target PERCENT`, which `retarget.py` adds, it must stop at the first iteration that reaches that target.
The exit status is 1 if the peer solved another game or stopped short of the target.
"""

import argparse
import json
import math
import os
import shlex
import shutil
import sys
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from statistics import geometric_mean, median
from typing import Any

import harness
import spots
from harness import Regretta, Solve, Table, figure
from spots import Spot

MEAN_TARGET = 3
EACH_TARGET = 1
MEMORY_TARGETS = {"f32": 1.0, "16": 0.55}
MEMORY_HEADER = ("Spot", "Precision", "Regretta", "Peer", "Ratio", "Target")
# Enough to write to every page that a whole solve does.
MEMORY_ITERATIONS = 3
# The peer sums in f32. One bet size more or less moves the uniform strategy's exploitability by far more.
SAME_GAME = 1e-5


@dataclass(frozen=True)
class PeerSolve:
    iterations: int
    seconds: float
    exploitability_pct_pot: float
    memory_bytes: int
    uniform_exploitability: float


@dataclass(frozen=True)
class Peer:
    command: Sequence[str]
    threads: int

    def solve(self, spot: Spot, *flags: str) -> PeerSolve:
        result = self._ask(spot, *flags)
        return PeerSolve(**{field.name: result[field.name] for field in fields(PeerSolve)})

    def memory_bytes(self, spot: Spot) -> int:
        return int(self._ask(spot, "--memory-only")["memory_bytes"])

    def _ask(self, spot: Spot, *flags: str) -> dict[str, Any]:
        return dict(json.loads(harness.run([*self.command, spot.path, str(self.threads), *flags])[0]))


@dataclass(frozen=True)
class Race:
    """The solves of one spot, each with the median of its solver's times."""

    spot: Spot
    ours: Solve
    theirs: PeerSolve | None
    fault: str | None
    """Why the two times cannot be compared."""

    def ratio(self) -> float | None:
        return None if self.theirs is None or self.fault else self.theirs.seconds / self.ours.solve


@dataclass(frozen=True)
class Bench:
    regretta: Regretta
    peer: Peer | None
    threads: int

    def solve(self, spot: Spot, precision: str, **stop: object) -> Solve:
        return self.regretta.solve(spot.path, device="cpu", threads=self.threads, precision=precision, **stop)

    def race(self, spot: Spot, repeats: int) -> Race:
        ours, theirs = [], []
        # They take turns, so that a machine whose speed drifts treats both alike.
        for _ in range(repeats):
            ours.append(self.solve(spot, "f32", target=spots.TARGET))
            if self.peer:
                theirs.append(self.peer.solve(spot))
        our = replace(ours[0], solve=median(run.solve for run in ours))
        if not theirs:
            return Race(spot, our, None, None)
        their = replace(theirs[0], seconds=median(run.seconds for run in theirs))
        return Race(spot, our, their, self._fault(spot, their))

    def _fault(self, spot: Spot, theirs: PeerSolve) -> str | None:
        uniform = self.solve(spot, "f32", iterations=0).nash_conv / 2
        if not math.isclose(uniform, theirs.uniform_exploitability, rel_tol=SAME_GAME):
            return "another game"
        if theirs.exploitability_pct_pot > float(spots.TARGET.rstrip("%")) * (1 + SAME_GAME):
            return "peer stopped short"
        return None


def main() -> None:
    parser = harness.command_line(__doc__, games=(), repeats=1)
    spots.add_folder(parser)
    parser.add_argument("--peer", type=command, metavar="COMMAND", help="the other solver (default: none)")
    parser.add_argument("--threads", type=harness.count, default=usable_cpus(), help="default: %(default)s")
    parser.add_argument(
        "--memory-only", action="store_true", help="only the flop spots' peaks, after a few iterations"
    )
    args = parser.parse_args()
    chosen = spots.load(args.regretta, args.folder, args.spots)
    bench = Bench(args.regretta, Peer(args.peer, args.threads) if args.peer else None, args.threads)
    flops = [spot for spot in chosen if spot.street == "flop"]
    if args.memory_only and not flops:
        parser.error("--memory-only needs a flop spot")

    print(f"{args.regretta.version()} with --threads {args.threads}. {harness.host()}.\n", flush=True)
    if args.memory_only:
        measure_peaks(bench, flops)
    else:
        measure_all(bench, chosen, args.repeats)


def command(text: str) -> list[str]:
    """Checks the peer now, since its first use may come after minutes of solving."""
    words = shlex.split(text)
    if not words or shutil.which(words[0]) is None:
        raise argparse.ArgumentTypeError(f"`{text}` does not start with a program")
    return words


def usable_cpus() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def measure_peaks(bench: Bench, flops: Sequence[Spot]) -> None:
    table = Table(
        f"Peak resident memory in MB after {MEMORY_ITERATIONS} iterations, and the peer's own count in f32:",
        MEMORY_HEADER,
    )
    for spot in flops:
        peer_bytes = bench.peer.memory_bytes(spot) if bench.peer else None
        for precision in MEMORY_TARGETS:
            # With a target, whatever the checks allocate is counted too.
            solve = bench.solve(spot, precision, target=spots.TARGET, iterations=MEMORY_ITERATIONS)
            table.add(memory_row(spot, precision, solve, peer_bytes))
    table.print()


def measure_all(bench: Bench, chosen: Sequence[Spot], repeats: int) -> None:
    times = Table(
        f"Time to {spots.TARGET} of the pot in f32, {'one run' if repeats == 1 else f'median of {repeats}'}:",
        [
            "Spot",
            "Entries",
            "Iterations",
            "Seconds",
            "Peer's iterations",
            "Peer's seconds",
            "Ratio",
            "Target",
        ],
    )
    memory = Table(
        "Peak resident memory in MB, and the peer's own count in f32:",
        [*MEMORY_HEADER, "Iterations", "Seconds"],
    )
    races = []
    for spot in chosen:
        race = bench.race(spot, repeats)
        races.append(race)
        times.add(time_row(race))
        if spot.street == "flop":
            peer_bytes = race.theirs.memory_bytes if race.theirs else None
            solves = {"f32": race.ours, "16": bench.solve(spot, "16", target=spots.TARGET)}
            for precision, solve in solves.items():
                effort = [f"{solve.iterations:,}", figure(solve.solve)]
                memory.add([*memory_row(spot, precision, solve, peer_bytes), *effort])

    if ratios := [ratio for race in races if race.spot.street != "river" and (ratio := race.ratio())]:
        mean = geometric_mean(ratios)
        label = f"Geometric mean of {len(ratios)} turns and flops"
        times.add([label, "", "", "", "", "", f"{figure(mean)}×", harness.at_least(mean, MEAN_TARGET)])
    times.print()
    memory.print()
    if faults := [f"{race.spot.name} ({race.fault})" for race in races if race.fault]:
        sys.exit(f"Not comparable, and left out of the mean: {', '.join(faults)}.")


def time_row(race: Race) -> list[str]:
    ours = [race.spot.name, f"{race.spot.entries:,}", f"{race.ours.iterations:,}", figure(race.ours.solve)]
    if race.theirs is None:
        return [*ours, "", "", "", ""]
    theirs = [f"{race.theirs.iterations:,}", figure(race.theirs.seconds)]
    ratio = race.ratio()
    if ratio is None:
        return [*ours, *theirs, "", f"**{race.fault}**"]
    return [*ours, *theirs, f"{figure(ratio)}×", harness.at_least(ratio, EACH_TARGET)]


def memory_row(spot: Spot, precision: str, solve: Solve, peer_bytes: int | None) -> list[str]:
    ours = [spot.name, precision, figure(solve.peak_bytes / 1e6)]
    if peer_bytes is None:
        return [*ours, "", "", ""]
    share = solve.peak_bytes / peer_bytes
    return [
        *ours,
        figure(peer_bytes / 1e6),
        f"{share:.3f}×",
        harness.at_most(share, MEMORY_TARGETS[precision]),
    ]


if __name__ == "__main__":
    main()
