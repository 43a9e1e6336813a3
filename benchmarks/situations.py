"""Tournaments, the preflop and bunching.

prizes     an iteration for prizes beside one for chips, a field of 1,000, and a push-or-fold chart
preflop    the example trees to 0.1% of the pot
subsets    the error of the built-in subsets and of random ones, beside all flops
bunching   some folded ranges to 0.1% of the pot, beside a peer as in `spots_cpu.py`, whose seconds include its set-up
"""

import itertools
import json
import math
import os
import random
import shlex
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median
from typing import Any

import harness
from harness import Regretta
from spots import TARGET

ROOT = Path(__file__).resolve().parent.parent
EXAMPLES = ROOT / "examples"
SPOTS = ROOT / "crates" / "regretta" / "tests" / "spots"
SUBSETS = (10, 25, 50, 100, 200)
RANDOM_SUBSETS = 5
ICM = "[icm]\npayouts = [50, 30, 20]\nothers = [2100, 600]\n"
WEAK = "72,73,74,82,83,84,92,93,94,T2,T3,T4,T5,32,42,43,52,62,63,J2o,J3o,J4o,J5o,J6o,Q2o,Q3o,Q4o,Q5o,K2o,K3o"
FOLDED = [
    WEAK + more for more in (",A2o,A3o,A4o,K7o,K8o,Q8o,98o,87o,22,33", ",A2o,K7o,87o,22", ",K5o,76o", "")
]


