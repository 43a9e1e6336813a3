"""What the hold'em benchmarks share: a folder of spots, and what it means to solve one."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Regretta

TARGET = "0.1%"
"""The exploitability that counts as solved, as a share of the pot."""


@dataclass(frozen=True)
class Spot:
    name: str
    path: str
    street: str
    """Where it starts: `flop`, `turn` or `river`."""
    entries: int
    """Pairs of a hand and an action that any exact solver must keep a regret for."""


def add_folder(parser: argparse.ArgumentParser, default: Sequence[str] = ()) -> None:
    """Adds `folder` and `spots`, the arguments of `load`."""
    parser.add_argument("folder", type=Path, help="a folder of spot files")
    parser.add_argument(
        "--spots",
        nargs="+",
        default=default,
        metavar="NAME",
        help=f"file names without .toml (default: {' '.join(default) or 'all'})",
    )


def load(regretta: Regretta, folder: Path, names: Sequence[str]) -> list[Spot]:
    """The named spots, or all of them. The smallest come first, so that a run cut short has the most rows."""
    paths = {path.stem: str(path) for path in sorted(folder.glob("*.toml"))}
    if not paths:
        sys.exit(f"{folder} holds no .toml file")
    if missing := [name for name in names if name not in paths]:
        sys.exit(f"{folder} has no spot called {missing[0]}; choose from {', '.join(paths)}")

    def describe(name: str) -> Spot:
        info = regretta.info(paths[name])
        street = next(street for street in ("flop", "turn", "river") if info["decision_nodes"][street])
        return Spot(name, paths[name], street, info["entries"])

    return sorted(map(describe, dict.fromkeys(names or paths)), key=lambda spot: spot.entries)
