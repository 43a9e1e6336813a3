"""Whether time and memory grow in step with the game: each per history, on a large game and a small one.

A pair is meant to be a game of over 10 million histories and one of its family about a tenth the size.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import median

import harness
from harness import Regretta, figure

# One family with many sequences for its size, and one with few.
BATTLESHIP = (
    "battleship(board_width=4,board_height={},ship_sizes=[3],ship_values=[1],num_shots=2,"
    "allow_repeated_shots=False)"
)
GOOFSPIEL = "goofspiel(num_cards={},num_turns=3,imp_info=True,points_order=descending)"
PAIRS = [
    # Small, large.
    (BATTLESHIP.format(3), BATTLESHIP.format(4)),
    (GOOFSPIEL.format(11), GOOFSPIEL.format(16)),
]
TARGET = 2
SOLVE_SECONDS = 1.0


@dataclass(frozen=True)
class Costs:
    histories: int
    per_history: dict[str, float]
    """By the label of its row."""


def main() -> None:
    parser = harness.command_line(__doc__, games=(), repeats=3)
    parser.add_argument(
        "--pair",
        nargs=2,
        action="append",
        metavar=("SMALL", "LARGE"),
        help="games to use instead of the usual ones; may be repeated",
    )
    parser.add_argument("--device", default="cpu", help="default: %(default)s")
    parser.add_argument("--threads", type=harness.count, default=1, help="default: %(default)s")
    parser.add_argument("--precision", choices=["f32", "f64"], default="f32", help="default: %(default)s")
    args = parser.parse_args()
    options = {"rule": "cfr+", "device": args.device, "threads": args.threads, "precision": args.precision}

    on_gpu = args.device.startswith("cuda")
    hardware = f"{harness.gpu_names()}; {harness.host()}" if on_gpu else harness.host()
    settings = ", ".join(f"{name} {value}" for name, value in options.items())
    print(f"{args.regretta.version()}: {settings}. {hardware}. Medians of {args.repeats} runs.\n")
    if on_gpu:
        print("Compiling includes starting the device. Resident memory is the host's, with the driver's.\n")
    for small_spec, large_spec in args.pair or PAIRS:
        small = measure(args.regretta, small_spec, args.repeats, options)
        large = measure(args.regretta, large_spec, args.repeats, options)
        print_pair(f"Per history, on `{small_spec}` and `{large_spec}`:", small, large)


def measure(regretta: Regretta, spec: str, repeats: int, options: Mapping[str, object]) -> Costs:
    harness.progress(f"Timing {spec}")
    histories = regretta.info(spec)["histories"]
    solves = regretta.steady_solves(spec, SOLVE_SECONDS, repeats, **options)
    totals = {
        "Load, ns": median(solve.load for solve in solves) * 1e9,
        "Compile, ns": median(solve.compile for solve in solves) * 1e9,
        "Iteration, ns": median(solve.per_iteration for solve in solves) * 1e9,
        "Peak resident memory, bytes": median(solve.peak_bytes for solve in solves),
    }
    return Costs(histories, {label: total / histories for label, total in totals.items()})


def print_pair(caption: str, small: Costs, large: Costs) -> None:
    def row(label: str) -> list[str]:
        before, after = small.per_history[label], large.per_history[label]
        ratio = after / before
        return [label, figure(before), figure(after), f"{figure(ratio)}×", harness.at_most(ratio, TARGET)]

    growth = f"{figure(large.histories / small.histories)}×"
    sizes = ["Histories in all", f"{small.histories:,}", f"{large.histories:,}", growth, ""]
    header = ["", "Small", "Large", "Ratio", "Target"]
    harness.print_table(caption, header, [sizes, *map(row, small.per_history)])


if __name__ == "__main__":
    main()
