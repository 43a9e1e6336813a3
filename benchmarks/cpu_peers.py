"""Regretta against LiteEFG and OpenSpiel on one CPU thread: time per iteration, load time and memory.

All three run alternating CFR+ in f64. The exit status is 1 if their NashConvs say otherwise.
Install the peers first, with `pip install -r benchmarks/requirements.txt`.
"""

import json
import os
import site
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from statistics import median

import harness
from harness import Game, Regretta, Speed, figure

OPTIONS = {"device": "cpu", "threads": 1, "rule": "cfr+", "updates": "alternating", "precision": "f64"}
SOLVE_SECONDS = 0.3
CHECK_ITERATIONS = 10
ROUNDING = 1e-9

LARGE_GAME = 9_000
LARGE_GAME_TARGET = 100
KUHN_TARGET = 20
LOAD_GAME = "liars_dice"
LOAD_TIME_TARGET = 10
LOAD_MEMORY_TARGET = 8


@dataclass(frozen=True)
class Comparison:
    game: Game
    regretta: Speed
    liteefg: Speed
    openspiel: Speed

    def agrees(self) -> bool:
        peers = (self.liteefg, self.openspiel)
        return all(abs(self.regretta.nash_conv - peer.nash_conv) <= ROUNDING for peer in peers)


@dataclass(frozen=True)
class Load:
    seconds: float
    peak_bytes: float


def main() -> None:
    args = harness.command_line(__doc__, harness.GAMES, repeats=3).parse_args()
    try:
        peers = f"LiteEFG {metadata.version('LiteEFG')}, OpenSpiel {metadata.version('open_spiel')}"
    except metadata.PackageNotFoundError as missing:
        sys.exit(f"{missing.name} is missing; run `pip install -r benchmarks/requirements.txt`")

    comparisons = [compare(args.regretta, game, args.repeats) for game in args.games]
    print(f"{args.regretta.version()}, {peers}. {harness.host()}. Medians of {args.repeats} runs.\n")
    print_speeds(comparisons)
    print_agreement(comparisons)
    for game in args.games:
        if game.name == LOAD_GAME:
            print_loads(args.regretta, game, args.repeats)
    if not all(comparison.agrees() for comparison in comparisons):
        sys.exit("The solvers disagree, so their times are not comparable.")


def run_worker(peer: str, game: Game, home: str, *options: str) -> tuple[dict[str, float], int]:
    """LiteEFG caches games in the home folder, so `home` decides whether it starts cold or warm."""
    worker = Path(__file__).with_name("cpu_worker.py")
    # Moving the home folder must not hide packages that were installed in it.
    env = {**os.environ, "HOME": home, "PYTHONUSERBASE": site.getuserbase()}
    output, peak_bytes = harness.run([sys.executable, str(worker), peer, game.spec, *options], env)
    return json.loads(output.splitlines()[-1]), peak_bytes


def check_iterations(game: Game) -> int:
    return game.ties_after or CHECK_ITERATIONS


def compare(regretta: Regretta, game: Game, repeats: int) -> Comparison:
    def peer_speed(peer: str) -> Speed:
        with tempfile.TemporaryDirectory() as home:
            result, _ = run_worker(
                peer, game, home, f"--iterations={check_iterations(game)}", f"--repeats={repeats}"
            )
        return Speed(result["per_iteration"], result["nash_conv"])

    harness.progress(f"Timing {game.name}")
    check = regretta.solve(game.spec, iterations=check_iterations(game), **OPTIONS)
    solves = regretta.steady_solves(game.spec, SOLVE_SECONDS, repeats, **OPTIONS)
    ours = Speed(median(solve.per_iteration for solve in solves), check.nash_conv)
    return Comparison(game, ours, peer_speed("liteefg"), peer_speed("openspiel"))


def speed_target(game: Game) -> int | None:
    if game.histories > LARGE_GAME:
        return LARGE_GAME_TARGET
    return KUHN_TARGET if game.name.startswith("kuhn") else None


def print_speeds(comparisons: Sequence[Comparison]) -> None:
    def row(c: Comparison) -> list[str]:
        ours, liteefg, openspiel = (speed.per_iteration for speed in (c.regretta, c.liteefg, c.openspiel))
        target = speed_target(c.game)
        return [
            c.game.name,
            f"{c.game.histories:,}",
            *(figure(seconds * 1e6) for seconds in (ours, liteefg, openspiel)),
            f"{figure(openspiel / ours)}×",
            f"{figure(liteefg / ours)}×",
            harness.at_least(liteefg / ours, target) if target else "",
        ]

    harness.print_table(
        "Microseconds per iteration of alternating CFR+, in f64 on one thread:",
        ["Game", "Histories", "Regretta", "LiteEFG", "OpenSpiel", "vs OpenSpiel", "vs LiteEFG", "Target"],
        map(row, comparisons),
    )


def print_agreement(comparisons: Sequence[Comparison]) -> None:
    def row(c: Comparison) -> list[str]:
        return [
            c.game.name,
            str(check_iterations(c.game)),
            *(f"{speed.nash_conv:.9f}" for speed in (c.regretta, c.liteefg, c.openspiel)),
            "yes" if c.agrees() else "**no**",
        ]

    harness.print_table(
        "NashConv of each. Where regrets tie, rounding picks among valid paths, so the check comes sooner;\n"
        "after one iteration it shows only that the game is the same:",
        ["Game", "Iterations", "Regretta", "LiteEFG", "OpenSpiel", f"Within {ROUNDING:g}"],
        map(row, comparisons),
    )


def print_loads(regretta: Regretta, game: Game, repeats: int) -> None:
    def liteefg_load(peer: str, home: str) -> Load:
        result, peak_bytes = run_worker(peer, game, home)
        return Load(result["load"], peak_bytes)

    def middle(loads: Sequence[Load]) -> Load:
        return Load(median(load.seconds for load in loads), median(load.peak_bytes for load in loads))

    harness.progress(f"Loading {game.name}")
    solves = [regretta.solve(game.spec, iterations=1, **OPTIONS) for _ in range(repeats)]
    ours = middle([Load(solve.load + solve.compile, solve.peak_bytes) for solve in solves])
    cold, warm, direct = [], [], []
    for _ in range(repeats):
        with tempfile.TemporaryDirectory() as home:
            cold.append(liteefg_load("liteefg", home))
            warm.append(liteefg_load("liteefg", home))
            direct.append(liteefg_load("liteefg-file", home))

    def row(name: str, load: Load, judged: bool = False) -> list[str]:
        time, memory = load.seconds / ours.seconds, load.peak_bytes / ours.peak_bytes
        return [
            name,
            figure(load.seconds),
            f"{figure(time)}×",
            harness.at_least(time, LOAD_TIME_TARGET) if judged else "",
            figure(load.peak_bytes / 1e6),
            f"{figure(memory)}×",
            harness.at_least(memory, LOAD_MEMORY_TARGET) if judged else "",
        ]

    harness.print_table(
        f"Time until {game.name} is ready to iterate, and the process's peak memory after one iteration.\n"
        "Python's start-up and imports count in the memory but not in the time. Regretta keeps no cache.\n"
        "On Linux no peak reads lower than that of this script, about 20 MB:",
        ["Solver", "Seconds", "Ratio", "Target", "Peak MB", "Ratio", "Target"],
        [
            row("Regretta, from the rules", ours),
            row("LiteEFG, from the rules", middle(cold), judged=True),
            row("LiteEFG, warm cache", middle(warm)),
            row("LiteEFG, cached file without OpenSpiel", middle(direct)),
        ],
    )


if __name__ == "__main__":
    main()
