"""Solution files: the time and the memory that a save adds, and how soon `show` answers at the root.

Each game is solved for a few iterations, since neither depends on how far a solve has come. Where the system
can, the file is dropped from its cache before each `show`.
"""

import os
import tempfile
from pathlib import Path
from statistics import median

import harness
from harness import Regretta, Table, figure

EXTRA_MEMORY_TARGET = 10
SHOW_TARGET_SECONDS = 1
HEADER = ("Game", "File, MB", "Save, s", "More memory", "Target", "Show, s", "Show, MB", "Target")


def main() -> None:
    parser = harness.command_line(__doc__, games=(), repeats=3)
    parser.add_argument("games", nargs="+", metavar="GAME", help="as the command takes them")
    parser.add_argument("--folder", help="where to write the files (default: the temporary folder)")
    harness.add_device(parser)
    args = parser.parse_args()

    table = Table(f"{args.regretta.version()} with --device {args.device}. {harness.host()}:", HEADER)
    for game in args.games:
        with tempfile.TemporaryDirectory(dir=args.folder) as folder:
            table.add(measure(args.regretta, game, Path(folder, "a.rgt"), args.device, args.repeats))
    table.print()


def measure(regretta: Regretta, game: str, path: Path, device: str, repeats: int) -> list[str]:
    plain = regretta.solve(game, iterations=2, device=device)
    saved = regretta.solve(game, iterations=2, device=device, out=path)
    extra = 100 * (saved.peak_bytes / plain.peak_bytes - 1)
    shows = []
    for _ in range(repeats):
        forget(path)
        shows.append(regretta.timed("show", str(path), "--json"))
    seconds, peak_bytes = median(show[0] for show in shows), max(show[1] for show in shows)
    return [
        Path(game).stem,
        figure(path.stat().st_size / 1e6),
        figure(saved.save),
        f"{extra:.1f}%",
        harness.at_most(extra, EXTRA_MEMORY_TARGET, "%"),
        figure(seconds),
        figure(peak_bytes / 1e6),
        harness.at_most(seconds, SHOW_TARGET_SECONDS, " s"),
    ]


def forget(path: Path) -> None:
    if hasattr(os, "posix_fadvise"):
        with path.open("rb") as file:
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


if __name__ == "__main__":
    main()
