"""Mistakes that a player makes at many decisions, and what can be won from them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass

from . import _native, _options, _ranges, _spot
from ._cursor import Seat, seat
from ._files import Path
from ._ranges import RangeLike
from ._solution import Solution, opened
from ._spot import Spot


@dataclass(frozen=True)
class Leak:
    """How a player of a hold'em spot misplays an action, at every decision that has it and fits the keywords.

        Leak("ip", "fold", street="river", times=1.3)

    It takes one of `never`, `frequency`, `times`, `plus` and `incentive`. A frequency is how often the leak's hands
    together take the action at one decision on one board, with the ranges that the baseline brings there. It is
    changed by moving the hands that lose least against the baseline, and stops at 0 and 1.

    Attributes:
        player: `"oop"` or `"ip"`, or 0 or 1.
        action: As in a line, but that `"bet"` is every bet and `"raise"` every raise, all-ins included.
        street: It holds only on the `"flop"`, the `"turn"` or the `"river"`.
        facing: It holds only where this is the opponent's last action, on the same street.
        line: It holds only at and after the end of this line, in which `*` is every card.
        only_there: It holds at the end of that line alone, and not after it.
        hands: It holds only for this range, which has no weights.
        classes: It holds only for hands that are in one of these on the board of the decision. They are the names of
            `HandClass`, such as `"top pair"` and `"flush draw"`.
        never: The action is never taken, unless it is all that the player can do.
        frequency: What its frequency becomes, from 0 to 1.
        times: What its frequency is multiplied by: with 1.3, the baseline's 40% becomes 52%.
        plus: What is added to its frequency: with 0.3, the baseline's 40% becomes 70%.
        incentive: The chips that the player gets each time from outside the pot, or pays if they are negative. That
            player's values include them.
    """

    player: Seat
    action: str
    _: KW_ONLY
    street: str | None = None
    facing: str | None = None
    line: str = ""
    only_there: bool = False
    hands: RangeLike | None = None
    classes: str | Sequence[str] = ()
    never: bool = False
    frequency: float | None = None
    times: float | None = None
    plus: float | None = None
    incentive: float | None = None

    def __post_init__(self) -> None:
        numbers = (self.frequency, self.times, self.plus, self.incentive)
        if bool(self.never) + sum(number is not None for number in numbers) != 1:
            raise TypeError("a leak takes one of `never`, `frequency`, `times`, `plus` and `incentive`")
        if any(isinstance(number, str) for number in numbers):
            raise TypeError("a leak's frequency or incentive is a number, such as 0.3 for 30%, and not text")
        classes = self.classes.split(",") if isinstance(self.classes, str) else self.classes
        object.__setattr__(self, "classes", tuple(classes))
        self._to_native()

    def _to_native(self) -> _native.Leak:
        hands = None if self.hands is None else _ranges.read(self.hands, "hands")
        return _native.Leak(self, seat(self.player), hands)


@dataclass(frozen=True, kw_only=True, slots=True)
class Gain:
    """The values of the player who exploits, in chips.

    Attributes:
        baseline: In the baseline, where the opponent has no leak.
        unadjusted: With the baseline's strategy against the opponent who has the leaks.
        exploit: With the exploit against that opponent.
        chips: What adjusting wins: `exploit` less `unadjusted`.
        pct_pot: The same in per cent of the pot.
    """

    baseline: float
    unadjusted: float
    exploit: float
    chips: float
    pct_pot: float


def apply_leaks(
    baseline: Solution | Path, *leaks: Leak, frozen: bool = True, memory_limit: float | str | None = None
) -> Spot:
    """Returns the spot of a solution, the baseline, with some leaks. Its solution is the exploit.

    Args:
        frozen: Whether the player keeps to the baseline where no leak holds. If not, the player is solved for there,
            and dodges the leaks where that pays. Incentives and the leaks of two players need False.
        memory_limit: As for `solve`. The strategies take 8 bytes for each board, hand and action.

    Raises:
        ValueError: If a leak is not valid or fits no decision, or the baseline lacks the rivers that are needed.
        MemoryError: If the strategies are past the limit.
    """
    options = _options.job(locals()).options(None)
    return _spot.wrap(_native.apply_leaks(_opened(baseline, memory_limit), natives(leaks), frozen, options))


def freeze(baseline: Solution | Path, player: Seat, *, memory_limit: float | str | None = None) -> Spot:
    """Returns the spot of a solution, with a player locked to it at every decision and on every board.

    Raises:
        ValueError: If the solution has no rivers.
        MemoryError: As for `apply_leaks`.
    """
    options = _options.job(locals()).options(None)
    return _spot.wrap(_native.freeze(_opened(baseline, memory_limit), seat(player), options))


def exploit_gain(
    baseline: Solution | Path,
    exploit: Solution | Path,
    player: Seat,
    *,
    precision: str | int | None = None,
    device: str | None = None,
    threads: int | None = None,
    memory_limit: float | str | None = None,
    gpu_memory_limit: float | str | None = None,
) -> Gain:
    """Says what `player` wins by playing as in `exploit` and not as in `baseline`.

    The opponent plays as in `exploit` both times. The keywords are those of `solve`.

    Raises:
        ValueError: If the two are of different situations, the baseline lacks one of the player's decisions or
            hands, or a solution lacks its rivers.
    """
    options = _options.job(locals()).options(None)
    return Gain(
        **_native.exploit_gain(
            _opened(baseline, memory_limit), _opened(exploit, memory_limit), seat(player), options
        )
    )


def natives(leaks: Sequence[Leak]) -> list[_native.Leak]:
    if not all(isinstance(leak, Leak) for leak in leaks):
        raise TypeError("each leak is a `Leak`, and an argument of its own")
    return [leak._to_native() for leak in leaks]


def _opened(solution: Solution | Path, memory_limit: float | str | None) -> _native.Solution:
    return opened(solution, memory_limit)._solution
