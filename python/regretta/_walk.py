"""Walks rules that are written in Python, and shows how far that has come."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from . import _native

# A walk that is over sooner shows nothing.
_FIRST_SECONDS = 2.0
# A terminal has one line, which is written anew. Elsewhere each line stays.
_TERMINAL_SECONDS, _LOG_SECONDS = 0.2, 10.0


def tree(rules: "_native.Rules", options: _native.Options) -> _native.Tree:
    with progress(rules.title) as show:
        return _native.Tree.from_rules(rules, options, show)


@contextmanager
def progress(title: str) -> Iterator[Callable[[int, float | None], None]]:
    """Gives the function that takes the histories so far, and about how many there are."""
    is_terminal = sys.stderr is not None and sys.stderr.isatty()
    due = time.monotonic() + _FIRST_SECONDS
    width = 0

    def show(histories: int, expected: float | None) -> None:
        nonlocal due, width
        if time.monotonic() < due:
            return
        due = time.monotonic() + (_TERMINAL_SECONDS if is_terminal else _LOG_SECONDS)
        whole = (
            "" if expected is None or expected < histories else f" of about {float(f'{expected:.2g}'):,.0f}"
        )
        line = f"walking {title.partition('(')[0]!r}: {histories:,}{whole} histories"
        width = max(width, len(line))
        print(line.ljust(width), end="\r" if is_terminal else "\n", file=sys.stderr, flush=True)

    try:
        yield show
    finally:
        if is_terminal and width > 0:
            print(" " * width, end="\r", file=sys.stderr, flush=True)
