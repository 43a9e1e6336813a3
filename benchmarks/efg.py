"""Reads a two-player constant-sum game, as `regretta export` writes it, into flat arrays over histories.

This is no general reader of Gambit files: it expects one node a line, each described in full, and payoffs
at terminals only.
"""

import math
import re
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]
Reals = NDArray[np.float64]

NOBODY = -1
"""The mover of the root and of chance's outcomes."""
EMPTY = 0
"""The empty sequence, which both players share. The others follow it, infoset by infoset."""

_LABEL = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"')


@dataclass(frozen=True)
class Infoset:
    parent: int
    """The sequence that leads here."""
    start: int
    stop: int
    """The infoset's sequences are `start:stop`."""


@dataclass(frozen=True)
class Tree:
    """Histories in order of depth, the root first. Each array has one entry for each history."""

    levels: list[slice]
    parent: Indices
    mover: Indices
    """The player, 0 or 1, whose action led here."""
    sequences: Indices
    """Each player's sequence so far, in two columns."""
    payoff: Reals
    """Half the first player's lead in payoff, times the probability that chance leads here.

    It is 0 except at terminals. Taking the lead makes a game that shares out a pot zero-sum, with
    the same regrets.
    """
    infosets: list[Infoset]
    """Each comes after the one that holds its parent."""


def read(path: Path) -> Tree:
    # With each label cut down to one word, a line splits at its spaces.
    text = _LABEL.sub(" _ ", path.read_text(encoding="utf-8")).replace(",", " ")
    infosets: dict[tuple[int, str], Infoset] = {}
    next_sequence = EMPTY + 1
    rows: list[tuple[int, int, int, int, int]] = []
    payoffs: list[float] = []
    totals: set[float] = set()
    # The nodes that are yet to be described, the next one last: a row and the chance of getting there.
    pending = [((0, 0, NOBODY, EMPTY, EMPTY), 1.0)]

    for line in text.splitlines():
        head, _, rest = line.partition("{")
        words = head.split()
        if not words or words[0] not in ("c", "p", "t"):
            continue
        entries = rest.partition("}")[0].split()
        row, chance = pending.pop()
        depth, _, _, first, second = row
        here, payoff = len(rows), 0.0
        if words[0] == "t":
            lead, total = _lead_and_total(tuple(entries))
            payoff = chance * lead / 2
            totals.add(total)
        elif words[0] == "c":
            child = (depth + 1, here, NOBODY, first, second)
            pending += [(child, chance * _number(entry)) for entry in reversed(entries[1::2])]
        else:
            player = int(words[2]) - 1
            infoset = infosets.get((player, words[3]))
            if infoset is None:
                infoset = Infoset((first, second)[player], next_sequence, next_sequence + len(entries))
                infosets[player, words[3]] = infoset
                next_sequence = infoset.stop
            for sequence in reversed(range(infoset.start, infoset.stop)):
                played = (sequence, second) if player == 0 else (first, sequence)
                pending.append(((depth + 1, here, player, *played), chance))
        rows.append(row)
        payoffs.append(payoff)
    if pending:
        raise ValueError(f"{path} ends before its tree does")
    if not math.isclose(min(totals), max(totals), abs_tol=1e-9):
        raise ValueError(f"{path} is not constant-sum: payoffs add up to {min(totals)} and to {max(totals)}")
    return _by_depth(np.array(rows, np.int64), np.array(payoffs), list(infosets.values()))


def _by_depth(rows: Indices, payoffs: Reals, infosets: list[Infoset]) -> Tree:
    # A stable sort keeps siblings together, so that a level reads its parents in order.
    order = np.argsort(rows[:, 0], kind="stable")
    rows = rows[order]
    stops = np.cumsum(np.bincount(rows[:, 0])).tolist()
    return Tree(
        levels=[slice(start, stop) for start, stop in pairwise([0, *stops])],
        parent=np.argsort(order)[rows[:, 1]],
        mover=rows[:, 2],
        sequences=rows[:, 3:],
        payoff=payoffs[order],
        infosets=infosets,
    )


@cache
def _number(word: str) -> float:
    return float(Fraction(word))


@cache
def _lead_and_total(words: tuple[str, ...]) -> tuple[float, float]:
    # Gambit's null outcome has no list of payoffs, and pays nothing.
    payoffs = [_number(word) for word in words] or [0.0, 0.0]
    if len(payoffs) != 2:
        raise ValueError(f"the payoffs {payoffs} are not those of a two-player game")
    return payoffs[0] - payoffs[1], payoffs[0] + payoffs[1]
