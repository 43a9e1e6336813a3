"""Which update rule reaches a target soonest, on one CPU thread: the evidence for `--rule auto`.

A race is one game and one target. In each, a rule's slowdown is its time over the fastest rule's.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import geometric_mean, median

import harness
from harness import Game, Regretta, figure

RULES = ("cfr", "cfr+", "lcfr", "dcfr", "dcfr+", "pcfr+", "sapcfr+", "pdcfr+")
TARGETS = ("0.1%", "0.01%", "0.001%")
"""Loosest first, as shares of the range of payoffs."""
REPEAT_SECONDS = 0.1
"""A solve is repeated only until its runs have taken this long: noise matters little to the slow ones."""


@dataclass(frozen=True)
class Finish:
    seconds: float
    iterations: int


@dataclass(frozen=True)
class Race:
    game: Game
    target: str
    limit: float
    finishes: Mapping[str, Finish]
    """By rule, of those that got there in time."""

    def slowdown(self, rule: str) -> float:
        """A rule that ran out of time is charged the limit, so its slowdown is a lower bound."""
        best = min(finish.seconds for finish in self.finishes.values())
        return (self.finishes[rule].seconds if rule in self.finishes else max(self.limit, best)) / best


def main() -> None:
    parser = harness.command_line(__doc__, harness.TWO_PLAYER_GAMES, repeats=3)
    parser.add_argument(
        "--rules", nargs="+", default=[], metavar="RULE", help="more rules to try, such as 'dcfr(gamma=3)'"
    )
    parser.add_argument("--time-limit", type=float, default=1, help="seconds a solve (default: %(default)s)")
    parser.add_argument("--precision", choices=["f32", "f64"], default="f64", help="default: %(default)s")
    parser.add_argument("--updates", choices=["alternating", "simultaneous"], default="alternating")
    args = parser.parse_args()
    rules = list(dict.fromkeys([*RULES, *args.rules]))

    method = {"precision": args.precision, "updates": args.updates}
    races = [
        race
        for game in args.games
        for race in run_races(args.regretta, game, rules, args.time_limit, method, args.repeats)
    ]
    print(f"{args.regretta.version()}: {args.updates} updates in {args.precision} on one thread.")
    print(f"{harness.host()}. Medians of {args.repeats} runs, or of fewer that fill {REPEAT_SECONDS} s.\n")
    for target in TARGETS:
        print_times(target, [race for race in races if race.target == target], rules)
    print_ranking([race for race in races if race.finishes], rules)


def run_races(
    regretta: Regretta, game: Game, rules: Sequence[str], limit: float, method: dict[str, str], repeats: int
) -> list[Race]:
    options = {"device": "cpu", "threads": 1, "time_limit": f"{limit:g}s", **method}

    def finish(rule: str, target: str) -> Finish | None:
        finishes: list[Finish] = []
        while len(finishes) < repeats and sum(run.seconds for run in finishes) < REPEAT_SECONDS:
            solve = regretta.solve(game.spec, rule=rule, target=target, **options)
            if solve.stopped_by != "target":
                return None
            finishes.append(Finish(solve.solve, solve.iterations))
        return Finish(median(run.seconds for run in finishes), finishes[0].iterations)

    harness.progress(f"Timing {game.name}")
    regretta.solve(game.spec, iterations=10, **options)  # Warm-up.
    races = []
    for target in TARGETS:
        finishes = {rule: result for rule in rules if (result := finish(rule, target))}
        races.append(Race(game, target, limit, finishes))
        # A rule that missed this target would miss the tighter ones too.
        rules = list(finishes)
    return races


def print_times(target: str, races: Sequence[Race], rules: Sequence[str]) -> None:
    def cell(race: Race, rule: str) -> str:
        if rule not in race.finishes:
            return f"> {figure(race.limit * 1e3)}"
        finish = race.finishes[rule]
        text = f"{figure(finish.seconds * 1e3)} ({finish.iterations:,})"
        return f"**{text}**" if race.slowdown(rule) == 1 else text

    harness.print_table(
        f"Milliseconds (and iterations) to an exploitability of {target}:",
        ["Game", *rules],
        ([race.game.name, *(cell(race, rule) for rule in rules)] for race in races),
    )


def print_ranking(races: Sequence[Race], rules: Sequence[str]) -> None:
    if not races:
        print("No rule reached any target; raise --time-limit.")
        return
    mean = {rule: geometric_mean(race.slowdown(rule) for race in races) for rule in rules}
    worst = {rule: max(race.slowdown(rule) for race in races) for rule in rules}

    def row(rule: str) -> list[str]:
        misses = sum(rule not in race.finishes for race in races)
        bound = "≥ " if misses else ""
        where = max(races, key=lambda race: race.slowdown(rule))
        return [
            rule,
            f"{bound}{figure(mean[rule])}×",
            f"{bound}{figure(worst[rule])}×",
            f"{where.game.name} at {where.target}",
            str(1 + sum(other < worst[rule] for other in worst.values())),
            str(misses),
        ]

    harness.print_table(
        f"Time over the fastest rule's, in the {len(races)} races that some rule finished, best mean first:",
        ["Rule", "Geometric mean", "Worst", "Where", "Rank by worst", "Out of time"],
        map(row, sorted(rules, key=lambda rule: mean[rule])),
    )


if __name__ == "__main__":
    main()
