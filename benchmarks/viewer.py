"""The viewer: how long after a click a node of a flop's solution is drawn, in headless Chromium.

It needs `chromium` on the PATH, Node.js, and `npm ci` in crates/regretta-cli/viewer. Each repeat starts a new
server and a new browser, and where the system can, the file is first dropped from its cache.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import Any
from urllib.request import urlopen

import harness
from files import forget
from harness import Regretta, figure

TIMING = Path(__file__).parent.parent / "crates/regretta-cli/viewer/tests/timing.js"
HEADER = ("Node", "Median, ms", "Slowest, ms", "Target")


def main() -> None:
    parser = harness.command_line(__doc__, games=(), repeats=5)
    parser.add_argument("solution", type=Path, help="the .rgt file of a flop on which both players may check")
    parser.add_argument("--during", type=Path, help="read it in the app, while that solves this spot")
    args = parser.parse_args()

    board = args.regretta.info(str(args.solution))["board"]
    if len(board) != 3:
        sys.exit(f"{args.solution} does not start on the flop")
    turn, river = [card for card in ("8c", "5d", "3s", "Kh", "7d") if card not in board][:2]
    # Checks keep both ranges at their widest, which takes longest.
    to_turn, to_river = f"check,check,{turn}", f"check,check,{turn},check,check,{river}"
    nodes = [
        ("Flop, root", "", 100),
        ("Flop, after a check", "check", 100),
        ("Turn picker", "check,check", 100),
        ("Turn", to_turn, 100),
        ("Turn, after a check", f"{to_turn},check", 100),
        ("River picker", f"{to_turn},check,check", 100),
        ("River", to_river, 100),
        ("River, after a check", f"{to_river},check", 100),
    ]
    lines = [line for _, line, _ in nodes]
    runs = [
        in_the_app(args.regretta, args.solution, args.during, lines)
        if args.during
        else in_the_viewer(args.regretta, args.solution, lines)
        for _ in range(args.repeats)
    ]

    rows = []
    for index, (name, _, target) in enumerate(nodes):
        node, whole = ([1000 * run["times"][index][part] for run in runs] for part in ("node", "whole"))
        rows.append(
            [name, figure(median(node)), figure(max(node)), harness.at_most(median(node), target, " ms")]
        )
        if name.endswith("picker"):
            rows.append([f"{name}, all cards compared", figure(median(whole)), figure(max(whole)), ""])
    size = figure(args.solution.stat().st_size / 1e9)
    caption = (
        f"{args.regretta.version()}, a file of {size} GB, Chromium {runs[0]['browser']}. {harness.host()}:"
    )
    harness.print_table(caption, HEADER, rows)


def in_the_viewer(regretta: Regretta, solution: Path, lines: list[str]) -> dict[str, Any]:
    forget(solution)
    with serving(regretta, "view", str(solution)) as address:
        return browse(address, "", lines)


def in_the_app(regretta: Regretta, solution: Path, spot: Path, lines: list[str]) -> dict[str, Any]:
    with tempfile.TemporaryDirectory(dir=solution.parent) as folder:
        os.link(solution, Path(folder, "read.rgt"))
        shutil.copy(spot, Path(folder, "busy.toml"))
        forget(solution)
        with serving(regretta, "app", folder, "--device", "cpu") as address:
            order = {"work": {"kind": "solve", "spot": "busy.toml"}, "target_percent": 0.0001}
            urlopen(f"{address}api/enqueue", json.dumps(order).encode()).close()
            while running_task(address)["progress"]["iterations"] == 0:
                time.sleep(0.1)
            times = browse(address, "read.rgt", lines)
            running_task(address)
            return times


def running_task(address: str) -> dict[str, Any]:
    with urlopen(f"{address}api/queue") as answer:
        (task,) = json.load(answer)
    if task["state"] not in ("waiting", "running"):
        sys.exit(f"the solve has ended too soon: {task}")
    return dict(task)


@contextmanager
def serving(regretta: Regretta, *words: str) -> Iterator[str]:
    with subprocess.Popen([regretta.path, *words, "--no-open"], stdout=subprocess.PIPE, text=True) as server:
        assert server.stdout is not None
        try:
            yield server.stdout.readline().strip() or sys.exit(f"{words[1]} is not served")
        finally:
            server.kill()


def browse(address: str, file: str, lines: list[str]) -> dict[str, Any]:
    return dict(json.loads(harness.run(["node", str(TIMING), address, file, *lines])[0]))


if __name__ == "__main__":
    main()
