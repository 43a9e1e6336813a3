"""What the benchmarks share: the games, the command line, running `regretta`, and Markdown tables.

Only the standard library is used, so that a benchmark's own process stays small (see `run`).
"""

import argparse
import json
import math
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Game:
    name: str
    spec: str
    """The game as Regretta and OpenSpiel both spell it."""
    histories: int
    players: int = 2
    ties_after: int | None = None
    """The last iteration of CFR+ on which any two correct solvers agree, if that comes early.

    After it, rounding breaks exact ties in regret. On Battleship, a solver whose sums happen to keep the
    board's symmetry has a tenth of the NashConv of one whose sums do not, within five iterations.
    """


def _goofspiel(cards: int, order: str) -> str:
    game = f"goofspiel(imp_info=True,num_cards={cards},points_order={order})"
    return f"turn_based_simultaneous_game(game={game})"


def _battleship(ships: str, repeats: bool) -> str:
    fleet = f"ship_sizes=[{ships}],ship_values=[{ships}]"
    return f"battleship(board_width=2,board_height=2,{fleet},num_shots=3,allow_repeated_shots={repeats})"


GAMES = (
    Game("kuhn_2p", "kuhn_poker", 58),
    Game("dark_hex_2x2", "dark_hex(num_rows=2,num_cols=2)", 441),
    Game("kuhn_3p", "kuhn_poker(players=3)", 617, players=3),
    Game("goofspiel_4", _goofspiel(4, "descending"), 1_077),
    Game("leduc", "leduc_poker", 9_457),
    Game("battleship_small", _battleship("2", repeats=False), 10_069, ties_after=1),
    Game("goofspiel_4_random", _goofspiel(4, "random"), 26_773, ties_after=1),
    Game("goofspiel_5", _goofspiel(5, "descending"), 26_931, ties_after=2),
    Game("liars_dice", "liars_dice", 294_883),
    Game("battleship_large", _battleship("1;2", repeats=True), 324_981, ties_after=1),
)
TWO_PLAYER_GAMES = tuple(game for game in GAMES if game.players == 2)


def command_line(description: str | None, games: Sequence[Game], repeats: int) -> argparse.ArgumentParser:
    """The options of every benchmark: `regretta`, `repeats` and, if there are any to pick from, `games`."""
    parser = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("regretta", type=Regretta, help="the path of a release build of the binary")
    parser.add_argument(
        "--repeats", type=count, default=repeats, help="runs to take the median of (default: %(default)s)"
    )
    by_name = {game.name: game for game in games}

    def pick(name: str) -> Game:
        if name not in by_name:
            raise argparse.ArgumentTypeError(f"no game is called {name}; choose from {', '.join(by_name)}")
        return by_name[name]

    if games:
        parser.add_argument(
            "--games", nargs="+", type=pick, default=games, metavar="NAME", help=", ".join(by_name)
        )
    return parser


def add_device(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--device", choices=["cuda", "cpu"], default="cuda", help="cpu tries the script out without a GPU"
    )


def count(text: str) -> int:
    """Parses a whole number of at least 1."""
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def run(command: Sequence[str], env: Mapping[str, str] | None = None) -> tuple[str, int]:
    """Runs a command to its end, and returns its output and its peak resident memory in bytes.

    Linux starts a child's peak at its parent's, so a caller that wants the peak must itself stay small.
    """
    with tempfile.TemporaryFile("w+") as errors:
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=errors, text=True, env=env) as child:
            assert child.stdout is not None
            output = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
            child.returncode = os.waitstatus_to_exitcode(status)
        if child.returncode != 0:
            errors.seek(0)
            sys.exit(f"{shlex.join(command)} exited with {child.returncode}:\n{errors.read()}{output}")
    return output, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)


@dataclass(frozen=True)
class Solve:
    """One result of `regretta solve`. Times are in seconds."""

    iterations: int
    nash_conv: float
    stopped_by: str
    load: float
    compile: float
    solve: float
    save: float
    peak_bytes: int
    """Of the whole process, with any other games that it solved."""

    @property
    def per_iteration(self) -> float:
        """Counts the final evaluation too, which errs against Regretta."""
        return self.solve / self.iterations


@dataclass(frozen=True)
class Speed:
    """One side of a comparison: its seconds per iteration, and the NashConv that shows what it computed."""

    per_iteration: float
    nash_conv: float


