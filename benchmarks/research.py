"""What researchers use beside the solver, each against its peer in the same run: a rule in NumPy, sampling and dense matrices.

It needs the Python package, and the peers of `requirements.txt`.
"""

import argparse
import os
import tempfile
import time
import warnings
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
import regretta

import harness
from harness import Table, figure

GAMES = {"Leduc": "leduc_poker", "Liar's Dice": "liars_dice"}
RULE_TARGET = 20
SAMPLING_TARGET = 10
# Each sampler is timed until it has this NashConv.
NASH_CONV = {"Leduc": 0.1, "Liar's Dice": 0.1}
MATRIX_SIDE = 2000
PRODUCTS_TARGET = 1.2
SET_UP_TARGET_SECONDS = 0.2


def main() -> None:
    parts = {"rule": own_rule, "sampling": sampling, "large": large_game, "matrix": matrix}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--repeats", type=harness.count, default=5, help="runs or seeds")
    harness.add_device(parser)
    args = parser.parse_args()
    print(f"regretta {regretta.__version__}. {harness.host()}. Medians of {args.repeats}.\n")
    parts[args.part](args)


def seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def cfr_plus(form: regretta.SequenceForm, iterations: int) -> Any:
    """The rule of docs/research.md."""
    strategy = form.uniform()
    regrets, sums = np.zeros(form.size), np.zeros(form.size)
    for t in range(1, iterations + 1):
        for player, own in enumerate(form.players):
            sums[own] += t * form.reach(strategy, player)
            regrets[own] = np.maximum(regrets[own] + form.regrets(strategy, player), 0)
            strategy[own] = form.normalise(regrets, player)
    return form.normalise(sums)


