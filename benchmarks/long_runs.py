"""Whether a very long solve stays finite and gets no worse, with every rule and precision.

Each is judged after a hundredth, a tenth and all of its iterations. It holds if the last exploitability is no
larger than the two before it, or is within what the precision resolves. The exit status is 1 if one does not.
"""

import math
import sys
from collections.abc import Sequence
from dataclasses import dataclass

import harness
from harness import Regretta, Table, figure
from rules import RULES

RESOLUTION = {"f64": 1e-14, "f32": 1e-6, "16": 3e-4}
"""As shares of the uniform strategy's exploitability, which is of the size of the payoffs."""


@dataclass(frozen=True)
class Trial:
    game: str
    iterations: int
    rules: Sequence[str]
    precisions: Sequence[str]


def main() -> None:
    parser = harness.command_line(__doc__, games=(), repeats=1)
    parser.add_argument("river", help="a river spot's file")
    args = parser.parse_args()
    trials = [
        Trial("leduc_poker", 1_000_000, RULES, ("f64", "f32")),
        Trial(args.river, 100_000, (*RULES, "ladcfr"), tuple(RESOLUTION)),
    ]
    if failures := sum(run(args.regretta, trial) for trial in trials):
        sys.exit(f"{failures} got worse.")


def run(regretta: Regretta, trial: Trial) -> int:
    """Prints the trial's table, and returns how many of its solves do not hold."""
    stops = [trial.iterations // 100, trial.iterations // 10, trial.iterations]
    uniform = regretta.solve(trial.game, iterations=0, device="cpu").nash_conv
    table = Table(
        f"{trial.game}: millionths of the uniform strategy's exploitability, by iterations:",
        ["Rule", "Precision", *(f"{stop:,}" for stop in stops), "Holds"],
    )
    failures = 0
    for rule in trial.rules:
        for precision in trial.precisions:
            options = {"rule": rule, "precision": precision, "device": "cpu", "threads": 1}
            shares = [
                regretta.solve(trial.game, iterations=stop, **options).nash_conv / uniform for stop in stops
            ]
            *earlier, last = shares
            holds = math.isfinite(last) and last <= max(min(earlier), RESOLUTION[precision])
            failures += not holds
            table.add(
                [rule, precision, *(figure(1e6 * share) for share in shares), "yes" if holds else "**no**"]
            )
    table.print()
    return failures


if __name__ == "__main__":
    main()
