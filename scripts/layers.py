"""Checks that each top-level module of the library uses only modules of lower layers, so that none form a cycle."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

SOURCE = Path(__file__).resolve().parent.parent / "crates" / "regretta" / "src"
# From the lowest to the highest. ARCHITECTURE.md draws them.
LAYERS = [
    "aligned",
    "error",
    "message",
    "mix",
    "terminal",
    "limits",
    "disk",
    "rule",
    "options",
    "game",
    "holdem",
    "plan",
    "ranks",
    "engine",
    "footprint",
    "solution",
    "solver",
    "sequences",
    "sampling",
    "compare",
    "training",
    "depth",
    "leaks",
    "source",
    "job",
    "report",
    "internal",
]


def code_of(file: Path) -> str:
    """Returns a file's code without its comments and its tests, which may use any layer."""
    text = file.read_text(encoding="utf-8")
    code = re.split(r"#\[cfg\(test\)\]\s*mod \w+ \{", text)[0]
    return re.sub(r"^\s*//.*$", "", code, flags=re.MULTILINE)


def names_in(items: str) -> list[str]:
    """Returns the first name of each path in a list such as `{Error, holdem::{Card, Spot}}`."""
    inner = re.sub(r"\{[^{}]*\}", "", items.strip().removeprefix("{").removesuffix("}"))
    return re.findall(r"(?:^|,)\s*(\w+)", inner)


def homes() -> dict[str, str]:
    """Maps each name at the crate's root to the module that it comes from."""
    found = {layer: layer for layer in LAYERS}
    for module, items in re.findall(
        r"pub use (\w+)::(?:\w+::)*([^;]+);", code_of(SOURCE / "lib.rs")
    ):
        found.update(dict.fromkeys(names_in(items), module))
    return found


def faults() -> Iterator[str]:
    home_of = homes()
    for file in sorted(SOURCE.rglob("*.rs")):
        parts = file.relative_to(SOURCE).with_suffix("").parts
        if parts == ("lib",) or "tests" in parts:
            continue
        if parts[0] not in LAYERS:
            yield f"{file}: add `{parts[0]}` to LAYERS"
            continue
        for items in re.findall(r"\bcrate::(\{[^;]*\}(?=;)|\w+)", code_of(file)):
            for name in names_in(items):
                if name not in home_of:
                    yield f"{file}: lib.rs does not say where `{name}` comes from"
                elif LAYERS.index(home_of[name]) > LAYERS.index(parts[0]):
                    yield f"{file}: `{name}` is of `{home_of[name]}`, which is above `{parts[0]}`"


if __name__ == "__main__":
    sys.exit("\n".join(faults()) or None)
