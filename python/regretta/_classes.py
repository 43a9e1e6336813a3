"""Hand classes and board textures."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeAlias

from . import _native

Board: TypeAlias = str | Sequence[str]


@dataclass(frozen=True, kw_only=True, slots=True)
class HandClass:
    """What two hole cards have made of a board, and what they draw to.

    Attributes:
        made: From the strongest down: `"Straight flush"`, `"Quads"`, `"Full house"`, `"Flush"`, `"Straight"`,
            `"Set"`, `"Trips"`, `"Two pair"`, `"Overpair"`, `"Top pair"`, `"Second pair"`, `"Weak pair"`,
            `"Underpair"`, `"Ace high"`, `"King high"`, `"No made hand"` or `"Plays the board"`.
        draw: `"Combo draw"`, `"Flush draw"`, `"Open-ended"`, `"Gutshot"`, `"Backdoor flush"` or `"No draw"`.
    """

    made: str
    draw: str


@dataclass(frozen=True, kw_only=True, slots=True)
class Texture:
    """What kind of flop a board has.

    Attributes:
        suits: `"rainbow"`, `"two-tone"` or `"monotone"`.
        pairing: `"unpaired"`, `"paired"` or `"trips"`.
        connectedness: `"connected"` if some hand has a straight, `"semi-connected"` if some hand has an open-ended
            draw, and else `"disconnected"`.
        high_card: The highest rank, from `"2"` to `"A"`.
    """

    suits: str
    pairing: str
    connectedness: str
    high_card: str


def hand_class(combo: str, board: Board) -> HandClass:
    """Classifies two hole cards, such as `"Ad9d"`, on a board of three to five.

    Raises:
        ValueError: If the cards are not valid, or one is there twice.
    """
    return HandClass(**_native.hand_class(combo, spell(board)))


def texture(board: Board) -> Texture:
    """Classifies the flop of a board of three to five cards.

    Raises:
        ValueError: If the board is not valid.
    """
    return Texture(**_native.texture(spell(board)))


def spell(board: Board) -> str:
    return board if isinstance(board, str) else " ".join(board)