@dataclass(frozen=True)
class Bench:
    regretta: Regretta
    device: str
    repeats: int
    peer: Sequence[str]
    bunched: Sequence[str]
    folded: int
    folder: Path

    def write(self, text: str) -> str:
        (self.folder / "spot.toml").write_text(text)
        return str(self.folder / "spot.toml")

    def json(self, *arguments: str) -> Any:
        return json.loads(harness.run([self.regretta.path, *arguments, "--json"])[0])

    def whole_command(self, spot: str) -> float:
        arguments = ("solve", spot, "--target", TARGET, "--device", self.device)
        return median(self.regretta.timed(*arguments)[0] for _ in range(self.repeats))

    def prizes(self) -> None:
        print("| Spot | Chips, ms | Prizes, ms | Ratio |\n|---|--:|--:|--:|")
        for name, iterations in (("river_srp", 4000), ("turn_srp", 100), ("flop_3bet", 30)):
            text = (SPOTS / f"{name}.toml").read_text()
            iterations *= 1 if self.device == "cpu" else 10
            # An open precision would widen at another iteration in each.
            options = {"iterations": iterations, "device": self.device, "precision": "f32"}
            runs = [
                [
                    self.regretta.solve(self.write(spot), **options).per_iteration
                    for spot in (text, text + ICM)
                ]
                for _ in range(self.repeats)
            ]
            chips, prizes = (1000 * median(times) for times in zip(*runs, strict=True))
            print(f"| `{name}` | {chips:.3g} | {prizes:.3g} | {prizes / chips:.2f} |")
        stacks = [300 + 37 * player for player in range(998)]
        field = f"[icm]\npayouts = {[round(1e5 / place) for place in range(1, 151)]}\nothers = {stacks}\n"
        in_field = self.whole_command(self.write((SPOTS / "river_srp.toml").read_text() + field))
        print(f"\n`river_srp` in a field of 1,000, the whole command: {in_field:.3f} s")
        print(f"`push_fold`, the whole command: {self.whole_command(str(EXAMPLES / 'push_fold.toml')):.3f} s")

    def preflop(self) -> None:
        print(
            "| Spot | Entries | Memory, GB | Iterations | Set-up, s | Solve, s |\n|---|--:|--:|--:|--:|--:|"
        )
        for name in ("blinds_100bb", "blinds_25bb"):
            spot = str(EXAMPLES / f"{name}.toml")
            info = self.regretta.info(spot)
            run = self.regretta.solve(spot, target=TARGET, device=self.device)
            size = f"{info['entries']:,} | {info['memory_bytes'] / 1e9:.1f}"
            print(
                f"| `{name}` | {size} | {run.iterations} | {run.load + run.compile:.2f} | {run.solve:.2f} |"
            )

    def subsets(self) -> None:
        text = (EXAMPLES / "blinds_100bb.toml").read_text()
        exact = self._first_decision(text)
        cards = [rank + suit for rank in "23456789TJQKA" for suit in "cdhs"]
        flops = ["".join(flop) for flop in itertools.combinations(cards, 3)]

        def errors(subset: object) -> tuple[float, float]:
            """The root mean square of the hands' errors in value, and what their play loses on all flops."""
            hands = self._first_decision(text.replace('"all"', json.dumps(subset)))
            squares, losses = [], []
            for combo, hand in hands.items():
                values = exact[combo]["action_values"]
                squares.append((hand["value"] - exact[combo]["value"]) ** 2)
                losses.append(max(values) - sum(p * v for p, v in zip(hand["strategy"], values, strict=True)))
            return math.sqrt(mean(squares)), mean(losses)

        print(
            "| Flops | Error of a hand's value, bb | Random flops | Loss, bb | Random flops |\n|--:|--:|--:|--:|--:|"
        )
        for size in SUBSETS:
            error, loss = errors(size)
            drawn = [errors(random.Random(seed).sample(flops, size)) for seed in range(RANDOM_SUBSETS)]
            random_error, random_loss = map(mean, zip(*drawn, strict=True))
            print(
                f"| {size} | {error:.4f} | {random_error:.4f} | {loss:.5f} | {random_loss:.5f} |", flush=True
            )

    def _first_decision(self, text: str) -> Any:
        out = str(self.folder / "preflop.rgt")
        options = ("--target", TARGET, "--device", self.device, "--strategy-only", "--overwrite")
        self.json("solve", self.write(text), "--out", out, *options)
        return self.json("show", out)["hands"]

    def bunching(self) -> None:
        print("| Spot | Seconds | The peer's | Speed-up |\n|---|--:|--:|--:|")
        for name in self.bunched:
            text = (SPOTS / f"{name}.toml").read_text()
            spot = self.write(text.replace("[ranges]", f"[ranges]\nfolded = {FOLDED[: self.folded]}"))
            ours = self.whole_command(spot)
            if not self.peer:
                print(f"| `{name}` | {ours:.2f} | | |", flush=True)
                continue
            theirs = json.loads(harness.run([*self.peer, spot, str(os.cpu_count())])[0])
            uniform = self.regretta.solve(spot, iterations=0).nash_conv / 2
            if not math.isclose(uniform, theirs["uniform_exploitability"], rel_tol=1e-3):
                sys.exit(f"the peer solved another game than {name}: {theirs} against {uniform}")
            print(
                f"| `{name}` | {ours:.2f} | {theirs['seconds']:.1f} | {theirs['seconds'] / ours:.1f} |",
                flush=True,
            )


def main() -> None:
    parser = harness.command_line(__doc__, games=(), repeats=3)
    parser.add_argument("parts", nargs="+", choices=["prizes", "preflop", "subsets", "bunching"])
    parser.add_argument("--peer", type=shlex.split, default=(), metavar="COMMAND")
    parser.add_argument(
        "--bunched", nargs="+", default=("river_srp", "turn_3bet", "flop_3bet"), metavar="SPOT"
    )
    parser.add_argument(
        "--folded", type=int, choices=range(1, 5), default=4, help="how many players have folded"
    )
    harness.add_device(parser)
    options = parser.parse_args()
    print(harness.host())
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(
            options.regretta,
            options.device,
            options.repeats,
            options.peer,
            options.bunched,
            options.folded,
            Path(folder),
        )
        for part in options.parts:
            print()
            getattr(bench, part)()


if __name__ == "__main__":
    main()