class Regretta:
    """The binary under test. A keyword argument is an option: `time_limit="1s"` is `--time-limit 1s`."""

    def __init__(self, path: str) -> None:
        found = shutil.which(path)
        if found is None:
            raise argparse.ArgumentTypeError(f"{path} is not a program; try `cargo build --release`")
        self.path = found

    def version(self) -> str:
        return run([self.path, "--version"])[0].strip()

    def info(self, spec: str) -> dict[str, Any]:
        return dict(json.loads(run([self.path, "info", spec, "--json"])[0]))

    def timed(self, *arguments: str) -> tuple[float, int]:
        """The seconds and the peak memory of a whole command."""
        started = time.perf_counter()
        _, peak_bytes = run([self.path, *arguments])
        return time.perf_counter() - started, peak_bytes

    def export(self, spec: str, out: Path) -> None:
        run([self.path, "export", spec, "--out", str(out)])

    def solve(self, spec: str, **options: object) -> Solve:
        return self.solve_each([spec], **options)[0]

    def solve_each(self, specs: Sequence[str], **options: object) -> list[Solve]:
        """Solves the games in one process, where small spots form a batch and share its time."""
        flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
        output, peak_bytes = run([self.path, "solve", *specs, "--json", *flags])
        return [
            Solve(
                iterations=result["iterations"],
                nash_conv=result["nash_conv"],
                stopped_by=result["stopped_by"],
                load=result["seconds"]["load"],
                compile=result["seconds"]["compile"],
                solve=result["seconds"]["solve"],
                save=result["seconds"].get("save", 0.0),
                peak_bytes=peak_bytes,
            )
            for result in map(json.loads, output.splitlines())
        ]

    def steady_solves(self, spec: str, seconds: float, repeats: int, /, **options: object) -> list[Solve]:
        """Solves of about `seconds` each. Finding out how many iterations that takes is the warm-up."""
        iterations = 20
        while (took := self.solve(spec, iterations=iterations, **options).solve) < seconds / 2:
            iterations = math.ceil(iterations * seconds / max(took, seconds / 100))
        return [self.solve(spec, iterations=iterations, **options) for _ in range(repeats)]


def host() -> str:
    """The processor and the system, to print beside any figure."""
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.+)", cpuinfo.read_text() if cpuinfo.exists() else "")
    return f"{model[1] if model else platform.machine()}, {os.cpu_count()} CPUs, {platform.system()}"


def gpu_names() -> str:
    if shutil.which("nvidia-smi") is None:
        return "Unknown GPU"
    names, _ = run(["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"])
    return ", ".join(names.splitlines())


def progress(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def figure(value: float) -> str:
    """Three significant digits, or all the whole ones, and never an exponent."""
    decimals = 2 - math.floor(math.log10(value)) if value > 0 else 0
    return f"{value:,.{max(decimals, 0)}f}"


def at_least(ratio: float, target: float) -> str:
    return f"≥ {target:g}×: {'met' if ratio >= target else '**missed**'}"


def at_most(value: float, target: float, unit: str = "×") -> str:
    return f"≤ {target:g}{unit}: {'met' if value <= target else '**missed**'}"


def print_table(caption: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """Prints a Markdown table, padded so that it also reads well in a terminal."""
    body = list(rows)
    widths = [max(3, *map(len, column)) for column in zip(header, *body, strict=True)]
    rule = ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])]
    print(f"{caption}\n")
    for first, *others in (header, rule, *body):
        cells = [first.ljust(widths[0]), *map(str.rjust, others, widths[1:])]
        print(f"| {' | '.join(cells)} |")
    print(flush=True)


class Table:
    """A table whose rows take long to measure. Each is shown as progress, so a run cut short is not lost."""

    def __init__(self, caption: str, header: Sequence[str]) -> None:
        self._caption, self._header = caption, header
        self._rows: list[Sequence[str]] = []

    def add(self, row: Sequence[str]) -> None:
        self._rows.append(row)
        cells = (f"{title} {cell}" for title, cell in zip(self._header[1:], row[1:], strict=True) if cell)
        progress(f"{row[0]}: {'; '.join(cells)}")

    def print(self) -> None:
        if self._rows:
            print_table(self._caption, self._header, self._rows)