def own_rule(args: argparse.Namespace) -> None:
    import pyspiel

    import cpu_worker

    header = ["Game", "NumPy rule", "LiteEFG", "Ratio", "Target", "NashConv after 3", "LiteEFG's"]
    table = Table("Microseconds per iteration of alternating CFR+, on one thread:", header)
    for name, game in GAMES.items():
        form = regretta.SequenceForm(game)
        with tempfile.TemporaryDirectory() as home:
            # LiteEFG caches games there.
            os.environ["HOME"] = home
            peer = cpu_worker.loader("liteefg", pyspiel.load_game(game))()
        peer.iterate(3)
        checks = [f"{form.evaluate(cfr_plus(form, 3)).nash_conv:.9f}", f"{peer.nash_conv():.9f}"]
        count = 2_000_000 // form.size
        pairs = [
            (seconds(cfr_plus, form, count) / count, seconds(peer.iterate, count // 10) / (count // 10))
            for _ in range(args.repeats)
        ]
        ours, theirs = (median(times) for times in zip(*pairs, strict=True))
        ratio = theirs / ours
        table.add(
            [
                name,
                figure(ours * 1e6),
                figure(theirs * 1e6),
                figure(ratio),
                harness.at_least(ratio, RULE_TARGET),
                *checks,
            ]
        )
    table.print()


def time_to(
    nash_conv: float, iterate: Callable[[int], object], evaluate: Callable[[], float]
) -> tuple[float, int]:
    """Both solvers are checked after the same iterations, each time a quarter more. Checks do not count."""
    total, done = 0.0, 0
    while done == 0 or evaluate() > nash_conv:
        more = max(done // 4, 1000)
        total += seconds(iterate, more)
        done += more
    return total, done


def sampling(args: argparse.Namespace) -> None:
    import pyspiel

    def theirs(name: str, seed: int) -> tuple[float, int]:
        game = pyspiel.load_game(GAMES[name])
        solver = pyspiel.ExternalSamplingMCCFRSolver(game, seed=seed)

        def iterate(count: int) -> None:
            for _ in range(count):
                solver.run_iteration()

        return time_to(
            NASH_CONV[name], iterate, lambda: pyspiel.nash_conv(game, solver.average_policy(), True)
        )

    def ours(name: str, seed: int, **options: Any) -> tuple[float, int]:
        started = time.perf_counter()
        sampler = regretta.Sampler(GAMES[name], "external", seed=seed, threads=1, **options)
        set_up = time.perf_counter() - started
        # Without the tree the strategy has the same bits, so one with it says when to stop.
        judge = regretta.Sampler(GAMES[name], "external", seed=seed, threads=1)

        def evaluate() -> float:
            judge.run(iterations=sampler.iterations)
            return float(judge.evaluate().nash_conv)

        total, done = time_to(
            NASH_CONV[name], lambda count: sampler.run(iterations=sampler.iterations + count), evaluate
        )
        return set_up + total, done

    header = ["Game", "NashConv", "Solver", "Iterations", "Seconds", "Ratio", "Target"]
    table = Table("External sampling on one thread. Our times include building the tree:", header)
    ways: dict[str, dict[str, Any]] = {
        "Regretta": {},
        "Without the tree": {"history_limit": 0},
    }
    for name in GAMES:
        peer_seconds, iterations = map(
            median, zip(*(theirs(name, seed) for seed in range(args.repeats)), strict=True)
        )
        table.add(
            [name, str(NASH_CONV[name]), "OpenSpiel", f"{iterations:,.0f}", figure(peer_seconds), "", ""]
        )
        for way, options in ways.items():
            runs = (ours(name, seed, **options) for seed in range(args.repeats))
            own_seconds, iterations = map(median, zip(*runs, strict=True))
            ratio = peer_seconds / own_seconds
            verdict = "" if options else harness.at_least(ratio, SAMPLING_TARGET)
            table.add(["", "", way, f"{iterations:,.0f}", figure(own_seconds), figure(ratio), verdict])
    table.print()


def large_game(_: argparse.Namespace) -> None:
    header = ["Iterations", "Seconds", "Infosets met", "Table, MB", "Lower bound", "Stopped by"]
    table = Table("`liars_dice(numdice=2)` by external sampling on all cores, under a limit of 1 GB:", header)
    sampler = regretta.Sampler("liars_dice(numdice=2)", memory_limit="1GB")
    warnings.filterwarnings("ignore", "the table of infosets")
    total = 0.0
    for iterations in (100, 1000, 10_000, 100_000, 1_000_000):
        started = time.perf_counter()
        stopped_by = sampler.run(iterations=iterations)
        total += time.perf_counter() - started
        sizes = [f"{sampler.infosets_met:,}", figure(sampler.table_bytes / 1e6)]
        table.add(
            [
                f"{sampler.iterations:,}",
                figure(total),
                *sizes,
                figure(sampler.lower_bound().nash_conv),
                stopped_by,
            ]
        )
        if stopped_by == "memory":
            break
    table.print()


def matrix(args: argparse.Namespace) -> None:
    random = np.random.default_rng(0)
    payoffs = random.normal(size=(MATRIX_SIDE, MATRIX_SIDE))
    strategy = np.full(MATRIX_SIDE, 1 / MATRIX_SIDE)
    count = 300

    def products() -> None:
        for _ in range(count):
            _ = payoffs @ strategy, strategy @ payoffs

    set_ups, ours, theirs = [], [], []
    for _ in range(args.repeats):
        set_ups.append(seconds(lambda: regretta.Solver(payoffs, device=args.device)))
        ours.append(seconds(regretta.Solver(payoffs, device=args.device).step, count) / count)
        theirs.append(seconds(products) / count)
        # The threads of NumPy's library spin for a while, and would count against the next run.
        time.sleep(0.5)
    ratio, set_up = median(ours) / median(theirs), median(set_ups)
    rows = [
        ["An iteration, ms", figure(median(ours) * 1e3), ""],
        ["NumPy's two products on the CPU, ms", figure(median(theirs) * 1e3), ""],
        ["Ratio", figure(ratio), harness.at_most(ratio, PRODUCTS_TARGET)],
        ["Set-up, s", figure(set_up), harness.at_most(set_up, SET_UP_TARGET_SECONDS, " s")],
    ]
    harness.print_table(
        f"A zero-sum matrix of {MATRIX_SIDE:,} by {MATRIX_SIDE:,} in f64, on {args.device}:",
        ["", "Figure", "Target"],
        rows,
    )


if __name__ == "__main__":
    main()
